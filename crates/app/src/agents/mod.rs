//! Finds the agents, workflows, graphs and chains under `agents/`, and reads each with the files beside it.

mod agent;
mod approval;
mod condition;
mod input;
mod memory;
mod output;
mod prompt;
pub(crate) mod routes;
mod runnable;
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
    input::{RouteInput, content_parts, decode_base64, langchain},
    memory::{Dimension, Memory, Writes},
    prompt::{Prompt, PromptError, PromptVars},
    side::Backing,
    skill::Skill,
};
pub(crate) use self::{agent::Surroundings, runnable::Candidates, tool_folder::ToolFolder};
