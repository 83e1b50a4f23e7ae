//! Runs: the work on one input, from its start to its end.

mod outcome;
mod record;

pub use self::{
    outcome::{Cause, Failure, Outcome, Trigger},
    record::{RunRecord, RunStatus},
};
