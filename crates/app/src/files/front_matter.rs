//! Splits a Markdown file into its front matter and its body.

use super::{Mark, Source, Span, source};

/// A file that starts with one of these and has a fence further down was meant to have front matter.
const TELLTALES: [&str; 4] = ["title:", "description:", "model:", "tools:"];

/// The YAML between the fences, which may be empty, and what follows them.
pub(crate) fn split(source: &Source<'_>) -> (Span, Span) {
    let text = source.text();
    let all_body = (0..0, 0..text.len());
    let mut lines = source::lines(text).skip_while(|(_, line)| line.trim().is_empty());
    let Some((start, first)) = lines.next() else { return all_body };
    let complain = |message, help| source.error(Mark::secret(start..start + first.len()), message, help);

    if !is_fence(first) {
        if matches!(first.trim(), "+++" | "--" | "—" | "–" | "—-" | "–-" | "---yaml" | "--- yaml") {
            complain("this line does not open front matter", "front matter is YAML between two lines of `---`");
        } else if TELLTALES.iter().any(|key| first.starts_with(key)) && lines.any(|(_, line)| is_fence(line)) {
            complain("the front matter is not opened", "add a line of `---` above this one");
        }
        return all_body;
    }

    // A fence that is indented further is text inside a YAML block.
    let closes = |line: &str| (is_fence(line) || line.trim() == "...") && indent(line) <= indent(first);
    match lines.find(|(_, line)| closes(line)) {
        Some((end, fence)) => (start + first.len()..end, end + fence.len()..text.len()),
        None => {
            complain(
                "the front matter is not closed",
                "add an unindented line of `---` between the keys and the prompt",
            );
            (0..0, 0..0)
        }
    }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
