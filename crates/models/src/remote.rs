//! A model behind HTTP: sends the request, reads the reply, and tries again while that is safe.

use std::{error::Error as _, iter, sync::Arc, time::Duration};

use async_trait::async_trait;
use reqwest::{Response, header::LOCATION};

use crate::{
    Completion, Decoder, Error, ErrorKind, Model, Request, Sink,
    adapter::{Adapter, Prompt},
    deadline::Deadline,
    endpoint::Endpoint,
    failure::Failure,
    model::Watched,
    pools::Pools,
    retry::{self, Attempts},
    window,
};

/// How much of a refusal is read.
const MAX_REFUSAL_BYTES: usize = 64 << 10;

/// How long a body is given to end once we know the outcome.
const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Remote {
    model: everthread_app::Model,
    adapter: &'static dyn Adapter,
    endpoint: Result<Endpoint, Failure>,
    pools: Arc<Pools>,
}

#[async_trait]
impl Model for Remote {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        let error = |failure: &Failure| failure.to_error(&self.model);
        let endpoint = self.endpoint.as_ref().map_err(error)?;
        window::check(&self.model, request).map_err(|failure| error(&failure))?;

        let mut prompt = Prompt::new(&self.model, request);
        let mut attempts = Attempts::new(self.model.provider.attempts);
        let mut sink = Watched::new(sink);
        loop {
            let failure = match self.attempt(endpoint, &prompt, &mut sink).await {
                Ok(completion) => {
                    window::warn_if_cut(&self.model, request, completion.usage);
                    return Ok(completion);
                }
                Err(failure) => failure,
            };
            let wait = if sink.touched { None } else { attempts.after(&failure, &mut prompt) };
            let Some(wait) = wait else { return Err(error(&failure)) };
            tracing::warn!(error = %error(&failure), ?wait, "model call failed; trying again");
            tokio::time::sleep(wait).await;
        }
    }
}

impl Remote {
    pub(crate) fn new(model: everthread_app::Model, adapter: &'static dyn Adapter, pools: Arc<Pools>) -> Self {
        Self { endpoint: Endpoint::new(&model.provider, &adapter.route(&model)), model, adapter, pools }
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        prompt: &Prompt<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Failure> {
        let network = |error| network_failure(endpoint, error);
        let body = self.adapter.body(prompt).map_err(|error| Failure::new(ErrorKind::BadRequest, error.to_string()))?;
        let pool = self.pools.get(endpoint.pool).map_err(network)?;
        let sending = pool.post(endpoint.url.clone()).headers(endpoint.headers.clone()).body(body).send();

        let mut deadline = Deadline::start(self.model.provider.timeouts);
        let mut response = deadline.limit(sending).await?.map_err(network)?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }

        let mut decoder = Decoder::new(self.adapter, prompt.model, prompt.request);
        while !decoder.is_done() {
            let bytes = match deadline.limit(response.chunk()).await.and_then(|read| read.map_err(network)) {
                Ok(Some(bytes)) => bytes,
                Ok(None) => return decoder.finish(sink),
                // The model has said that it is through, so only its token counts can be missing.
                Err(_) if decoder.has_ending() => return decoder.finish(sink),
                Err(failure) => return Err(failure),
            };
            let before = decoder.output_len();
            decoder.feed(&bytes, sink)?;
            if decoder.output_len() > before {
                deadline.saw_output();
            }
        }
        // A connection is reused only if its body was read to the end, which the caller need not wait for.
        tokio::spawn(async move { read_rest(&mut response).await });
        decoder.finish(sink)
    }

    async fn refusal(&self, mut response: Response) -> Failure {
        let status = response.status();
        if status.is_redirection() {
            let target = response.headers().get(LOCATION).and_then(|it| it.to_str().ok()).unwrap_or("another address");
            // The query may be our own, handed back with a key in it.
            let target = target.split('?').next().unwrap_or_default();
            let words = format!("the service redirects to {target}; redirects are not followed, so change base_url");
            return Failure::new(ErrorKind::BadRequest, words);
        }
        let mut failure = self.adapter.refusal(status.as_u16(), &read_rest(&mut response).await);
        failure.retry_after = retry::retry_after(response.headers()).or(failure.retry_after);
        if failure.words.trim().is_empty() {
            failure.words = format!("HTTP {status}");
        }
        failure
    }
}

/// As much of the body as comes soon and fits.
async fn read_rest(response: &mut Response) -> Vec<u8> {
    let mut body = Vec::new();
    let reading = async {
        while body.len() < MAX_REFUSAL_BYTES
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    let _ = tokio::time::timeout(LINGER, reading).await;
    body
}

fn network_failure(endpoint: &Endpoint, error: reqwest::Error) -> Failure {
    let (address, error) = (endpoint.address(), error.without_url());
    // The outer layers only say that a request failed.
    let cause = iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error);
    Failure::outage(if error.is_connect() && error.is_timeout() {
        format!("no connection to {address} within {:?}", endpoint.pool.connect_timeout)
    } else if error.is_connect() || error.is_builder() {
        format!("cannot connect to {address}: {cause}")
    } else {
        format!("the connection to {address} broke: {cause}")
    })
}
