//! Why a recording has no reply to a request, and what to do about it.

use std::collections::BTreeSet;

use everthread_core::message::ModelName;
use itertools::Itertools;
use similar::TextDiff;

use super::{file::to_yaml, request::Request};
use crate::outcome::Finding;

const RECORD_AGAIN: &str = "if the change is meant, run again with --record";

pub(crate) enum Miss {
    NoMore { agent: String },
    OtherModel { recorded: ModelName, now: ModelName },
    Changed { recorded: Box<Request>, now: Box<Request> },
}

impl Miss {
    /// `recorded` are the requests that are left of this agent's in this turn.
    pub(super) fn nearest<'a>(agent: &str, now: Request, recorded: impl Iterator<Item = &'a Request>) -> Self {
        let distance =
            |it: &&Request| (it.messages.len().abs_diff(now.messages.len()), now.messages.len() - shared(it, &now));
        match recorded.min_by_key(distance) {
            Some(recorded) => Self::Changed { recorded: recorded.clone().into(), now: now.into() },
            None => Self::NoMore { agent: agent.into() },
        }
    }

    /// `unmocked` are the tools that have really run.
    pub(crate) fn explain(self, line: usize, unmocked: &BTreeSet<String>) -> Finding {
        let (recorded, now) = match self {
            Self::NoMore { agent } => {
                let message = format!("`{agent}` calls its model more often than in the recording");
                return Finding::failure(line, message).with("help", RECORD_AGAIN);
            }
            Self::OtherModel { recorded, now } => {
                let finding = Finding::failure(line, "the recording is of another model");
                return finding
                    .with("expected", recorded.to_string())
                    .with("actual", now.to_string())
                    .with("help", RECORD_AGAIN);
            }
            Self::Changed { recorded, now } => (recorded, now),
        };
        let changed = now.messages.get(shared(&recorded, &now));
        let help = match changed.map(|message| &message.tool) {
            Some(Some(tool)) if unmocked.contains(tool) => {
                format!(
                    "`{tool}` has given another result. If that differs from run to run, add it to `mocks`; then run again with --record"
                )
            }
            // A workflow or a hook may have put a result there.
            Some(None) if !unmocked.is_empty() => {
                let tools = unmocked.iter().map(|tool| format!("`{tool}`")).join(", ");
                format!(
                    "{RECORD_AGAIN}. If it comes from {tools}, and differs from run to run, add that to `mocks` first"
                )
            }
            _ => RECORD_AGAIN.into(),
        };
        let [recorded, now] =
            [recorded, now].map(|request| to_yaml(&request).unwrap_or_else(|error| error.to_string()));
        let difference = TextDiff::from_lines(&recorded, &now)
            .unified_diff()
            .context_radius(2)
            .header("recorded", "now")
            .to_string();
        Finding::failure(line, "the request to the model differs from its recording")
            .with("difference", difference)
            .with("help", help)
    }
}

/// How many messages both begin with.
pub(super) fn shared(one: &Request, other: &Request) -> usize {
    one.messages.iter().zip(&other.messages).take_while(|(one, other)| one == other).count()
}
