//! The request body, apart from its contents.

use std::borrow::Cow;

use everthread_app::{Abilities, Effort, Thinking};
use everthread_core::json::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::contents::{self, Content};
use crate::{adapter::ModelInput, options, schema::portable};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    options: Object,
    contents: Vec<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tool<'a>; 1]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    function_declarations: Vec<Function<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    /// `parameters` takes only a part of JSON Schema, and refuses the rest.
    parameters_json_schema: Value,
}

impl<'a> Body<'a> {
    pub(super) fn new(model_input: &'a ModelInput<'a>) -> Self {
        let functions = model_input.request.tools.iter().map(|tool| Function {
            name: model_input.names.wire(&tool.name),
            description: &tool.description,
            parameters_json_schema: portable(&tool.parameters),
        });
        let tools =
            (!model_input.request.tools.is_empty()).then(|| [Tool { function_declarations: functions.collect() }]);
        Self { options: options(model_input), contents: contents::of(model_input), tools }
    }
}

fn options(model_input: &ModelInput<'_>) -> Object {
    let (system, sampling) = (model_input.request.system, model_input.request.sampling);
    let mut generation = options::set([
        ("temperature", sampling.temperature.map(Value::from)),
        ("maxOutputTokens", sampling.max_output_tokens.map(Value::from)),
        ("thinkingConfig", sampling.reasoning.map(|effort| thinking(&model_input.model.profile.abilities, effort))),
    ]);
    if let Some(Value::Object(format)) = model_input.format() {
        generation.extend(format);
    }
    let ours = options::set([
        ("systemInstruction", (!system.is_empty()).then(|| json!({ "parts": [{ "text": system }] }))),
        ("generationConfig", (!generation.is_empty()).then(|| generation.into())),
    ]);
    options::with_extra(ours, &model_input.model.profile.extra_body, &["contents", "tools"])
}

fn thinking(abilities: &Abilities, effort: Effort) -> Value {
    let (budget, level) = match effort {
        // The lowest level that every model takes.
        Effort::None => (0, "LOW"),
        Effort::Minimal if abilities.efforts.is_some() => (512, "MINIMAL"),
        Effort::Minimal => (512, "LOW"),
        Effort::Low => (1_024, "LOW"),
        Effort::Medium => (8_192, "MEDIUM"),
        Effort::High | Effort::XHigh | Effort::Max => (24_576, "HIGH"),
    };
    let shown = effort != Effort::None;
    match abilities.thinking {
        Some(Thinking::Budget) => json!({ "includeThoughts": shown, "thinkingBudget": budget }),
        Some(Thinking::Adaptive) | None => json!({ "includeThoughts": shown, "thinkingLevel": level }),
    }
}
