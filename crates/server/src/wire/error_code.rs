//! The codes under which a run's failure is shown.

use everthread_core::run::{Cause, Outcome};

/// For an outcome that has an [error](Outcome::error).
pub(crate) fn error_code(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::StepLimit(_) => "step_limit",
        Outcome::TokenLimit(_) => "token_limit",
        Outcome::Failed(failure) if failure.cause == Cause::Model => "model_error",
        Outcome::Failed(failure) if failure.cause == Cause::Lost => "execution_lost",
        _ => "execution_error",
    }
}
