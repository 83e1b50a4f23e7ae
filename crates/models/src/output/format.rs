//! What a request asks for in its API's own mode for JSON.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use everthread_app::{Api, Model, Schema, StructuredOutput};
use everthread_core::json::Object;
use reqwest::header::{HeaderMap, SERVER};
use serde_json::{Value, json};

use super::strict::{self, Dialect};
use crate::{ErrorKind, Request, adapter::ModelInput, failure::Failure, options, schema::portable};

/// OpenAI requires a name for the schema.
const NAME: &str = "answer";

/// A request's schema, as each API takes it.
#[derive(Clone, Copy)]
pub(crate) struct Format<'a> {
    schema: &'a Schema,
    /// False where the service can be asked only for some JSON object.
    takes_schema: bool,
}

impl<'a> Format<'a> {
    /// `None` if there is no schema, or if this model is to be asked in the prompt alone.
    pub(crate) fn of(model: &Model, request: &Request<'a>) -> Option<Self> {
        let takes_schema = match (model.profile.abilities.structured_output, request.tools.is_empty()) {
            (None | Some(StructuredOutput::Always), _) | (Some(StructuredOutput::WithoutTools), true) => true,
            (Some(StructuredOutput::JsonObject), true) => false,
            _ => return None,
        };
        Some(Self { schema: request.output?, takes_schema })
    }

    /// `response_format` of Chat Completions.
    pub(crate) fn openai_chat(self) -> Option<Value> {
        let mut fields = self.openai_responses()?;
        let kind = fields.shift_remove("type");
        Some(options::set([("type", kind), ("json_schema", (!fields.is_empty()).then(|| fields.into()))]).into())
    }

    /// `text.format` of Responses.
    pub(crate) fn openai_responses(self) -> Option<Object> {
        if !self.takes_schema {
            return self.is_object().then(|| options::set([("type", Some("json_object".into()))]));
        }
        let strict = self.strict(Dialect::OpenAi);
        Some(options::set([
            ("type", Some("json_schema".into())),
            ("name", Some(NAME.into())),
            ("strict", Some(strict.is_some().into())),
            ("schema", Some(strict.or_else(|| self.loose())?)),
        ]))
    }

    /// `output_config.format`, which is always strict.
    pub(crate) fn anthropic(self) -> Option<Value> {
        self.strict(Dialect::Anthropic).map(|schema| json!({ "type": "json_schema", "schema": schema }))
    }

    /// Fields of `generationConfig`. Without a schema, Gemini can still be asked for JSON.
    pub(crate) fn gemini(self) -> Value {
        let schema = self.strict(Dialect::Gemini).or_else(|| self.loose());
        options::set([("responseMimeType", Some("application/json".into())), ("responseJsonSchema", schema)]).into()
    }

    fn strict(self, dialect: Dialect) -> Option<Value> {
        strict::form(self.schema, dialect).filter(|_| self.takes_schema)
    }

    fn loose(self) -> Option<Value> {
        (self.takes_schema && self.is_object()).then(|| portable(self.schema.value()))
    }

    fn is_object(self) -> bool {
        strict::top(self.schema)["type"] == "object"
    }
}

/// Gives up a response from llama.cpp to a request with both a format and tools, as if it were a refusal. Over Chat
/// Completions it takes both and then calls no tool. Its models can have any name, so only the response tells.
pub(crate) fn check_server(model_input: &ModelInput<'_>, headers: &HeaderMap) -> Result<(), Failure> {
    let is_affected = headers.get(SERVER).is_some_and(|server| server == "llama.cpp")
        && model_input.model.provider.api == Api::OpenAiChat
        && model_input.model.profile.abilities.structured_output.is_none()
        && !model_input.request.tools.is_empty()
        && model_input.format().is_some();
    if is_affected {
        return Err(Failure::new(ErrorKind::BadRequest, "llama.cpp calls no tool when it is given a response format"));
    }
    Ok(())
}

/// The latest format that a model has refused, so that each call of a run need not be refused again. It says nothing of
/// other schemas, so one client's schema cannot turn the mode off for the rest.
#[derive(Default)]
pub(crate) struct Refused(AtomicU64);

impl Refused {
    pub(crate) fn matches(&self, request: &Request<'_>) -> bool {
        fingerprint(request) == Some(self.0.load(Relaxed))
    }

    pub(crate) fn note(&self, request: &Request<'_>) {
        if let Some(fingerprint) = fingerprint(request) {
            self.0.store(fingerprint, Relaxed);
        }
    }
}

fn fingerprint(request: &Request<'_>) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    (request.output?.value(), request.tools.is_empty()).hash(&mut hasher);
    Some(hasher.finish())
}
