//! Progress notifications, for a client that has asked for them.

use everthread_core::{activity::Activity, text};
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use serde::{Deserialize, Serialize};

use crate::wire::chat;

const MAX_CHARS: usize = 200;

/// Numbers one request's notifications, since each must have a higher number than the last.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    token: ProgressToken,
    sent: u32,
}

impl Progress {
    pub(super) fn new(token: ProgressToken) -> Self {
        Self { token, sent: 0 }
    }

    /// One without a message only says that the call is alive, which lets a client extend its time-out.
    pub(super) fn next(&mut self, message: Option<String>) -> ProgressNotificationParam {
        self.sent = self.sent.saturating_add(1);
        let mut notification = ProgressNotificationParam::new(self.token.clone(), self.sent.into());
        notification.message = message;
        notification
    }
}

/// A line for a person, if the activity is worth one.
pub(super) fn describe(activity: Activity<'_>) -> Option<String> {
    let line = match activity {
        Activity::MessageStarted(message) if chat::is_answer(message) => "Replying".into(),
        Activity::CallRunning { call, notes, .. } => {
            let label = notes.display.as_ref().and_then(|display| display.label.clone());
            label.unwrap_or_else(|| format!("Running {}", call.call.name))
        }
        Activity::Custom(emitted) => format!("{}: {}", emitted.name, chat::output_text(&emitted.data)),
        _ => return None,
    };
    Some(text::excerpt(&line, MAX_CHARS).into_owned())
}
