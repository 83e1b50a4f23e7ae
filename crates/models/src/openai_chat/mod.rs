//! The `openai-chat` API: Chat Completions, as OpenAI and the many compatible services speak it.

mod body;
mod chunk;
mod history;
mod reader;
mod replay;

use everthread_app::Model;
use serde_json::Value;

pub(crate) use self::history::arguments;
use crate::{
    adapter::{Adapter, ModelInput, Reader},
    endpoint::Route,
    output::Format,
};

pub(crate) struct OpenAiChat;

impl Adapter for OpenAiChat {
    fn route(&self, _: &Model) -> Route {
        Route { version: "/v1", path: "/chat/completions".into(), key_header: None, headers: Vec::new() }
    }

    fn format(&self, format: Format<'_>) -> Option<Value> {
        format.openai_chat()
    }

    fn body(&self, model_input: &ModelInput<'_>) -> sonic_rs::Result<Vec<u8>> {
        model_input.encode(&body::Body::new(model_input))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::ChatReader>::default()
    }
}
