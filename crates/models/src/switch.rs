//! Moves a model from Chat Completions to Responses when its service says so.
//!
//! OpenAI's reasoning models call tools only over Responses. Many gateways in front of them have only Chat Completions,
//! and translate. A model's name cannot tell the two apart, so the refusal does.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use async_trait::async_trait;

use crate::{Completion, Error, ErrorKind, Model, Request, Sink, failure::RESPONSES_ROUTE, remote::Remote};

pub(crate) struct Switch {
    chat: Remote,
    responses: Remote,
    /// Set once Responses has answered.
    has_moved: AtomicBool,
}

impl Switch {
    pub(crate) fn new(chat: Remote, responses: Remote) -> Self {
        Self { chat, responses, has_moved: AtomicBool::new(false) }
    }
}

#[async_trait]
impl Model for Switch {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        if self.has_moved.load(Relaxed) {
            return self.responses.generate(request, sink).await;
        }
        let refusal = match self.chat.generate(request, sink).await {
            Err(error) if error.kind == ErrorKind::BadRequest && error.message.contains(RESPONSES_ROUTE) => error,
            outcome => return outcome,
        };
        sink.retrying(&refusal, Duration::ZERO);
        match self.responses.generate(request, sink).await {
            Ok(completion) => {
                if !self.has_moved.swap(true, Relaxed) {
                    tracing::info!(%refusal, "this model is called over openai-responses from now on");
                }
                Ok(completion)
            }
            // The address may have no such route, and then the first refusal says what else would help.
            Err(error) if error.kind == ErrorKind::BadRequest => {
                Err(Error { message: format!("{} Over /responses: {}", refusal.message, error.message), ..error })
            }
            failed => failed,
        }
    }
}
