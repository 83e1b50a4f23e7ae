//! The agents and workflows as tools: their names, and what they take and give.

use std::{borrow::Cow, sync::Arc};

use everthread_core::{json::Object, text, user::User};
use everthread_engine::{Agent, Catalog};
use rmcp::model::{ErrorData, Tool};
use serde_json::{Value, json};

use super::result;
use crate::wire::agents;

/// Hosts pass a tool's name on to their model, and providers take no longer one.
const MAX_NAME_CHARS: usize = 64;
const SUFFIX_CHARS: usize = 8;

pub(super) fn list(catalog: &Catalog, caller: &User) -> Vec<Tool> {
    let output_schema = Arc::new(object(result::schema()));
    let tool = |(id, agent): (&str, &Arc<Agent>)| {
        let definition = &agent.definition;
        let kind = definition.route.kind();
        let description = definition.description.clone().unwrap_or_else(|| format!("Runs the {kind} {id}."));
        let mut tool = Tool::new(name(catalog, id).into_owned(), description, object(input_schema(agent)));
        (tool.title, tool.output_schema) = (definition.title.clone(), Some(output_schema.clone()));
        tool
    };
    agents::usable(catalog, caller).map(tool).collect()
}

pub(super) fn find(catalog: &Catalog, caller: &User, given: &str) -> Result<Arc<Agent>, ErrorData> {
    let listed = || agents::usable(catalog, caller).find(|(id, _)| name(catalog, id) == given);
    let found = agents::find(catalog, caller, given).or_else(|fault| listed().map(|(_, agent)| agent).ok_or(fault));
    found.cloned().map_err(|fault| ErrorData::invalid_params(fault.to_string(), None))
}

/// The agent's id, or where that cannot be a tool's name, its words joined by `_`. If that is too long or could also
/// mean another agent, it ends in a hash of the id.
fn name<'a>(catalog: &Catalog, id: &'a str) -> Cow<'a, str> {
    if id.len() <= MAX_NAME_CHARS && id.chars().all(is_allowed) {
        return id.into();
    }
    let joined = joined_words(id);
    let mut others = catalog.agents().map(|agent| agents::name(catalog, &agent.definition.route));
    if (1..=MAX_NAME_CHARS).contains(&joined.len()) && others.all(|other| other == id || joined_words(other) != joined)
    {
        return joined.into();
    }
    let start = text::head(&joined, MAX_NAME_CHARS - SUFFIX_CHARS - 1);
    format!("{start}_{}", text::head(&text::fingerprint(id), SUFFIX_CHARS)).into()
}

fn joined_words(id: &str) -> String {
    Vec::from_iter(id.split(|letter| !is_allowed(letter)).filter(|word| !word.is_empty())).join("_")
}

fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

fn input_schema(Agent { definition, .. }: &Agent) -> Value {
    let message = "What to say. Send an empty one with a thread_id to get the result of that thread's latest run";
    let thread_id = "From an earlier result, to continue that conversation. Leave it out to begin a new one";
    let mut properties = json!({
        "message": { "type": "string", "description": message },
        "thread_id": { "type": "string", "description": thread_id },
    });
    let mut required = Vec::new();
    if definition.route.is_function() {
        properties["input"] = json!({ "description": "The workflow's input, in the place of a message" });
    } else {
        required.push("message");
    }
    if !definition.params.is_empty() {
        let each = definition.params.iter().map(|name| (name.clone(), json!({ "type": "string" })));
        properties["params"] = json!({ "type": "object", "properties": Object::from_iter(each) });
        required.extend(definition.missing_param(&Object::new()).map(|_| "params"));
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn object(schema: Value) -> Object {
    if let Value::Object(members) = schema { members } else { Object::new() }
}
