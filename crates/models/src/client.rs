//! Turns an app's model definitions into models that can be called.

use std::{fmt, sync::Arc, time::Duration};

use async_trait::async_trait;
use everthread_app::{Api, App};
use everthread_network::Network;

use crate::{
    Completion, Embedder, Error, ErrorKind, Model, Request, Sink, adapter::Adapter, anthropic::Anthropic,
    gemini::Gemini, keys::Keys, line::Lines, model::Watched, openai_chat::OpenAiChat,
    openai_responses::OpenAiResponses, pools::Pools, remote::Remote, scripted::Scripted, switch::Switch,
    transport::Transport,
};

/// The connections, keys and rate limits that all models share. Making one does no I/O, and clones are the same client.
#[derive(Clone, Default)]
pub struct Client {
    transport: Arc<Transport>,
    lines: Arc<Lines>,
}

impl Client {
    pub fn new(app: &App, network: Network) -> Self {
        let transport = Transport { pools: Pools::new(network), keys: Keys::new(app.root.clone(), app.env.clone()) };
        Self { transport: transport.into(), lines: Arc::default() }
    }

    /// One model made of `models`: each is tried when the one before is unavailable and has said nothing.
    pub fn model(&self, models: &[everthread_app::Model]) -> Arc<dyn Model> {
        let singles = models.iter().enumerate().map(|(at, model)| self.single(model.clone(), at + 1 < models.len()));
        Arc::new(Fallback(singles.collect()))
    }

    pub fn embedder(&self, model: &everthread_app::Model) -> Embedder {
        Embedder::new(model.clone(), Arc::clone(&self.transport), self.lines.of(&model.provider))
    }

    fn single(&self, model: everthread_app::Model, has_fallback: bool) -> Box<dyn Model> {
        let remote = |adapter: &'static dyn Adapter| {
            let line = self.lines.of(&model.provider);
            Remote::new(model.clone(), adapter, Arc::clone(&self.transport), line, has_fallback)
        };
        match &model.provider.api {
            Api::Anthropic => Box::new(remote(&Anthropic)),
            Api::OpenAiChat => Box::new(Switch::new(remote(&OpenAiChat), remote(&OpenAiResponses))),
            Api::OpenAiResponses => Box::new(remote(&OpenAiResponses)),
            Api::Gemini => Box::new(remote(&Gemini)),
            Api::Scripted(script) => Box::new(Scripted { script: script.clone(), model: model.clone() }),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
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
                    sink.retrying(&error, Duration::ZERO);
                }
                outcome => return outcome,
            }
        }
        last.generate(request, sink).await
    }
}
