//! Turns an app's model definitions into models that can be called.

use std::sync::Arc;

use async_trait::async_trait;
use everthread_app::Api;

use crate::{
    Completion, Embedder, Error, ErrorKind, Model, Request, Sink, anthropic::Anthropic, gemini::Gemini, model::Watched,
    openai_chat::OpenAiChat, openai_responses::OpenAiResponses, pools::Pools, remote::Remote, scripted::Scripted,
};

/// The connections that all models share. Making one does no I/O, and clones are the same client.
#[derive(Clone, Debug, Default)]
pub struct Client {
    pools: Arc<Pools>,
}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    /// One model made of `models`: each is tried when the one before is unavailable and has said nothing.
    pub fn model(&self, models: &[everthread_app::Model]) -> Arc<dyn Model> {
        Arc::new(Fallback(models.iter().map(|model| self.single(model.clone())).collect()))
    }

    pub fn embedder(&self, model: &everthread_app::Model) -> Embedder {
        Embedder::new(model.clone(), Arc::clone(&self.pools))
    }

    fn single(&self, model: everthread_app::Model) -> Box<dyn Model> {
        match model.provider.api.clone() {
            Api::Anthropic => Box::new(Remote::new(model, &Anthropic, Arc::clone(&self.pools))),
            Api::OpenAiChat => Box::new(Remote::new(model, &OpenAiChat, Arc::clone(&self.pools))),
            Api::OpenAiResponses => Box::new(Remote::new(model, &OpenAiResponses, Arc::clone(&self.pools))),
            Api::Gemini => Box::new(Remote::new(model, &Gemini, Arc::clone(&self.pools))),
            Api::Scripted(script) => Box::new(Scripted { model, script }),
        }
    }
}

struct Fallback(Vec<Box<dyn Model>>);

#[async_trait]
impl Model for Fallback {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        let Some((last, preferred)) = self.0.split_last() else {
            let (none, message) = (String::from("none"), "the list of models is empty".into());
            return Err(Error { kind: ErrorKind::BadRequest, provider: none.clone(), model: none, message });
        };
        for model in preferred {
            let mut sink = Watched::new(sink);
            match model.generate(request, &mut sink).await {
                Err(error) if error.kind.is_unavailability() && !sink.touched => {
                    tracing::warn!(%error, "model unavailable; trying the next in the list");
                }
                outcome => return outcome,
            }
        }
        last.generate(request, sink).await
    }
}
