//! A conversation as plain text of a bounded size: what a model is asked to sum up, and the summary if it cannot.

use std::sync::Arc;

use super::budget::BYTES_PER_TOKEN;
use crate::message::{Message, Part, Role};

/// A message cut shorter than this says nothing, so the oldest are left out instead.
const LEAST_BYTES: usize = 240;
const OMISSION: &str = "[Earlier messages are left out.]";

/// At most about `tokens` long. The earlier summary may take half, and long messages give way before short ones.
pub fn digest(summary: Option<&str>, messages: &[Arc<Message>], tokens: u64) -> String {
    let bytes = usize::try_from(tokens).unwrap_or(usize::MAX).saturating_mul(BYTES_PER_TOKEN);
    let summary = summary.map(|summary| shortened(summary, bytes / 2));
    let budget = bytes.saturating_sub(summary.as_ref().map_or(0, String::len) + OMISSION.len());

    let lines: Vec<_> = messages.iter().map(|message| line(message)).collect();
    let size = |lines: &[String], cap: usize| lines.iter().map(|line| line.len().min(cap) + 1).sum::<usize>();
    let mut left = budget;
    let fitting = lines
        .iter()
        .rev()
        .take_while(|line| left.checked_sub(line.len().min(LEAST_BYTES) + 1).map(|rest| left = rest).is_some());
    let kept = &lines[lines.len() - fitting.count()..];
    let mut cap = budget.max(LEAST_BYTES);
    while size(kept, cap) > budget {
        cap = (cap * 9 / 10).max(LEAST_BYTES);
    }
    let omission = (kept.len() < lines.len()).then(|| OMISSION.to_owned());
    let all = summary.into_iter().chain(omission).chain(kept.iter().map(|line| shortened(line, cap)));
    all.collect::<Vec<_>>().join("\n")
}

/// At most `bytes` of it. The middle goes, since a text tends to open with its subject and close with its point.
fn shortened(text: &str, bytes: usize) -> String {
    const GAP: &str = " […] ";
    if text.len() <= bytes {
        return text.into();
    }
    let kept = bytes.saturating_sub(GAP.len());
    let (head, tail) = (text.floor_char_boundary(kept - kept / 3), text.ceil_char_boundary(text.len() - kept / 3));
    [&text[..head], GAP, &text[tail..]].concat()
}

fn line(message: &Message) -> String {
    let mut line = match (message.role, &message.result) {
        (_, Some(result)) => format!("Result of {}:", result.tool),
        (Role::System, _) => "System:".into(),
        (Role::Assistant, _) => "Assistant:".into(),
        (Role::User | Role::Tool, _) => "User:".into(),
    };
    for part in &message.parts {
        match part {
            Part::Text(text) => line.extend([" ", text]),
            Part::Call(call) => line += &format!(" [calls {} with {}]", call.name, call.arguments),
            Part::Media(media) => line += &format!(" [{}]", media.name.as_ref().unwrap_or(&media.mime_type)),
            Part::Reasoning(_) | Part::Replay(_) => {}
        }
    }
    line.extend(message.attachments.iter().map(|file| format!(" [attached: {}]", file.path)));
    line
}
