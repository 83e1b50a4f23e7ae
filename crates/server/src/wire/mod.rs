//! The wire shapes that more than one surface has.

pub(crate) mod agents;
pub(crate) mod chat;
pub(crate) mod client_tools;
mod error_envelope;
mod fields;
mod ids;
pub(crate) mod interrupts;
pub(crate) mod langchain;
mod run_input;
mod status;

pub(crate) use self::{
    error_envelope::{ApiError, ErrorEnvelope, readable},
    fields::{check_metadata, check_schema, thread_metadata, typed},
    ids::{plan_id, reasoning_message_id, reasoning_span_id},
    run_input::read_run,
    status::Status,
};
