//! The request body, apart from its messages.

use std::borrow::Cow;

use everthread_app::{Effort, OutputLimitField};
use everthread_core::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::history::{self, WireMessage};
use crate::adapter::Prompt;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    options: Object,
    messages: Vec<WireMessage<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    parameters: Cow<'a, Value>,
}

impl<'a> Body<'a> {
    pub(super) fn new(prompt: &'a Prompt<'a>) -> Self {
        let tools = prompt.request.tools.iter().map(|tool| Tool {
            function: Function {
                name: prompt.names.wire(&tool.name),
                description: &tool.description,
                parameters: without_dialect(&tool.parameters),
            },
        });
        Self { options: options(prompt), messages: history::messages(prompt), tools: tools.collect() }
    }
}

/// Gemini refuses a schema that has `$schema`, which tells a model nothing.
fn without_dialect(schema: &Value) -> Cow<'_, Value> {
    match schema.as_object().filter(|keys| keys.contains_key("$schema")) {
        Some(keys) => Cow::Owned(keys.clone().into_iter().filter(|(key, _)| key != "$schema").collect()),
        None => Cow::Borrowed(schema),
    }
}

fn options(prompt: &Prompt<'_>) -> Object {
    let (profile, sampling) = (&prompt.model.profile, prompt.request.sampling);
    let limit_field = match profile.output_limit_field {
        OutputLimitField::MaxTokens => "max_tokens",
        OutputLimitField::MaxCompletionTokens => "max_completion_tokens",
    };
    let ours = [
        ("model", Some(prompt.model.name.as_str().into())),
        ("stream", Some(true.into())),
        ("stream_options", (!profile.omit_stream_options).then(|| json!({ "include_usage": true }))),
        ("temperature", sampling.temperature.map(Value::from)),
        (limit_field, sampling.max_output_tokens.map(Value::from)),
        ("reasoning_effort", sampling.reasoning.map(|effort| effort_name(effort).into())),
    ];
    let extra = profile.extra_body.iter().filter(|(key, _)| !matches!(key.as_str(), "messages" | "tools"));
    let ours = ours.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    ours.chain(extra.map(|(key, value)| (key.clone(), value.clone()))).collect()
}

fn effort_name(effort: Effort) -> &'static str {
    match effort {
        Effort::None => "none",
        Effort::Minimal => "minimal",
        Effort::Low => "low",
        Effort::Medium => "medium",
        Effort::High => "high",
    }
}
