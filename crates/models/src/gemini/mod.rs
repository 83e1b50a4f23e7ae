//! The `gemini` API: Google's `streamGenerateContent`.

mod body;
mod contents;
mod reader;
mod replay;

use everthread_app::Model;
use serde_json::Value;

use crate::{
    adapter::{Adapter, ModelInput, Reader},
    endpoint::Route,
    openai_chat::OpenAiChat,
    output::Format,
};

const VERSION: &str = "/v1beta";

pub(crate) struct Gemini;

impl Adapter for Gemini {
    fn route(&self, model: &Model) -> Route {
        let is_resource = ["models/", "tunedModels/"].iter().any(|kind| model.name.starts_with(kind));
        let collection = if is_resource { "" } else { "models/" };
        let path = format!("{}/{collection}{}:streamGenerateContent?alt=sse", missing_version(model), model.name);
        Route { version: "", path, key_header: Some("x-goog-api-key"), headers: Vec::new() }
    }

    fn format(&self, format: Format<'_>) -> Option<Value> {
        Some(format.gemini())
    }

    fn body(&self, model_input: &ModelInput<'_>) -> sonic_rs::Result<Vec<u8>> {
        model_input.encode(&body::Body::new(model_input))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::GeminiReader>::default()
    }

    fn retries_conflicts(&self) -> bool {
        false
    }
}

/// Google serves embeddings in OpenAI's format too, below the same base URL.
pub(crate) fn embeddings_route(model: &Model) -> Route {
    Route { version: "", path: format!("{}/openai/embeddings", missing_version(model)), ..OpenAiChat.route(model) }
}

/// Google's own clients add the version to any base URL, so gateways are often given with a path and no version.
fn missing_version(model: &Model) -> &'static str {
    let is_version = |segment: &str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]);
    // The first three are the scheme, nothing, and the host.
    if model.provider.base_url.split('/').skip(3).any(is_version) { "" } else { VERSION }
}
