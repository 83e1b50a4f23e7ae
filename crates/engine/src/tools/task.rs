//! `task`: how a model calls a subagent. The run loop carries it out, since a subagent can park the run.

use std::sync::Arc;

use everthread_core::{history::Sides, id::RouteKey, json::Object, message::Call};
use serde_json::json;

use super::spec;
use crate::{
    catalog::{Agent, Catalog, CheckedTool, ToolKind, text_arg},
    error::Result,
    thread::subagent_named,
};

const MAX_DEPTH: u32 = 3;

pub(super) fn tool(subagents: &[Arc<everthread_app::Agent>]) -> CheckedTool {
    let mut description =
        String::from("Hand a task to a subagent and get its answer. It sees nothing but `input`. The subagents:");
    for subagent in subagents {
        description += &format!("\n- {}", subagent.name);
        description.extend(subagent.description.iter().flat_map(|text| [": ", text]));
        if subagent.background {
            description += " (It works in the background, and its answer comes later as a message.)";
        }
    }
    let properties = json!({ "subagent": { "type": "string" }, "input": { "type": "string" } });
    CheckedTool::builtin(spec(Call::TASK, description, properties, &["subagent", "input"]), ToolKind::Task)
}

/// The subagent that a call from `depth` names. A workflow may also name any agent that is a prompt for a person.
pub(crate) fn subagent<'a>(
    catalog: &'a Catalog,
    agent: &'a Agent,
    args: &Object,
    depth: u32,
) -> Result<&'a Agent, String> {
    let name = text_arg(args, "subagent");
    let root = catalog
        .root(&RouteKey::agent(name))
        .ok()
        .filter(|root| agent.definition.workflow.is_some() && root.sides() == Sides::USUAL);
    match subagent_named(agent, name) {
        _ if depth >= MAX_DEPTH => Err(format!("[B4_E5003] Subagents may be {MAX_DEPTH} deep")),
        Ok(subagent) => Ok(subagent),
        Err(unknown) => root.map(|root| &**root).ok_or_else(|| format!("[B4_E5003] {unknown}")),
    }
}

pub(crate) fn input(args: &Object) -> &str {
    text_arg(args, "input")
}
