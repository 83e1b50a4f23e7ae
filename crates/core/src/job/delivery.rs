//! Events that the app has asked to be told of, each on its way to one receiver.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    id::{EventId, RouteKey, ThreadId},
    ledger::Per,
    time::Micros,
    user::User,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub event: AppEvent,
    pub receiver: Receiver,
}

/// What the manual calls an event. Unlike an [`Event`](crate::event::Event), it is for the app and not for viewers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppEvent {
    /// The same for every receiver and every attempt.
    pub id: EventId,
    pub kind: EventType,
    pub at: Micros,
    /// As receivers get it. It is made with the event, since the thread may be gone when that is delivered.
    pub data: Value,
    /// The thread on which it happened, with its owner and its route as they were then.
    pub thread: ThreadId,
    pub owner: User,
    pub route: Option<RouteKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    RunCompleted,
    RunFailed,
    RunCancelled,
    InterruptRaised,
    InterruptAnswered,
    HandoverRequested,
    FeedbackGiven,
    BudgetExceeded,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Receiver {
    /// A URL may hold a secret, so only its fingerprint and its origin are stored.
    Webhook { fingerprint: String, origin: String },
    /// The `on_event` in this file, relative to the app's root.
    Hook(String),
}

impl Delivery {
    /// For how long one is tried again.
    pub const PATIENCE: Duration = Duration::from_hours(24);
}

impl AppEvent {
    /// Whether it tells of a tenant's or the app's budget, which the thread's owner only happened to use up.
    pub fn is_about_others(&self) -> bool {
        self.kind == EventType::BudgetExceeded && self.data["per"] != Per::User.name()
    }
}

impl EventType {
    pub const ALL: [Self; 8] = [
        Self::RunCompleted,
        Self::RunFailed,
        Self::RunCancelled,
        Self::InterruptRaised,
        Self::InterruptAnswered,
        Self::HandoverRequested,
        Self::FeedbackGiven,
        Self::BudgetExceeded,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::RunCompleted => "run.completed",
            Self::RunFailed => "run.failed",
            Self::RunCancelled => "run.cancelled",
            Self::InterruptRaised => "interrupt.raised",
            Self::InterruptAnswered => "interrupt.answered",
            Self::HandoverRequested => "handover.requested",
            Self::FeedbackGiven => "feedback.given",
            Self::BudgetExceeded => "budget.exceeded",
        }
    }
}

impl Receiver {
    /// What people are shown of it.
    pub fn label(&self) -> &str {
        let (Self::Webhook { origin: label, .. } | Self::Hook(label)) = self;
        label
    }

    pub(super) fn key(&self) -> String {
        match self {
            Self::Webhook { fingerprint, .. } => format!("webhook {fingerprint}"),
            Self::Hook(file) => format!("hook {file}"),
        }
    }
}
