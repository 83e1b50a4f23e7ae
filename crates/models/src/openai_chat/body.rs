//! The request body, apart from its messages.

use std::borrow::Cow;

use everthread_app::OutputLimitField;
use everthread_core::json::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::history::{self, WireMessage};
use crate::{adapter::ModelInput, options, schema::portable};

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
    parameters: Value,
}

impl<'a> Body<'a> {
    pub(super) fn new(model_input: &'a ModelInput<'a>) -> Self {
        let tools = model_input.request.tools.iter().map(|tool| Tool {
            function: Function {
                name: model_input.names.wire(&tool.name),
                description: &tool.description,
                parameters: portable(&tool.parameters),
            },
        });
        Self { options: options(model_input), messages: history::messages(model_input), tools: tools.collect() }
    }
}

fn options(model_input: &ModelInput<'_>) -> Object {
    let (profile, sampling) = (&model_input.model.profile, model_input.request.sampling);
    let limit_field = match profile.abilities.output_limit_field {
        None | Some(OutputLimitField::MaxTokens) => "max_tokens",
        Some(OutputLimitField::MaxCompletionTokens) => "max_completion_tokens",
    };
    let ours = options::set([
        ("model", Some(model_input.model.name.as_str().into())),
        ("stream", Some(true.into())),
        ("stream_options", (!profile.omit_stream_options).then(|| json!({ "include_usage": true }))),
        ("temperature", sampling.temperature.map(Value::from)),
        (limit_field, sampling.max_output_tokens.map(Value::from)),
        ("reasoning_effort", sampling.reasoning.map(|effort| effort.name().into())),
        ("response_format", model_input.format()),
    ]);
    options::with_extra(ours, &profile.extra_body, &["messages", "tools"])
}
