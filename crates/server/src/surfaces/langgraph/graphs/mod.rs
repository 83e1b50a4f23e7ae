//! What differs for a real LangGraph graph. Its input, its states and its stream pass through as they are.

mod encoder;
mod partial;
mod submit;

pub(super) use self::{encoder::GraphEvents, submit::is_interrupt_id};
