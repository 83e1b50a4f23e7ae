//! Finds the agents and workflows under `agents/`, and reads each with the files beside it.

mod agent;
mod approval;
mod condition;
mod input;
mod memory;
mod output;
mod prompt;
pub(crate) mod routes;
mod sampling;
mod schedule;
mod side;
mod skill;
mod subagent;
mod tool_folder;

pub use self::{
    agent::Agent,
    approval::Approval,
    condition::Condition,
    input::{RouteInput, content_parts, decode_base64},
    memory::{Dimension, Memory, Writes},
    prompt::{Prompt, PromptError, PromptVars},
    side::Backing,
    skill::Skill,
};
pub(crate) use self::{agent::Surroundings, tool_folder::ToolFolder};
