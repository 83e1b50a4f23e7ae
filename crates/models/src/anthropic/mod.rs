//! The `anthropic` API: Messages, as Anthropic and the services that imitate it speak it.

mod body;
mod event;
mod history;
mod layout;
mod reader;

use everthread_app::Model;

use crate::{
    adapter::{Adapter, ModelInput, Reader},
    endpoint::Route,
    failure::{Complaint, Failure},
};

const API_VERSION: &str = "2023-06-01";

pub(crate) struct Anthropic;

impl Adapter for Anthropic {
    fn route(&self, model: &Model) -> Route {
        let key = model.provider.api_key.iter().map(|key| key.expose().trim()).filter(|key| !key.is_empty());
        let headers = key.map(|key| ("x-api-key", key.into())).chain([("anthropic-version", API_VERSION.into())]);
        // Gateways give their address as Anthropic's own clients take it: with a path, and without the version.
        let has_version = model.provider.base_url.trim_end_matches('/').ends_with("/v1");
        let path = if has_version { "/messages" } else { "/v1/messages" };
        Route { version: "", path: path.into(), headers: headers.collect() }
    }

    fn body(&self, model_input: &ModelInput<'_>) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&body::Body::new(model_input))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::MessageReader>::default()
    }

    /// Whatever is wrong with a replayed thinking block, the cure is to leave it out.
    fn refusal(&self, status: u16, body: &[u8]) -> Failure {
        let failure = Failure::reported(Some(status), body);
        let about_thinking = failure.complaint.is_some() || failure.words.replace('`', "").contains("thinking block");
        Failure { complaint: about_thinking.then_some(Complaint::BadSignature), ..failure }
    }
}
