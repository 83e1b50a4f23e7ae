//! Where models are served, and how to speak to them.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use everthread_core::{json::Object, ledger::Price};

use super::{Abilities, Cloud, Script};
use crate::secret::Secret;

/// One `[providers.NAME]` table, or a predefined provider.
#[derive(Clone, Debug, PartialEq)]
pub struct Provider {
    pub name: String,
    pub api: Api,
    /// Without a trailing slash. Empty for [`Api::Scripted`].
    pub base_url: String,
    pub api_key: Option<Secret>,
    /// A program and its arguments. If there is one, what it prints is the key.
    pub api_key_command: Vec<Secret>,
    pub cloud: Option<Cloud>,
    pub headers: BTreeMap<String, Secret>,
    pub timeouts: Timeouts,
    /// Tries per model call, the first included.
    pub attempts: u32,
}

impl Provider {
    /// Its key and the values of its headers.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.api_key.iter().chain(self.headers.values())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Api {
    Anthropic,
    OpenAiChat,
    OpenAiResponses,
    Gemini,
    /// Answers from the app's fixture file, and echoes where that has no answer.
    Scripted(Arc<Script>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    pub connect: Duration,
    /// From sending the request to the first output.
    pub first_token: Duration,
    /// Between two pieces of output.
    pub idle: Duration,
    /// One whole attempt.
    pub total: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            first_token: Duration::from_mins(5),
            idle: Duration::from_mins(2),
            total: Duration::from_hours(1),
        }
    }
}

/// A model of a provider, written `provider/model`.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub provider: Arc<Provider>,
    pub name: String,
    pub profile: Profile,
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider.name, self.name)
    }
}

/// Settles the rules on which services of one API disagree. A predefined provider sets what it needs; the app can
/// set each key on a provider or on one model, as `[providers.NAME.models."MODEL"]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub replay_reasoning: ReplayReasoning,
    /// Call ids are sent as nine letters and digits.
    pub short_call_ids: bool,
    /// A user message may not follow a tool result, so a short assistant message is put between.
    pub assistant_after_tools: bool,
    /// `stream_options` is left out of requests.
    pub omit_stream_options: bool,
    /// Anthropic's marks for prompt caching are left out of requests.
    pub omit_cache_control: bool,
    /// The well-known model that this one is, where its own name does not tell.
    pub family: Option<String>,
    pub abilities: Abilities,
    /// Further top-level fields for each request.
    pub extra_body: Object,
    pub price: Option<Price>,
}

/// Whether `reasoning_content` goes back to the model with its earlier messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReplayReasoning {
    #[default]
    Never,
    /// On every assistant message, empty where there was none.
    Always,
}
