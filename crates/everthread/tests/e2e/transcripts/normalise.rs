//! Takes out of a transcript what differs from one run to the next: ids, times, and how deltas were merged.

use everthread_testkit::Value;
use regex::{Captures, Regex};

/// Joins adjacent deltas of the same part, and drops heartbeats.
pub(crate) fn merged(frames: Vec<(String, Value)>) -> Vec<(String, Value)> {
    let mut kept: Vec<(String, Value)> = Vec::new();
    for (name, mut data) in frames.into_iter().filter(|(name, _)| name != ":") {
        if let Some((last_name, last)) = kept.last_mut()
            && *last_name == name
            && without_text(last.clone()) == without_text(data.clone())
            && let (Some(earlier), Some(later)) = (text_in(last), text_in(&mut data))
        {
            earlier.push_str(later);
        } else {
            kept.push((name, data));
        }
    }
    kept
}

/// Numbers the ids in order of their first use, and blanks the times.
pub(crate) fn normalised(transcript: &str) -> String {
    let id = Regex::new(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|call-\d+").unwrap();
    let time = Regex::new(r"\b\d{13,16}\b|\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
    let mut seen = Vec::new();
    let numbered = id.replace_all(transcript, |found: &Captures<'_>| {
        let id = found[0].replace('-', "");
        if !seen.contains(&id) {
            seen.push(id.clone());
        }
        format!("<id {}>", seen.iter().take_while(|other| **other != id).count() + 1)
    });
    time.replace_all(&numbered, "<time>").into_owned()
}

/// The text that a delta carries, wherever its protocol puts it.
fn text_in(data: &mut Value) -> Option<&mut String> {
    match data {
        Value::String(text) => Some(text),
        Value::Object(members) => {
            let (_, text) = members.iter_mut().find(|(key, _)| ["delta", "chunk", "data"].contains(&key.as_str()))?;
            if let Value::String(text) = text { Some(text) } else { None }
        }
        _ => None,
    }
}

fn without_text(mut data: Value) -> Value {
    text_in(&mut data).map(String::clear);
    data
}
