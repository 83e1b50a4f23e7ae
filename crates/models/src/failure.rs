//! Works out what went wrong from what a service said.
//!
//! The body counts for more than the status: services report an overlong prompt as 500, a bad key as 400, an empty
//! account as 429, and anything at all under 200.

use std::time::Duration;

use everthread_core::json;
use serde_json::Value;

use crate::{Error, ErrorKind, retry};

const MALFORMED_CALL: &[&str] =
    &["tool_use_failed", "malformed_function_call", "error parsing tool call", "failed to parse tool call"];

const QUOTA: &[&str] = &[
    "insufficient_quota",
    "billing_hard_limit",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "all available credits",
    "specified api usage limits",
];

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "exceed context limit",
    "context window",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "input token count",
    "exceeded model token limit",
    "reduce the length of the messages",
];

const BAD_KEY: &[&str] =
    &["invalid_api_key", "api_key_invalid", "authentication_error", "api key not valid", "incorrect api key"];

const BAD_REASONING: &[&str] =
    &["invalid_encrypted_content", "required following item", "required 'reasoning' item", "items are not persisted"];

/// How a refusal over Chat Completions names the route to use instead.
pub(crate) const RESPONSES_ROUTE: &str = "v1/responses";

/// One attempt's failure. Its words may quote a secret, so it leaves the crate only as an [`Error`].
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) kind: ErrorKind,
    pub(crate) words: String,
    pub(crate) retry_after: Option<Duration>,
    /// The service's own word on whether to try again.
    pub(crate) should_retry: Option<bool>,
    pub(crate) complaint: Option<Complaint>,
}

/// A refusal that a changed request can get past.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Complaint {
    MissingSignature,
    BadSignature,
    NoSummary,
    NoEncryption,
    /// It does not know one of Anthropic's newer fields.
    UnknownField,
}

impl Failure {
    pub(crate) fn new(kind: ErrorKind, words: impl Into<String>) -> Self {
        Self { kind, words: words.into(), retry_after: None, should_retry: None, complaint: None }
    }

    pub(crate) fn outage(words: impl Into<String>) -> Self {
        Self::new(ErrorKind::Outage, words)
    }

    /// Reads an error given as an object, as an array of one, or as plain text. Inside a stream it has no status.
    pub(crate) fn reported(status: Option<u16>, body: &[u8]) -> Self {
        let value = json::parse(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
        let outer = value.get(0).unwrap_or(&value);
        let error = outer.get("error").filter(|error| error.is_object()).unwrap_or(outer);

        let said = ["message", "error", "detail"].iter().map(|key| &error[key]).find(|said| !said.is_null());
        let mut words = plain(said.unwrap_or(error));
        // A router's own message says only that its upstream failed.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            words = format!("{words}: {upstream}");
        }

        // Not the whole body, which may quote the conversation.
        let labels = ["code", "type", "status", "details"].map(|key| plain(&error[key])).join(" ");
        let signs = Signs(format!("{labels} {words}").to_lowercase());
        let inner_status = ["code", "status_code", "status"].iter().find_map(|key| http_status(&error[key]));
        let delay = |detail: &Value| retry::seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?);
        Self {
            kind: signs.kind(status.or(inner_status)),
            words,
            retry_after: error["details"].as_array().and_then(|details| details.iter().find_map(delay)),
            should_retry: None,
            complaint: signs.complaint(),
        }
    }

    pub(crate) fn to_error(&self, model: &everthread_app::Model) -> Error {
        Error::new(model, self.kind, &self.words)
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn http_status(value: &Value) -> Option<u16> {
    plain(value).parse().ok().filter(|status| (400..600).contains(status))
}

/// An error's labels and message, in lower case.
struct Signs(String);

impl Signs {
    fn any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(phrase))
    }

    fn kind(&self, status: Option<u16>) -> ErrorKind {
        match status {
            _ if self.any(MALFORMED_CALL) => ErrorKind::MalformedCall,
            _ if self.any(QUOTA) => ErrorKind::Quota,
            Some(402) => ErrorKind::Quota,
            // Gemini words its limits per minute and per day alike. Only the quota's id tells them apart.
            Some(429) if self.any(&["perday"]) => ErrorKind::Quota,
            // OpenAI's words for one request that exceeds a whole minute's allowance. No wait lets it through.
            Some(429) | None if self.any(&["request too large"]) => ErrorKind::ContextOverflow,
            Some(429) => ErrorKind::RateLimit,
            _ if self.any(OVERFLOW) => ErrorKind::ContextOverflow,
            Some(413) => ErrorKind::ContextOverflow,
            _ if self.any(BAD_KEY) => ErrorKind::Auth,
            Some(401 | 403) => ErrorKind::Auth,
            // llama.cpp's 500 for an image or a sound that its model cannot take.
            _ if self.any(&["input is not supported"]) => ErrorKind::BadRequest,
            Some(408 | 500..) => ErrorKind::Outage,
            Some(_) => ErrorKind::BadRequest,
            None if self.any(&["rate_limit", "rate limit"]) => ErrorKind::RateLimit,
            None if self.any(&["invalid_request"]) => ErrorKind::BadRequest,
            None => ErrorKind::Outage,
        }
    }

    fn complaint(&self) -> Option<Complaint> {
        let about_reasoning = self.any(&["signature"]) && self.any(&["thought", "thinking"]);
        if about_reasoning && self.any(&["missing"]) {
            Some(Complaint::MissingSignature)
        } else if self.any(&["reasoning summaries", "reasoning.summary"]) {
            Some(Complaint::NoSummary)
        } else if self.any(&["encrypted content is not supported"]) {
            Some(Complaint::NoEncryption)
        } else {
            (about_reasoning || self.any(BAD_REASONING)).then_some(Complaint::BadSignature)
        }
    }
}
