//! Turns runs, model calls and tool calls into metrics, and into spans with the names of the GenAI conventions.
//!
//! Calls are recorded when their value is dropped, since that is also how a cancel ends them.

mod agent;
mod content;
mod model;
mod tool;

pub(crate) use self::{
    agent::{Invocation, count_finished_runs},
    model::ModelCall,
    tool::ToolCall,
};
