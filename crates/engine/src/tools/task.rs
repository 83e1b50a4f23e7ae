//! `task`: how a model calls a subagent. The run loop carries it out, since a subagent can park the run.

use std::sync::Arc;

use everthread_core::{Call, Object};
use serde_json::json;

use super::{Checked, spec, text_arg};
use crate::Agent;

pub(super) fn tool(subagents: &[Arc<everthread_app::Agent>]) -> Checked {
    let mut description =
        String::from("Hand a task to a subagent and get its answer. It sees nothing but `input`. The subagents:");
    for subagent in subagents {
        description += &format!("\n- {}", subagent.name);
        description.extend(subagent.description.iter().flat_map(|text| [": ", text]));
    }
    let properties = json!({ "subagent": { "type": "string" }, "input": { "type": "string" } });
    Checked::task(spec(Call::TASK, description, properties, &["subagent", "input"]))
}

/// The subagent that a call names.
pub(crate) fn subagent<'a>(agent: &'a Agent, args: &Object) -> Result<&'a Agent, String> {
    let name = text_arg(args, "subagent");
    agent.subagents.iter().find(|subagent| subagent.definition.name == name).ok_or_else(|| {
        let known: Vec<_> = agent.subagents.iter().map(|subagent| subagent.definition.name.as_str()).collect();
        format!("[B4_E5003] Unknown subagent: {name}. Available: {}", known.join(", "))
    })
}

pub(crate) fn input(args: &Object) -> &str {
    text_arg(args, "input")
}
