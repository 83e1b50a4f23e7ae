//! What was said, as a span may hold it when the operator asks: without the app's secrets, and of bounded size.

use std::sync::Arc;

use everthread_app::Secret;
use everthread_core::{
    message::{Message, Part},
    text,
};
use serde_json::{Value, json};

use crate::catalog::{Agent, Catalog};

const PART_CHARS: usize = 8_000;
/// Spans wait in memory for a slow collector, and each model call would repeat the whole conversation.
const INPUT_BYTES: usize = 64 << 10;
/// A variable with one of these in its name is taken to hold a secret.
const SECRET_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL", "HEADERS"];

pub(super) struct Content<'a> {
    secrets: Vec<&'a str>,
}

impl<'a> Content<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        let is_secret = |name: &str| name.to_uppercase().split('_').any(|word| SECRET_WORDS.contains(&word));
        let variables = catalog.app.env.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        let tokens = catalog.config().auth.iter().flat_map(|auth| &auth.tokens).map(|token| &token.secret);
        let keys = catalog.every_agent().flat_map(provider_secrets);
        Self { secrets: tokens.chain(keys).map(Secret::expose).chain(variables).collect() }
    }

    pub(super) fn text(&self, said: &str) -> String {
        text::excerpt(&text::hiding(said, self.secrets.iter().copied()), PART_CHARS).into_owned()
    }

    pub(super) fn instructions(&self, system: &str) -> String {
        json!([{ "type": "text", "content": self.text(system) }]).to_string()
    }

    /// The latest of `messages`, as many as there is room for.
    pub(super) fn input(&self, messages: &[Arc<Message>]) -> String {
        let (mut kept, mut bytes) = (Vec::new(), 0);
        for message in messages.iter().rev() {
            let shown = json!({ "role": message.role, "parts": self.parts_of(message) }).to_string();
            bytes += shown.len();
            if bytes > INPUT_BYTES && !kept.is_empty() {
                break;
            }
            kept.push(shown);
        }
        kept.reverse();
        format!("[{}]", kept.join(","))
    }

    pub(super) fn output(&self, parts: &[Part], finish_reason: &str) -> String {
        json!([{ "role": "assistant", "parts": self.parts(parts), "finish_reason": finish_reason }]).to_string()
    }

    fn parts_of(&self, message: &Message) -> Value {
        let Some(result) = &message.result else { return self.parts(&message.parts) };
        json!([{ "type": "tool_call_response", "id": result.call, "response": self.text(&message.text()) }])
    }

    /// Leaves out images and files, which are large, and their links, which may be signed.
    fn parts(&self, parts: &[Part]) -> Value {
        let show = |part: &Part| match part {
            Part::Text(said) => Some(json!({ "type": "text", "content": self.text(said) })),
            Part::Reasoning(thought) => Some(json!({ "type": "reasoning", "content": self.text(thought) })),
            Part::Call(call) => {
                let written = self.text(&call.arguments);
                let arguments = serde_json::from_str(&written).unwrap_or(Value::String(written));
                Some(json!({ "type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments }))
            }
            Part::Media(_) | Part::Replay(_) => None,
        };
        parts.iter().filter_map(show).collect()
    }
}

fn provider_secrets(agent: &Agent) -> impl Iterator<Item = &Secret> {
    let providers = agent.definition.models.iter().map(|model| &model.provider);
    providers.flat_map(|provider| provider.api_key.iter().chain(provider.headers.values()))
}
