//! The services that need no `[providers]` table.

use std::{mem, net::Ipv6Addr};

use super::{Abilities, Api, Cloud, OutputLimitField, Profile, ReplayReasoning, request};
use crate::files::Env;
use crate::secret::Secret;

#[derive(Debug)]
pub(crate) struct Predefined {
    pub(crate) name: &'static str,
    api: Api,
    /// The first that is set gives the key. Empty if the service needs none.
    pub(crate) key_variables: &'static [&'static str],
    pub(crate) url_variable: &'static str,
    host: &'static str,
    /// Follows `host`, and completes a variable that gives less.
    path: &'static str,
    /// For an app that names no model.
    pub(crate) default_model: Option<&'static str>,
    /// How the names of its own models start.
    families: &'static [&'static str],
    pub(crate) profile: fn() -> Profile,
}

/// In the order in which they are tried for an app that names no model.
pub(crate) static ALL: &[Predefined] = &[
    Predefined {
        name: OPENAI,
        api: Api::OpenAiResponses,
        key_variables: &["OPENAI_API_KEY"],
        url_variable: "OPENAI_BASE_URL",
        // Its variable often points at another service, so it is taken as it is.
        host: "https://api.openai.com/v1",
        path: "",
        default_model: Some("gpt-5.4"),
        families: &["gpt-", "o1", "o3", "o4"],
        profile: counting_completion_tokens,
    },
    Predefined {
        name: "anthropic",
        api: Api::Anthropic,
        key_variables: &["ANTHROPIC_API_KEY"],
        url_variable: "ANTHROPIC_BASE_URL",
        host: "https://api.anthropic.com",
        path: "/v1",
        default_model: Some("claude-sonnet-4-6"),
        families: &["claude-"],
        profile: Profile::default,
    },
    Predefined {
        name: GOOGLE,
        api: Api::Gemini,
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        // The adapter adds a version that is missing.
        host: "https://generativelanguage.googleapis.com/v1beta",
        path: "",
        default_model: Some("gemini-flash-latest"),
        families: &["gemini-"],
        profile: Profile::default,
    },
    Predefined {
        name: "openrouter",
        api: Api::OpenAiChat,
        key_variables: &["OPENROUTER_API_KEY"],
        url_variable: "OPENROUTER_BASE_URL",
        host: "https://openrouter.ai",
        path: "/api/v1",
        default_model: Some("openrouter/auto"),
        families: &[],
        profile: Profile::default,
    },
    Predefined {
        name: "groq",
        api: Api::OpenAiChat,
        key_variables: &["GROQ_API_KEY"],
        url_variable: "GROQ_BASE_URL",
        host: "https://api.groq.com",
        path: "/openai/v1",
        default_model: Some("openai/gpt-oss-120b"),
        families: &[],
        profile: counting_completion_tokens,
    },
    Predefined {
        name: "mistral",
        api: Api::OpenAiChat,
        key_variables: &["MISTRAL_API_KEY"],
        url_variable: "MISTRAL_BASE_URL",
        host: "https://api.mistral.ai",
        path: "/v1",
        default_model: Some("mistral-medium-latest"),
        families: &["mistral-", "codestral-", "devstral-", "magistral-"],
        profile: || Profile {
            short_call_ids: true,
            assistant_after_tools: true,
            // It refuses fields that it does not know, and reports usage unasked.
            omit_stream_options: true,
            ..Profile::default()
        },
    },
    Predefined {
        name: "deepseek",
        api: Api::OpenAiChat,
        key_variables: &["DEEPSEEK_API_KEY"],
        url_variable: "DEEPSEEK_BASE_URL",
        host: "https://api.deepseek.com",
        path: "",
        default_model: Some("deepseek-v4-pro"),
        families: &["deepseek-"],
        profile: || Profile { replay_reasoning: ReplayReasoning::Always, ..Profile::default() },
    },
    Predefined {
        name: "xai",
        api: Api::OpenAiChat,
        key_variables: &["XAI_API_KEY"],
        url_variable: "XAI_BASE_URL",
        host: "https://api.x.ai",
        path: "/v1",
        default_model: Some("grok-4.6"),
        families: &["grok-"],
        profile: Profile::default,
    },
    Predefined {
        name: OLLAMA,
        api: Api::OpenAiChat,
        key_variables: &[],
        url_variable: "OLLAMA_HOST",
        host: "127.0.0.1",
        path: "/v1",
        default_model: None,
        families: &["llama", "qwen", "gemma"],
        profile: Profile::default,
    },
    Predefined::of_cloud("azure", &["AZURE_OPENAI_API_KEY"], "AZURE_OPENAI_ENDPOINT"),
    Predefined::of_cloud("bedrock", &["AWS_BEARER_TOKEN_BEDROCK"], "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
    Predefined::of_cloud("vertex", &["CLOUDSDK_AUTH_ACCESS_TOKEN"], "GOOGLE_VERTEX_BASE_URL"),
];

const OPENAI: &str = "openai";
const GOOGLE: &str = "google";
const OLLAMA: &str = "ollama";

impl Predefined {
    /// [`Cloud`] knows the rest.
    const fn of_cloud(name: &'static str, key_variables: &'static [&'static str], url_variable: &'static str) -> Self {
        let (api, profile) = (Api::OpenAiChat, Profile::default);
        Self { name, api, key_variables, url_variable, host: "", path: "", default_model: None, families: &[], profile }
    }

    pub(crate) fn cloud(&self) -> Option<Cloud> {
        Cloud::NAMES.into_iter().find(|(name, _)| *name == self.name).map(|(_, cloud)| cloud)
    }

    pub(crate) fn api_key(&self, env: &Env) -> Option<Secret> {
        self.key_variables.iter().find_map(|name| env.filled(name)).map(Secret::new)
    }

    /// `None` if the variable holds no usable address. The error names a variable that a cloud's address needs.
    pub(crate) fn base_url(&self, env: &Env) -> Result<Option<String>, &'static str> {
        let given = env.filled(self.url_variable);
        let url = match (self.cloud(), given.unwrap_or(self.host)) {
            (Some(cloud), _) => cloud.address(env, given)?,
            (None, host) if self.name == OLLAMA => ollama_url(host),
            (None, host) => host.into(),
        };
        Ok(request::base_url(&url).ok().map(|url| complete(url, self.path)))
    }

    /// The format to speak where `api` is not set. `given` is the base URL, if the app or the environment gave one.
    pub(crate) fn api(&self, given: Option<&str>) -> Api {
        match (self.name, given) {
            // Another address is most often a compatible service, which may know only Chat Completions.
            (OPENAI, Some(_)) => Api::OpenAiChat,
            (GOOGLE, Some(url)) if url.ends_with("/openai") => Api::OpenAiChat,
            _ => self.cloud().map_or_else(|| self.api.clone(), Cloud::api),
        }
    }

    /// Google serves Chat Completions below its own API.
    pub(crate) fn point_at_chat(&self, base_url: &mut String) {
        if self.name == GOOGLE && !base_url.is_empty() {
            *base_url = complete(mem::take(base_url), "/v1beta/openai");
        }
    }

    pub(crate) fn makes(&self, model: &str) -> bool {
        self.families.iter().any(|family| model.starts_with(family))
    }
}

fn counting_completion_tokens() -> Profile {
    let output_limit_field = Some(OutputLimitField::MaxCompletionTokens);
    Profile { abilities: Abilities { output_limit_field, ..Abilities::default() }, ..Profile::default() }
}

/// Appends what `url` lacks of `path`. The services' own clients disagree on how much of it their variable holds.
fn complete(url: String, path: &str) -> String {
    let Some(last) = path.rfind('/') else { return url };
    let (head, tail) = path.split_at(last);
    if url.ends_with(tail) {
        url
    } else if url.ends_with(head) {
        url + tail
    } else {
        url + path
    }
}

/// Ollama's variable may leave out the scheme, the host or the port, and often names the address that it listens on.
fn ollama_url(given: &str) -> String {
    let given = given.trim_matches(['"', '\'']);
    let (scheme, rest) = given.split_once("://").map_or((None, given), |(scheme, rest)| (Some(scheme), rest));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let authority = if authority.parse::<Ipv6Addr>().is_ok() { format!("[{authority}]") } else { authority.into() };
    let (host, port) = match authority.rfind(':') {
        Some(colon) if !authority.ends_with(']') => authority.split_at(colon),
        // With a scheme, the port is that scheme's own.
        _ => (authority.as_str(), if scheme.is_some() { "" } else { ":11434" }),
    };
    let host = match host {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    format!("{}://{host}{port}{path}", scheme.unwrap_or("http"))
}
