//! The address and headers of a model's requests.

use std::net::IpAddr;

use everthread_app::Provider;
use reqwest::{
    Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};

use crate::{ErrorKind, failure::Failure, pools::PoolKey};

/// An adapter's part of an [`Endpoint`].
pub(crate) struct Route {
    /// Stands in for the path of a base URL that has none.
    pub(crate) version: &'static str,
    /// May end in a query.
    pub(crate) path: String,
    /// A provider's own headers replace these.
    pub(crate) headers: Vec<(&'static str, String)>,
}

pub(crate) struct Endpoint {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) pool: PoolKey,
}

impl Endpoint {
    pub(crate) fn new(provider: &Provider, route: &Route) -> Result<Self, Failure> {
        let url = Url::parse(&provider.base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| Failure::new(ErrorKind::BadRequest, "base_url is not an http or https URL"))?;
        let base = Some(url.path().trim_end_matches('/')).filter(|path| !path.is_empty()).unwrap_or(route.version);
        let (path, query) =
            route.path.rsplit_once('?').map_or((&*route.path, None), |(path, query)| (path, Some(query)));
        url.set_path(&format!("{base}{path}"));
        if query.is_some() {
            url.set_query(query);
        }

        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let ours = route.headers.iter().map(|(name, value)| (*name, value.as_str()));
        for (name, value) in ours.chain(provider.headers.iter().map(|(name, value)| (name.as_str(), value.expose()))) {
            let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim())) else {
                let words = format!("the header `{name}` holds a character that HTTP does not allow");
                return Err(Failure::new(ErrorKind::Auth, words));
            };
            value.set_sensitive(true);
            headers.insert(name, value);
        }

        let (tls, loopback) = (url.scheme() == "https", url.host_str().is_some_and(is_loopback));
        Ok(Self { url, headers, pool: PoolKey { tls, loopback, connect_timeout: provider.timeouts.connect } })
    }

    /// The host and port. The rest of a URL may hold a password or a key, and stays out of messages.
    pub(crate) fn address(&self) -> String {
        format!("{}:{}", self.url.host_str().unwrap_or_default(), self.url.port_or_known_default().unwrap_or_default())
    }
}

fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}
