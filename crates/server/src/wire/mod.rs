//! The wire shapes that more than one surface has.

mod error_envelope;
mod ids;
pub(crate) mod interrupts;

mod run_input;
mod status;

pub(crate) use self::{
    error_envelope::{ApiError, ErrorEnvelope, readable},
    ids::{plan_id, reasoning_message_id, reasoning_span_id},
    run_input::read_run,
    status::Status,
};
