//! Guesses which name was meant.

/// The candidate that `name` most likely misspells, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = squash(name);
    let distance = |candidate: &str| {
        let candidate = squash(candidate);
        let edits = strsim::osa_distance(&name, &candidate);
        let length = |text: &str| text.chars().count();
        let (short, long) = if length(&name) < length(&candidate) { (&name, &candidate) } else { (&candidate, &name) };
        let is_part = length(short) >= 3 && (long.starts_with(short.as_str()) || long.ends_with(short.as_str()));
        (edits <= (length(long) / 3).max(1) || is_part).then_some(edits)
    };
    candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate))).min().map(|(_, best)| best)
}

/// Help for an unknown name: the nearest candidate, or else all of them.
pub fn hint(name: &str, candidates: &[&str]) -> String {
    match nearest(name, candidates.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of {}", listing(candidates)),
    }
}

/// Whether `name` is `meant` but for its case, a slip or an ending. Stricter than [`nearest`], for names in code.
pub(crate) fn resembles(name: &str, meant: &str) -> bool {
    let (name, meant) = (squash(name), squash(meant));
    name.starts_with(&meant) || strsim::osa_distance(&name, &meant) <= meant.len() / 5
}

pub(crate) fn listing(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Makes `maxSteps`, `max-steps` and `MAX_STEPS` equal.
fn squash(name: &str) -> String {
    everthread_core::text::fold(name).replace(|c: char| !c.is_alphanumeric(), "")
}
