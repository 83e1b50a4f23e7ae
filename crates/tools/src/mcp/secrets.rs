//! What a session sends that must not reach a log, a model or a client when the server's error quotes it.

use everthread_app::McpTransport;
use everthread_core::text;
use reqwest::Url;

use super::Identity;

/// Some services put the key in the path. A shorter segment is a name.
const MIN_KEY_SEGMENT_LEN: usize = 16;

#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn of(transport: &McpTransport, identity: &Identity) -> Self {
        let McpTransport::Http { url, .. } = transport else { return Self::default() };
        let is_name = |value: &str| {
            identity.account.as_ref().is_some_and(|it| it.user.as_str() == value || it.tenant == Some(value.into()))
        };
        let headers = identity.headers.iter().map(|(_, value)| value).filter(|value| !is_name(value));
        let mut secrets: Vec<_> = headers.cloned().collect();
        if let Ok(url) = Url::parse(url.expose()) {
            let path = url.path().split('/').filter(|segment| segment.len() >= MIN_KEY_SEGMENT_LEN);
            let query = url.query().unwrap_or_default().split('&').filter_map(|pair| Some(pair.split_once('=')?.1));
            secrets.extend(path.chain(query).chain(url.password()).map(str::to_owned));
            secrets.extend(url.query_pairs().map(|(_, decoded)| decoded.into_owned()));
        }
        Self(secrets)
    }

    pub(super) fn hide(&self, words: &str) -> String {
        text::hiding(words, self.0.iter().map(String::as_str))
    }
}
