//! A trial that has not passed, in plain text.

use everthread_app::cases::Case;
use everthread_core::text::excerpt;
use itertools::Itertools;

use crate::outcome::Outcome;

/// How much of one message a transcript shows.
const MESSAGE_CHARS: usize = 2_000;

/// `file:line`
pub fn place(case: &Case, line: usize) -> String {
    format!("{}:{line}", case.file.display())
}

/// Each finding with its place, and then the transcript. No text in it can move a terminal's cursor.
pub fn describe(case: &Case, outcome: &Outcome) -> String {
    let mut lines = Vec::new();
    for finding in &outcome.findings {
        lines.push(format!("{}: {}", place(case, finding.line), finding.message.replace('\n', " ")));
        lines.extend(labelled(finding.details.iter().map(|(label, text)| (format!("{label}:"), text.clone()))));
    }
    if !outcome.transcript.is_empty() {
        lines.push("transcript:".into());
        lines.extend(labelled(
            outcome.transcript.iter().map(|it| (it.label(), excerpt(&it.text, MESSAGE_CHARS).into())),
        ));
    }
    lines.iter().map(|line| line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")).join("\n")
}

/// Two columns, in which a text of several lines stays in its own.
fn labelled(rows: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let rows = Vec::from_iter(rows);
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (label, text) in &rows {
        let labels = [label.as_str()].into_iter().chain(std::iter::repeat(""));
        let texts = text.lines().pad_using(1, |_| "");
        lines.extend(labels.zip(texts).map(|(label, text)| format!("  {label:width$} {text}").trim_end().to_owned()));
    }
    lines
}
