//! The tools that a client lends to a run, within their limits.

use axum::http::StatusCode;
use everthread_app::Limits;
use everthread_core::{
    activity::{ProjectedCall, RunEnd},
    json,
    message::ToolSpec,
    thread::ClientSide,
};
use everthread_engine::Agent;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::Fault;

type Result<T> = std::result::Result<T, Fault>;

/// The code of the refusal by an agent that takes none.
pub(crate) const NOT_ALLOWED: &str = "client_tools_not_allowed";

const MAX_TOOLS: usize = 32;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_SCHEMA_CHARS: usize = 8192;
const MAX_SCHEMA_DEPTH: usize = 8;
const MAX_TOTAL_CHARS: usize = 32_768;

#[derive(Deserialize)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    #[serde(default)]
    pub(crate) parameters: Value,
}

/// The tools as the model is to see them.
pub(crate) fn admit(agent: &Agent, tools: Vec<Tool>) -> Result<Vec<ToolSpec>> {
    if tools.is_empty() {
        return Ok(Vec::new());
    } else if agent.definition.route.is_function() {
        return Err(refusal("client_tools_not_supported", "A workflow takes no client tools"));
    } else if !agent.definition.client_tools {
        let message = "This agent takes no client tools; `client_tools: true` in its agent.md admits them";
        return Err(refusal(NOT_ALLOWED, message));
    } else if tools.len() > MAX_TOOLS {
        return Err(refusal("client_tool_budget_exceeded", format!("A run takes {MAX_TOOLS} client tools")));
    }
    let (mut specs, mut total) = (Vec::<ToolSpec>::new(), 0);
    for tool in tools {
        total += tool.measure()?;
        let Tool { name, description, parameters } = tool;
        let seen_as = format!("{}{name}", ClientSide::PREFIX);
        if specs.iter().any(|spec| spec.name == seen_as) {
            return Err(refusal("duplicate_client_tool", format!("Two client tools are called {name}")));
        } else if agent.has_tool(&seen_as) {
            return Err(refusal("invalid_client_tool_name", format!("The agent has a {seen_as} of its own")));
        }
        let parameters = if parameters.is_null() { json!({ "type": "object", "properties": {} }) } else { parameters };
        specs.push(ToolSpec { name: seen_as, description, parameters });
    }
    if total > MAX_TOTAL_CHARS {
        let message = format!("The client tools have {total} characters, and may have {MAX_TOTAL_CHARS} in all");
        return Err(refusal("client_tool_budget_exceeded", message));
    }
    Ok(specs)
}

/// All that a client lends is stored with the run, and sent with each of its model calls.
pub(crate) fn within_limits(client: ClientSide, limits: &Limits) -> Result<ClientSide> {
    if json::size_of(&client) > limits.body { Err(Fault::TooLarge(limits.body, "limits.body")) } else { Ok(client) }
}

/// The name under which the client knows the tool that `agent` calls `name`.
pub(crate) fn bare_name<'a>(agent: &Agent, name: &'a str) -> &'a str {
    name.strip_prefix(ClientSide::PREFIX)
        .filter(|_| agent.definition.client_tools && !agent.has_tool(name))
        .unwrap_or(name)
}

/// The client's name for the call's tool, if it has lent that.
pub(crate) fn lent_name<'a>(agent: &Agent, call: &'a ProjectedCall) -> Option<&'a str> {
    let bare = bare_name(agent, &call.call.name);
    (call.lane.is_root() && bare != call.call.name).then_some(bare)
}

/// The calls that a segment has left for the client to carry out, each with [its name there](lent_name). One that waits
/// for consent is not among them yet.
pub(crate) fn awaited<'a>(agent: &Agent, end: &RunEnd<'a>) -> Vec<(&'a ProjectedCall, &'a str)> {
    let is_free = |call: &&ProjectedCall| end.interrupts.iter().all(|interrupt| interrupt.call != call.call.id);
    end.unanswered.iter().filter(is_free).filter_map(|call| Some((call, lent_name(agent, call)?))).collect()
}

impl Tool {
    /// Its size in characters, if it is in order.
    fn measure(&self) -> Result<usize> {
        let Self { name, description, parameters } = self;
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !plain || !(1..=MAX_NAME_CHARS).contains(&name.len()) || name.starts_with(ClientSide::PREFIX) {
            let rule = format!("1 to {MAX_NAME_CHARS} letters, digits, `_` or `-`, and does not begin with `client_`");
            return Err(refusal("invalid_client_tool_name", format!("A client tool's name has {rule}")));
        }
        let (described, schema) = (description.chars().count(), parameters.to_string().chars().count());
        let (code, wrong) = if !(parameters.is_object() || parameters.is_null()) {
            ("invalid_client_tool", "`parameters` must be a JSON Schema object".into())
        } else if described > MAX_DESCRIPTION_CHARS {
            ("client_tool_too_large", format!("the description may have {MAX_DESCRIPTION_CHARS} characters"))
        } else if schema > MAX_SCHEMA_CHARS {
            ("client_tool_too_large", format!("the schema may have {MAX_SCHEMA_CHARS} characters"))
        } else if depth(parameters) > MAX_SCHEMA_DEPTH {
            ("client_tool_too_deep", format!("the schema may nest {MAX_SCHEMA_DEPTH} levels"))
        } else {
            return Ok(name.len() + described + schema);
        };
        Err(refusal(code, format!("Client tool {name}: {wrong}")))
    }
}

/// Counts schemas within schemas. The map under `properties` only names them, and is no level of its own.
fn depth(schema: &Value) -> usize {
    let inner = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values().map(depth).max().unwrap_or(0),
        _ => depth(value),
    };
    match schema {
        Value::Object(fields) => 1 + fields.iter().map(inner).max().unwrap_or(0),
        Value::Array(items) => items.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn refusal(code: &'static str, message: impl ToString) -> Fault {
    Fault::Other(StatusCode::UNPROCESSABLE_ENTITY, code, message.to_string())
}
