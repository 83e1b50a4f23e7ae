//! A model behind HTTP: sends the request, reads the reply, and tries again while that is safe.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use everthread_app::Secret;
use everthread_core::text;

use crate::{
    Completion, Decoder, Error, ErrorKind, Model, Request, Sink,
    adapter::{Adapter, ModelInput},
    deadline::Deadline,
    endpoint::{BETAS, Endpoint},
    failure::Failure,
    line::{Line, Terms},
    model::Watched,
    output::{self, Refused},
    retry::{Attempts, Retry},
    transport::{Post, Transport, network_failure, read_rest},
    window,
};

pub(crate) struct Remote {
    model: everthread_app::Model,
    adapter: &'static dyn Adapter,
    endpoint: Result<Endpoint, Failure>,
    /// Without the header that admits the newer fields.
    older_endpoint: Result<Endpoint, Failure>,
    /// Set once the service has answered without the newer fields, after it had refused them.
    is_older: AtomicBool,
    refused_format: Refused,
    transport: Arc<Transport>,
    line: Arc<Line>,
    terms: Terms,
}

#[async_trait]
impl Model for Remote {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        let prompt =
            request.output.map(|schema| output::system_prompt(request.system, schema, !request.tools.is_empty()));
        let system = prompt.as_deref().unwrap_or(request.system);
        let request = &Request { system, sampling: self.model.profile.abilities.fit(request.sampling), ..*request };
        let error = |failure: &Failure| failure.to_error(&self.model);
        window::check(&self.model, request).map_err(|failure| error(&failure))?;

        let mut model_input = ModelInput::new(&self.model, request, self.adapter);
        model_input.amendments.no_new_fields = self.is_older.load(Relaxed);
        model_input.amendments.no_format = self.refused_format.matches(request);
        let mut attempts = Attempts::new(&self.model, &self.line, self.terms.clone());
        let mut sink = Watched::new(sink);
        loop {
            let is_older = model_input.amendments.no_new_fields;
            let endpoint = if is_older { &self.older_endpoint } else { &self.endpoint }.as_ref().map_err(error)?;
            attempts.begin().await?;
            let failure = match self.attempt(endpoint, &model_input, &mut attempts, &mut sink).await {
                Ok(completion) => {
                    self.is_older.fetch_or(is_older, Relaxed);
                    if model_input.amendments.no_format {
                        self.refused_format.note(request);
                    }
                    window::warn_if_cut(&self.model, request, completion.usage);
                    return Ok(completion);
                }
                Err(failure) => failure,
            };
            let retry = if sink.touched { None } else { attempts.after(&failure, &mut model_input) };
            let Some(retry) = retry else { return Err(error(&failure)) };
            let reason = error(&failure);
            tracing::warn!(error = %reason, ?retry, "model call failed; trying again");
            sink.retrying(&reason, attempts.wait_for(retry));
            if let Retry::After(wait) = retry {
                tokio::time::sleep(wait).await;
            }
        }
    }
}

impl Remote {
    pub(crate) fn new(
        model: everthread_app::Model,
        adapter: &'static dyn Adapter,
        transport: Arc<Transport>,
        line: Arc<Line>,
        has_fallback: bool,
    ) -> Self {
        let attempts = model.provider.attempts;
        let terms = Terms { model: model.name.as_str().into(), attempts, has_fallback, patience: Duration::MAX };
        let mut route = adapter.route(&model);
        let endpoint = Endpoint::new(&model.provider, &route);
        route.headers.retain(|(name, _)| *name != BETAS);
        Self {
            endpoint,
            older_endpoint: Endpoint::new(&model.provider, &route),
            is_older: AtomicBool::new(false),
            refused_format: Refused::default(),
            model,
            adapter,
            transport,
            line,
            terms,
        }
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        model_input: &ModelInput<'_>,
        attempts: &mut Attempts<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Failure> {
        let network = |error| network_failure(endpoint, error);
        let body =
            self.adapter.body(model_input).map_err(|error| Failure::new(ErrorKind::BadRequest, error.to_string()))?;

        let secrets = || self.model.provider.secrets().map(Secret::expose);
        sink.sending(&|| text::hiding_keys(&String::from_utf8_lossy(&body), secrets()));
        let mut deadline = Deadline::start(self.model.provider.timeouts);
        let post = Post { provider: &self.model.provider, adapter: self.adapter, endpoint, body };
        let mut response = deadline.limit(self.transport.send(post)).await??;
        attempts.saw_success_status();
        output::check_server(model_input, response.headers())?;

        let mut decoder = Decoder::new(self.adapter, model_input.model, model_input.request);
        while !decoder.is_done() {
            let bytes = match deadline.limit(response.chunk()).await.and_then(|read| read.map_err(network)) {
                Ok(Some(bytes)) => bytes,
                Ok(None) => return decoder.finish(sink),
                // The model has said that it is through, so only its token counts can be missing.
                Err(_) if decoder.has_ending() => return decoder.finish(sink),
                Err(failure) => return Err(decoder.fail(failure, sink)),
            };
            let before = decoder.output_len();
            if let Err(failure) = decoder.feed(&bytes, sink) {
                return Err(decoder.fail(failure, sink));
            }
            if decoder.output_len() > before {
                deadline.saw_output();
                attempts.saw_output();
            }
        }
        // A connection is reused only if its body was read to the end, which the caller need not wait for.
        tokio::spawn(async move { read_rest(&mut response).await });
        decoder.finish(sink)
    }
}
