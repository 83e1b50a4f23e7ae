//! Where models are served, and how to speak to them.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use everthread_core::json::Object;

use crate::secret::Secret;

/// One `[providers.NAME]` table, or a predefined provider.
#[derive(Clone, Debug, PartialEq)]
pub struct Provider {
    pub name: String,
    pub api: Api,
    /// Without a trailing slash. Empty for [`Api::Scripted`].
    pub base_url: String,
    pub api_key: Option<Secret>,
    pub headers: BTreeMap<String, Secret>,
    pub timeouts: Timeouts,
    /// Tries per model call, the first included.
    pub attempts: u32,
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
    pub output_limit_field: OutputLimitField,
    pub replay_reasoning: ReplayReasoning,
    /// Call ids are sent as nine letters and digits.
    pub short_call_ids: bool,
    /// A user message may not follow a tool result, so a short assistant message is put between.
    pub assistant_after_tools: bool,
    /// `stream_options` is left out of requests.
    pub omit_stream_options: bool,
    /// Anthropic's marks for prompt caching are left out of requests.
    pub omit_cache_control: bool,
    /// `None` leaves it to the model's name.
    pub thinking: Option<Thinking>,
    /// The model's window in tokens, if known.
    pub context_window: Option<u32>,
    /// Further top-level fields for each request.
    pub extra_body: Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputLimitField {
    #[default]
    MaxTokens,
    MaxCompletionTokens,
}

/// Whether `reasoning_content` goes back to the model with its earlier messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReplayReasoning {
    #[default]
    Never,
    /// On every assistant message, empty where there was none.
    Always,
}

/// How Anthropic's API is told how hard to think. Most models take only one of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    Adaptive,
    Budget,
}

/// An agent's wishes for each model call. What is unset is not sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u32>,
    pub reasoning: Option<Effort>,
}

/// How hard a model should think.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
}

/// The fixture file of the `scripted` provider.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// Tried in order.
    pub scenes: Vec<Scene>,
}

/// The answers to one kind of user message.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// Text that the latest user message must contain, in any letter case. `None` matches every message.
    pub when: Option<String>,
    /// The nth answers the nth model call after that message.
    pub steps: Vec<ScriptStep>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptStep {
    pub think: Option<String>,
    /// `{input}` stands for the user's message, and `{result}` for the latest tool results.
    pub say: Option<String>,
    /// Tool names with their arguments.
    pub calls: Vec<(String, Object)>,
}
