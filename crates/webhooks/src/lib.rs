//! Makes one attempt to send an event to a webhook, signed as Standard Webhooks.
//!
//! This crate must not know where events come from, or when to try again. It is internal to Everthread and has no
//! stable API.

use std::{error::Error as _, iter, sync::OnceLock, time::Duration};

use everthread_app::Webhook;
use everthread_core::{id::EventId, time::Micros};
use everthread_network::Network;
use reqwest::{Client, Response, StatusCode, Url, header::CONTENT_TYPE};
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP};

/// An answer's body says nothing that counts. One that is short and prompt is read, so that its connection can be kept.
const BODY_BYTES: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_millis(100);

pub struct Sender {
    settings: Webhook,
    network: Network,
    /// Made for the first delivery, since the system's certificates are slow to load.
    client: OnceLock<Client>,
}

/// No message shows the URL, which may hold a token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The receiver answered {0}")]
    Status(StatusCode),
    #[error("The receiver answered {0}, and redirects are not followed")]
    Redirect(StatusCode),
    #[error("The receiver did not answer within {0:?}")]
    Timeout(Duration),
    #[error("The receiver cannot be reached: {0}")]
    Unreachable(String),
    #[error("The event cannot be signed: {0}")]
    Signature(#[from] standardwebhooks::WebhookError),
}

impl Sender {
    pub fn new(settings: Webhook, network: Network) -> Self {
        Self { settings, network, client: OnceLock::new() }
    }

    pub fn settings(&self) -> &Webhook {
        &self.settings
    }

    /// Succeeds if the receiver answers with a 2xx status. Each attempt is signed with its own time.
    pub async fn send(&self, id: &EventId, body: String) -> Result<(), Error> {
        let Webhook { url, secrets, timeout, .. } = &self.settings;
        let now = Micros::now().seconds().0;
        let sign = |secret: &str| standardwebhooks::Webhook::new(secret)?.sign(id.as_str(), now, body.as_bytes());
        let signatures = secrets.iter().map(|secret| sign(secret.expose())).collect::<Result<Vec<_>, _>>()?;
        let request = self
            .client()?
            .post(url.expose())
            .header(CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, id.as_str())
            .header(HEADER_WEBHOOK_TIMESTAMP, now)
            .header(HEADER_WEBHOOK_SIGNATURE, signatures.join(" "))
            .body(body);
        let sent = tokio::time::timeout(*timeout, request.send()).await.map_err(|_| Error::Timeout(*timeout))?;
        let response = sent.map_err(unreachable)?;
        let status = response.status();
        let _ = tokio::time::timeout(BODY_PATIENCE, read_body(response)).await;
        match status {
            _ if status.is_success() => Ok(()),
            _ if status.is_redirection() => Err(Error::Redirect(status)),
            _ => Err(Error::Status(status)),
        }
    }

    fn client(&self) -> Result<&Client, Error> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let url = Url::parse(self.settings.url.expose()).map_err(|error| Error::Unreachable(error.to_string()))?;
        let client =
            self.network.client(&url, |client| client).map_err(|error| Error::Unreachable(error.to_string()))?;
        Ok(self.client.get_or_init(|| client))
    }
}

async fn read_body(mut response: Response) {
    let mut read = 0;
    while read < BODY_BYTES
        && let Ok(Some(piece)) = response.chunk().await
    {
        read += piece.len();
    }
}

/// The innermost cause says what happened, and the outer ones only where.
fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let innermost = iter::successors(error.source(), |&cause| cause.source()).last();
    Error::Unreachable(innermost.map_or_else(|| error.to_string(), ToString::to_string))
}
