//! Runs: the work on one input, from its start to its end.

mod outcome;

pub use self::outcome::{Cause, Failure, Outcome, Trigger};
