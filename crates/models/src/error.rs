//! Why a model call failed, in the form that may be shown to a client.

use everthread_app::Secret;
use everthread_core::text;

/// The most characters kept of what a provider said.
const MAX_MESSAGE_CHARS: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{provider}/{model}: {message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub provider: String,
    pub model: String,
    /// The provider's own words where it gave any: shortened, and without our secrets.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The service is unreachable, failing or silent, or its reply is broken.
    Outage,
    RateLimit,
    /// The account is out of credit.
    Quota,
    /// The key is missing, wrong or not entitled.
    Auth,
    /// The request does not fit the model's window.
    ContextOverflow,
    /// The service refuses this request, and would refuse it again.
    BadRequest,
    /// The model wrote a tool call that its service could not read.
    MalformedCall,
}

impl ErrorKind {
    /// Whether the fault lies with the service or the account, so that another model may do better.
    pub fn is_unavailability(self) -> bool {
        matches!(self, Self::Outage | Self::RateLimit | Self::Quota | Self::Auth)
    }
}

impl Error {
    pub(crate) fn new(model: &everthread_app::Model, kind: ErrorKind, words: &str) -> Self {
        let words = text::hiding(words, model.provider.secrets().map(Secret::expose));
        let message = text::excerpt(words.trim(), MAX_MESSAGE_CHARS).into_owned();
        Self { kind, provider: model.provider.name.clone(), model: model.name.clone(), message }
    }
}
