//! The `anthropic` API: Messages, as Anthropic and the services that imitate it speak it.

mod body;
mod event;
mod history;
mod layout;
mod reader;

use everthread_app::{Cloud, Model};
use serde_json::Value;

use crate::{
    adapter::{Adapter, ModelInput, Reader},
    endpoint::{BETAS, Route},
    failure::{Complaint, Failure},
    output::Format,
};

const API_VERSION: &str = "2023-06-01";
/// Admits `thinking.block_binding`.
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";
/// How a gateway names the fields and the header that it is too old for.
const NEWS: [&str; 4] = ["eager_input_streaming", "block_binding", BINDING_BETA, "invalid beta flag"];

pub(crate) struct Anthropic;

impl Adapter for Anthropic {
    fn route(&self, model: &Model) -> Route {
        // Gateways give their address as Anthropic's own clients take it: with a path, and without the version.
        let has_version = model.provider.base_url.trim_end_matches('/').ends_with("/v1");
        let (path, version) = match model.provider.cloud {
            Some(Cloud::Vertex) => (format!("/models/{}:streamRawPredict", model.name), None),
            _ => (
                if has_version { "/messages" } else { "/v1/messages" }.into(),
                Some(("anthropic-version", API_VERSION)),
            ),
        };
        let beta = (model.profile.abilities.binds_thinking == Some(true)).then_some((BETAS, BINDING_BETA));
        Route { version: "", path, key_header: Some("x-api-key"), headers: version.into_iter().chain(beta).collect() }
    }

    fn format(&self, format: Format<'_>) -> Option<Value> {
        format.anthropic()
    }

    fn body(&self, model_input: &ModelInput<'_>) -> sonic_rs::Result<Vec<u8>> {
        model_input.encode(&body::Body::new(model_input))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::MessageReader>::default()
    }

    /// Whatever is wrong with a replayed thinking block, the cure is to leave it out.
    fn refusal(&self, status: u16, body: &[u8]) -> Failure {
        let failure = Failure::reported(Some(status), body);
        let about_thinking = failure.complaint.is_some() || failure.words.replace('`', "").contains("thinking block");
        let about_news = NEWS.iter().any(|name| failure.words.contains(name)).then_some(Complaint::UnknownField);
        Failure { complaint: about_thinking.then_some(Complaint::BadSignature).or(about_news), ..failure }
    }
}
