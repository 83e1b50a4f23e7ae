//! The `openai-responses` API. Nothing is stored at the service, so each request carries the whole conversation.

mod body;
mod event;
mod input;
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

pub(crate) struct OpenAiResponses;

impl Adapter for OpenAiResponses {
    fn route(&self, model: &Model) -> Route {
        Route { path: "/responses".into(), ..OpenAiChat.route(model) }
    }

    fn format(&self, format: Format<'_>) -> Option<Value> {
        format.openai_responses().map(Value::Object)
    }

    fn body(&self, model_input: &ModelInput<'_>) -> sonic_rs::Result<Vec<u8>> {
        model_input.encode(&body::Body::new(model_input))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reader::ResponsesReader>::default()
    }
}
