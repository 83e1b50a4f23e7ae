//! The wire shapes that more than one surface has.

pub(crate) mod content;
mod error_code;
mod error_envelope;
mod ids;
pub(crate) mod interrupts;
pub(crate) mod params;
mod run_input;
mod status;

pub(crate) use self::{
    error_code::error_code,
    error_envelope::{ApiError, ErrorEnvelope, readable},
    ids::{plan_id, reasoning_message_id, reasoning_span_id},
    run_input::read_run,
    status::Status,
};
