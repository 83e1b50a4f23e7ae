//! The fields of a request that the server cannot honour: those that it refuses, and those that it ignores by name.

use std::{collections::BTreeSet, convert::Infallible};

use axum::{
    http::HeaderValue,
    response::{IntoResponseParts, ResponseParts},
};
use serde_json::Value;

use super::{ApiError, Result};

/// They tune a model, which the agent's own settings do. Front ends send them unasked.
const TUNING: [&str; 17] = [
    "context_management",
    "frequency_penalty",
    "include",
    "logit_bias",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "max_tool_calls",
    "parallel_tool_calls",
    "prediction",
    "presence_penalty",
    "reasoning",
    "reasoning_effort",
    "seed",
    "temperature",
    "top_p",
    "verbosity",
];

/// Each with the reason why it is refused, unless its value asks for nothing.
const REFUSED: [(&str, &str); 9] = [
    ("audio", "an agent answers in text"),
    ("function_call", "use `tools`"),
    ("functions", "use `tools`"),
    ("logprobs", "an agent's answer has none"),
    ("moderation", "the app's hooks and middleware check what is said"),
    ("prompt", "an agent's prompt is its agent.md"),
    ("stop", "an agent's answer is not cut at a sequence"),
    ("top_logprobs", "an agent's answer has none"),
    ("web_search_options", "an agent has the tools that its agent.md lists"),
];

/// What a request held that has had no effect. The answer names it in a header.
#[derive(Default)]
pub(super) struct Ignored(BTreeSet<&'static str>);

impl Ignored {
    pub(super) fn add(&mut self, name: &'static str) {
        self.0.insert(name);
    }
}

impl IntoResponseParts for Ignored {
    type Error = Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Infallible> {
        if !self.0.is_empty()
            && let Ok(names) = HeaderValue::try_from(Vec::from_iter(self.0).join(", "))
        {
            parts.headers_mut().insert("x-everthread-ignored", names);
        }
        Ok(parts)
    }
}

pub(super) fn check(body: &Value) -> Result<Ignored> {
    let mut ignored = Ignored::default();
    for (key, value) in body.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        if let Some((name, why)) = REFUSED.iter().find(|(name, _)| name == key && !asks_for_nothing(value)) {
            return Err(ApiError::unsupported(name, why));
        } else if key == "n" && value != 1 {
            return Err(ApiError::unsupported("n", "an agent gives one answer"));
        } else if key == "modalities" && value.as_array().is_none_or(|all| all.iter().any(|it| it != "text")) {
            return Err(ApiError::unsupported("modalities", "an agent answers in text"));
        }
        ignored.0.extend(TUNING.iter().find(|name| *name == key).copied());
    }
    Ok(ignored)
}

fn asks_for_nothing(value: &Value) -> bool {
    value == false || value == 0 || value == "" || value.as_array().is_some_and(Vec::is_empty)
}
