//! The request body, apart from its input.

use std::borrow::Cow;

use everthread_app::Effort;
use everthread_core::json::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::input::{self, Item};
use crate::{adapter::ModelInput, options, schema::portable};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    options: Object,
    input: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    parameters: Value,
    /// Unless told otherwise, this API makes every optional parameter a required one.
    strict: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(model_input: &'a ModelInput<'a>) -> Self {
        let tools = model_input.request.tools.iter().map(|tool| Tool {
            name: model_input.names.wire(&tool.name),
            description: &tool.description,
            parameters: portable(&tool.parameters),
            strict: false,
        });
        Self { options: options(model_input), input: input::items(model_input), tools: tools.collect() }
    }
}

fn options(model_input: &ModelInput<'_>) -> Object {
    let (request, amendments) = (model_input.request, model_input.amendments);
    let reasoning = request.sampling.reasoning.map(|effort| {
        let summary = (effort != Effort::None && !amendments.no_summary).then(|| "auto".into());
        options::set([("effort", Some(effort.name().into())), ("summary", summary)]).into()
    });
    let ours = options::set([
        ("model", Some(model_input.model.name.as_str().into())),
        ("stream", Some(true.into())),
        ("store", Some(false.into())),
        ("include", (!amendments.no_encryption).then(|| json!(["reasoning.encrypted_content"]))),
        ("instructions", (!request.system.is_empty()).then(|| request.system.into())),
        ("temperature", request.sampling.temperature.map(Value::from)),
        ("max_output_tokens", request.sampling.max_output_tokens.map(Value::from)),
        ("reasoning", reasoning),
        ("text", model_input.format().map(|format| json!({ "format": format }))),
    ]);
    options::with_extra(ours, &model_input.model.profile.extra_body, &["input", "tools"])
}
