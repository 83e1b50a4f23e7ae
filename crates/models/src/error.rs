//! Why a model call failed, in the form that may be shown to a client.

use everthread_app::Provider;
use everthread_core::text;

/// The most characters kept of what a provider said.
const MAX_MESSAGE_CHARS: usize = 1_000;

/// A shorter value is a placeholder or a flag. Hiding it would only garble the words around it.
const MIN_SECRET_LEN: usize = 4;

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
    pub(crate) fn is_unavailability(self) -> bool {
        matches!(self, Self::Outage | Self::RateLimit | Self::Quota | Self::Auth)
    }
}

impl Error {
    pub(crate) fn new(model: &everthread_app::Model, kind: ErrorKind, words: &str) -> Self {
        // Hide first: a cut could leave half a key, which would no longer be found.
        let words = secrets(&model.provider).iter().fold(words.to_owned(), |words, it| words.replace(it, "[hidden]"));
        let message = text::excerpt(words.trim(), MAX_MESSAGE_CHARS).into_owned();
        Self { kind, provider: model.provider.name.clone(), model: model.name.clone(), message }
    }
}

/// Every text that must not be shown, longest first, since one may contain another.
fn secrets(provider: &Provider) -> Vec<&str> {
    let values = provider.api_key.iter().chain(provider.headers.values()).map(|secret| secret.expose().trim());
    // A service that is sent `Bearer TOKEN` quotes only the token.
    let with_tokens = values.flat_map(|value| [value, value.rsplit(' ').next().unwrap_or(value)]);
    let mut secrets: Vec<_> = with_tokens.filter(|secret| secret.len() >= MIN_SECRET_LEN).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}
