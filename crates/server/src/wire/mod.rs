//! The wire shapes that more than one surface has.

pub(crate) mod content;
mod error_envelope;
pub(crate) mod interrupts;
pub(crate) mod params;
mod recent;
mod run_input;
mod status;

pub(crate) use self::{
    error_envelope::{ApiError, ErrorEnvelope, readable},
    recent::Recent,
    run_input::read_run,
    status::Status,
};
