//! The request body, apart from its messages.

use std::borrow::Cow;

use everthread_app::{Effort, Model, Thinking};
use everthread_core::json::Object;
use serde::Serialize;
use serde_json::{Value, json};

use super::history::{Block, History, WireMessage};
use crate::{adapter::ModelInput, options, schema::portable};

/// The API requires a limit. Every Claude model since the fourth generation allows this one.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

const MIN_BUDGET: u32 = 1_024;

/// What marks the Claude models that came before adaptive thinking.
const BUDGETED: &[&str] = &["claude-3", "-4-0", "-4-1", "-4-5", "-4-2025"];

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
}

impl<'a> Body<'a> {
    pub(super) fn new(model_input: &'a ModelInput<'a>) -> Self {
        let tools = model_input.request.tools.iter().map(|tool| Tool {
            name: model_input.names.wire(&tool.name),
            description: &tool.description,
            input_schema: portable(&tool.parameters),
        });
        let history = History::new(model_input);
        let options = options(model_input, &history);
        Self { options, system: history.system, messages: history.messages, tools: tools.collect() }
    }
}

fn options(model_input: &ModelInput<'_>, history: &History<'_>) -> Object {
    let sampling = model_input.request.sampling;
    // A service may refuse a limit that does not fit beside the prompt, which leaves a fifth of the window free.
    let free = model_input.model.profile.context_window.map_or(u32::MAX, |window| window.div_ceil(5));
    let max_tokens = sampling.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS.min(free));
    let wish = sampling.reasoning.filter(|_| !model_input.amendments.no_replay);
    let (thinking, effort) = match (wish, style(model_input.model)) {
        (None, _) => (None, None),
        (Some(Effort::None), _) => (Some(json!({ "type": "disabled" })), None),
        (Some(effort), Thinking::Adaptive) => {
            (Some(json!({ "type": "adaptive", "display": "summarized" })), Some(effort_name(effort)))
        }
        // A turn that another model began has no thinking to go on from, and is refused with a budget.
        (Some(_), Thinking::Budget) if history.turn_began_unthinking() => (None, None),
        (Some(effort), Thinking::Budget) => {
            (budget(effort, max_tokens).map(|tokens| json!({ "type": "enabled", "budget_tokens": tokens })), None)
        }
    };
    // A model that thinks refuses a temperature.
    let thinks = thinking.is_some() && wish != Some(Effort::None);
    let ours = options::set([
        ("model", Some(model_input.model.name.as_str().into())),
        ("stream", Some(true.into())),
        ("max_tokens", Some(max_tokens.into())),
        ("temperature", sampling.temperature.filter(|_| !thinks).map(Value::from)),
        ("thinking", thinking),
        ("output_config", effort.map(|effort| json!({ "effort": effort }))),
    ]);
    options::with_extra(ours, &model_input.model.profile.extra_body, &["system", "messages", "tools"])
}

/// Services that imitate the API know only budgets.
fn style(model: &Model) -> Thinking {
    let name = model.name.replace('.', "-");
    let is_recent_claude = name.contains("claude") && !BUDGETED.iter().any(|mark| name.contains(mark));
    model.profile.thinking.unwrap_or(if is_recent_claude { Thinking::Adaptive } else { Thinking::Budget })
}

fn effort_name(effort: Effort) -> &'static str {
    match effort {
        Effort::None | Effort::Minimal | Effort::Low => "low",
        Effort::Medium => "medium",
        Effort::High => "high",
    }
}

/// Thinking counts toward `max_tokens`, so half is kept for the answer where the smallest budget allows.
fn budget(effort: Effort, max_tokens: u32) -> Option<u32> {
    let wanted = match effort {
        Effort::None | Effort::Minimal => MIN_BUDGET,
        Effort::Low => 2_048,
        Effort::Medium => 8_192,
        Effort::High => 16_000,
    };
    Some(wanted.min(max_tokens / 2).max(MIN_BUDGET)).filter(|budget| *budget < max_tokens)
}
