//! The request body, apart from its messages.

use std::borrow::Cow;

use everthread_app::{Cloud, Effort, Thinking};
use everthread_core::json::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::history::{Block, History, WireMessage};
use crate::{adapter::ModelInput, arguments::ArgumentNames, options, schema::portable};

/// The API requires a limit. Every Claude model since the fourth generation allows this one.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

const MIN_BUDGET: u32 = 1_024;

/// Vertex AI takes the version in the body, and the model in the path.
const VERTEX_VERSION: &str = "vertex-2023-10-16";

#[derive(Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    options: Object,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Block<'a>>,
    messages: Vec<WireMessage<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    input_schema: Value,
    /// Without it, a long argument is a long silence, which looks like a stalled reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    eager_input_streaming: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(model_input: &'a ModelInput<'a>) -> Self {
        let eager_input_streaming =
            model_input.model.profile.abilities.eager_tool_input == Some(true) && !model_input.amendments.no_new_fields;
        let tools = model_input.request.tools.iter().map(|tool| Tool {
            name: model_input.names.wire(&tool.name),
            description: &tool.description,
            input_schema: ArgumentNames::in_schema(&tool.parameters).rename_in(portable(&tool.parameters)),
            eager_input_streaming,
        });
        let history = History::new(model_input);
        let options = options(model_input, &history);
        Self { options, system: history.system, messages: history.messages, tools: tools.collect() }
    }
}

fn options(model_input: &ModelInput<'_>, history: &History<'_>) -> Object {
    let (model, sampling) = (model_input.model, model_input.request.sampling);
    let abilities = &model.profile.abilities;
    // A service may refuse a limit that does not fit beside the prompt, which leaves a fifth of the window free.
    let free = abilities.context_window.map_or(u32::MAX, |window| window.div_ceil(5));
    let most = DEFAULT_MAX_TOKENS.min(free).min(abilities.max_output_tokens.unwrap_or(u32::MAX));
    let max_tokens = sampling.max_output_tokens.unwrap_or(most);
    let (thinking, effort) = thinking(model_input, history, max_tokens);
    // A model that thinks refuses a temperature.
    let thinks = thinking.is_some() && sampling.reasoning != Some(Effort::None);
    let is_vertex = model.provider.cloud == Some(Cloud::Vertex);
    let output =
        options::set([("effort", effort.map(|effort| effort.name().into())), ("format", model_input.format())]);
    let ours = options::set([
        ("model", (!is_vertex).then(|| model.name.as_str().into())),
        ("anthropic_version", is_vertex.then(|| VERTEX_VERSION.into())),
        ("stream", Some(true.into())),
        ("max_tokens", Some(max_tokens.into())),
        ("temperature", sampling.temperature.filter(|_| !thinks).map(Value::from)),
        ("thinking", thinking),
        ("output_config", (!output.is_empty()).then(|| output.into())),
    ]);
    options::with_extra(ours, &model.profile.extra_body, &["system", "messages", "tools"])
}

/// The `thinking` field, and the effort that goes with it. Services that imitate the API know only budgets.
fn thinking(model_input: &ModelInput<'_>, history: &History<'_>, max_tokens: u32) -> (Option<Value>, Option<Effort>) {
    let (abilities, amendments) = (&model_input.model.profile.abilities, model_input.amendments);
    // The prompt changes whenever a fact is remembered or a day passes. That must cost only the thinking before it.
    let binding = (abilities.binds_thinking == Some(true) && !amendments.no_new_fields)
        .then(|| json!({ "prefix_mismatch_behavior": "drop_block" }));
    match (model_input.request.sampling.reasoning, abilities.thinking) {
        (Some(Effort::None), _) => (Some(json!({ "type": "disabled" })), None),
        (effort, Some(Thinking::Adaptive)) if effort.is_some() || binding.is_some() => {
            let display = effort.map(|_| "summarized".into());
            let fields =
                options::set([("type", Some("adaptive".into())), ("display", display), ("block_binding", binding)]);
            (Some(fields.into()), effort.map(|effort| effort.max(Effort::Low)))
        }
        // A turn that began without thinking has none to go on from, and is refused with a budget.
        (Some(effort), _) if !amendments.no_replay && !history.turn_began_unthinking() => {
            (budget(effort, max_tokens).map(|tokens| json!({ "type": "enabled", "budget_tokens": tokens })), None)
        }
        _ => (None, None),
    }
}

/// Thinking counts toward `max_tokens`, so half is kept for the answer where the smallest budget allows.
fn budget(effort: Effort, max_tokens: u32) -> Option<u32> {
    let wanted = match effort {
        Effort::None | Effort::Minimal => MIN_BUDGET,
        Effort::Low => 2_048,
        Effort::Medium => 8_192,
        Effort::High | Effort::XHigh | Effort::Max => 16_000,
    };
    Some(wanted.min(max_tokens / 2).max(MIN_BUDGET)).filter(|budget| *budget < max_tokens)
}
