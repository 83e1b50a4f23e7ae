//! What is kept of each run, beside its entries in the thread's history.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::{
    id::{RouteKey, RunId, SegmentId, Seq},
    json::Object,
    ledger::Cost,
    message::Usage,
    time::Micros,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub id: RunId,
    pub route: RouteKey,
    pub status: RunStatus,
    /// 1, and one more after each retry.
    pub attempt: u32,
    /// Of the model calls that it made on its own thread.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub usage: Usage,
    /// What those calls cost, with no estimate in it. `None` while none of them had a price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    /// The position of the entry that holds its latest answer, or what its workflow returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Seq>,
    /// The positions of its first and its latest entry. `None` until it starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entries: Option<(Seq, Seq)>,
    /// Its latest segment, unless that is its first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later_segment: Option<SegmentId>,
    /// How it ended, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Outcome>,
    /// Whether its workflow has started runs of its own.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_children: bool,
    /// What the client attached to it.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub metadata: Object,
    /// What a surface must know of the request when its client comes back to the run. No client is shown it.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub notes: Object,
    pub created_at: Micros,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Micros>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Micros>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// It waits for its thread's earlier runs.
    Queued,
    Running,
    /// Its workflow waits for a time, or for the runs that it has started.
    Sleeping,
    /// It has an interrupt pending, even if other calls go on meanwhile, or it is parked for its client's tools.
    Waiting,
    Completed,
    Failed,
    Cancelled,
}

impl RunStatus {
    pub const ALL: [Self; 7] =
        [Self::Queued, Self::Running, Self::Sleeping, Self::Waiting, Self::Completed, Self::Failed, Self::Cancelled];

    pub fn is_over(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }

    /// Whether the run does nothing more unless somebody acts.
    pub fn is_at_rest(self) -> bool {
        self.is_over() || self == Self::Waiting
    }

    /// As it is stored and shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Sleeping => "sleeping",
            Self::Waiting => "waiting",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    /// The status of a run that is over, given how its last segment ended. A run that ends parked was given up.
    pub(crate) fn at_end(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit => Self::Completed,
            Outcome::StepLimit(_) | Outcome::TokenLimit(_) | Outcome::Failed(_) => Self::Failed,
            Outcome::Parked(_) | Outcome::Cancelled => Self::Cancelled,
        }
    }
}

impl RunRecord {
    /// The most that a run's metadata may take as JSON. The latest record is part of its thread's head.
    pub const MAX_METADATA_BYTES: usize = 16 << 10;

    /// A run that has not started.
    pub fn new(id: RunId, route: RouteKey, metadata: Object, created_at: Micros) -> Self {
        Self {
            id,
            route,
            status: RunStatus::Queued,
            attempt: 1,
            usage: Usage::default(),
            cost: None,
            answer: None,
            entries: None,
            later_segment: None,
            notes: Object::new(),
            failure: None,
            has_children: false,
            metadata,
            created_at,
            started_at: None,
            ended_at: None,
        }
    }

    pub fn latest_segment(&self) -> SegmentId {
        self.later_segment.clone().unwrap_or_else(|| self.id.first_segment())
    }

    /// `outcome` is how its latest segment ended, if it has.
    pub(crate) fn enter(&mut self, status: RunStatus, outcome: Option<&Outcome>, at: Micros) {
        self.status = status;
        self.failure = outcome.filter(|_| status == RunStatus::Failed).cloned();
        self.ended_at = status.is_over().then_some(at);
        if status == RunStatus::Running {
            self.started_at.get_or_insert(at);
        }
    }
}
