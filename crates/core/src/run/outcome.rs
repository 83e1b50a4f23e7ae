//! What starts a segment of a run, and how it ends.

use serde::{Deserialize, Serialize};

/// What set a segment going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Input,
    /// Input from a client that waits for the result, and so is not shown a park.
    AwaitedInput,
    /// Answers to a parked turn.
    Resume,
    /// A request that a failed run go on.
    Retry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Completed,
    /// A handler had the last turn, and nothing is left to deliver.
    HandlerIdle,
    /// The two sides have had all their turns.
    TurnLimit,
    /// The model still wanted to go on after this many calls.
    StepLimit(u32),
    /// The model still wanted to go on after this many tokens.
    TokenLimit(u64),
    /// It waits for answers to the thread's interrupts.
    Parked(Trigger),
    Cancelled,
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A model call failed.
    Model,
    /// The run's server vanished.
    Lost,
    /// A handler raised an error.
    Handler,
    /// A workflow's code no longer does what its journal says.
    WorkflowChanged,
    /// A budget that binds the thread's owner is used up.
    Budget,
    /// The answer did not come to fit its schema.
    InvalidOutput,
    Other,
}

impl Outcome {
    pub fn failed(cause: Cause, message: impl Into<String>) -> Self {
        Self::Failed(Failure { cause, message: message.into() })
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }

    pub fn failed_by(&self, cause: Cause) -> bool {
        self.failure().is_some_and(|failure| failure.cause == cause)
    }

    /// Why the run did not get to its answer, unless somebody stopped it.
    pub fn error(&self) -> Option<String> {
        match self {
            Self::Completed | Self::HandlerIdle | Self::TurnLimit | Self::Parked(_) | Self::Cancelled => None,
            Self::StepLimit(limit) => Some(format!("The agent gave no answer within its max_steps of {limit}")),
            Self::TokenLimit(limit) => Some(format!("The agent gave no answer within its max_run_tokens of {limit}")),
            Self::Failed(failure) => Some(failure.message.clone()),
        }
    }
}
