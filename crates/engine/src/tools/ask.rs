//! `askUser`, and the call that a workflow's `ctx.ask` makes: a question to a person, whose answer is the result.

use std::time::Duration;

use everthread_app::{Builtin, Schema};
use everthread_core::{
    interrupt::Question,
    json::Object,
    message::{Call, ToolSpec},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::spec;
use crate::catalog::{CheckedTool, ToolKind};

const DESCRIPTION: &str = "Ask the user a question, and wait for the answer. Use it when you cannot go on without one.";

/// A question, with whom it is for and how long it waits.
pub(crate) struct Asking {
    pub(crate) question: Question,
    pub(crate) by: Vec<String>,
    pub(crate) expires: Option<Duration>,
}

#[derive(Deserialize)]
struct ModelsArgs {
    question: String,
    options: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct WorkflowsArgs {
    question: String,
    schema: Option<Value>,
    by: Option<Vec<String>>,
    expires: Option<f64>,
}

pub(super) fn for_model() -> CheckedTool {
    let options =
        json!({ "type": "array", "items": { "type": "string" }, "description": "The answers to choose from" });
    let properties = json!({ "question": { "type": "string" }, "options": options });
    CheckedTool::builtin(spec(Builtin::AskUser.name(), DESCRIPTION, properties, &["question"]), ToolKind::Ask)
}

pub(super) fn for_workflow() -> CheckedTool {
    let spec = ToolSpec { name: Call::ASK.into(), description: String::new(), parameters: json!({}) };
    CheckedTool::unchecked(spec, ToolKind::Ask)
}

impl Asking {
    pub(crate) fn read(call: &Call, args: &Object) -> Result<Self, String> {
        let args = Value::from(args.clone());
        let asking = if call.name == Call::ASK { Self::of_workflow(args) } else { Self::of_model(args) }?;
        let Question { text, schema, .. } = &asking.question;
        if text.trim().is_empty() || text.chars().count() > Question::MAX_CHARS {
            return Err(format!("A question has 1 to {} characters", Question::MAX_CHARS));
        }
        if let Some(Err(wrong)) = schema.clone().map(Schema::new) {
            return Err(format!("The question's schema is not a valid JSON Schema: {wrong}"));
        }
        Ok(asking)
    }

    fn of_model(args: Value) -> Result<Self, String> {
        let ModelsArgs { question, options } = serde_json::from_value(args).map_err(|error| error.to_string())?;
        let schema =
            options.filter(|options| !options.is_empty()).map(|options| json!({ "type": "string", "enum": options }));
        Ok(Self {
            question: Question { text: question, schema, takes_message: true, of_graph: None },
            by: Vec::new(),
            expires: None,
        })
    }

    fn of_workflow(args: Value) -> Result<Self, String> {
        let WorkflowsArgs { question, schema, by, expires } =
            serde_json::from_value(args).map_err(|error| format!("ask: {error}"))?;
        let expires =
            expires.map(Duration::try_from_secs_f64).transpose().map_err(|_| "`expires` must be 0 or more seconds")?;
        // A list that came out empty must not leave the question to the very person whom it checks.
        if by.as_ref().is_some_and(Vec::is_empty) {
            return Err("`by` must name a role; leave it out to ask the thread's owner".into());
        }
        Ok(Self {
            question: Question { text: question, schema, takes_message: false, of_graph: None },
            by: by.unwrap_or_default(),
            expires,
        })
    }
}
