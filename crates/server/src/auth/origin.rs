//! Decides which web pages may use the server.
//!
//! With no sign-in, any page that the user opens could otherwise post to a local agent, or read its threads by
//! pointing a name of its own at 127.0.0.1. With sign-in a page has no credential to do either, so it
//! is only kept from reading the answer.

use std::{net::IpAddr, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use everthread_app::ServerConfig;
use tower::{Layer, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::{Exposure, Gate, SignIn};
use crate::http::{Fault, request_id};

/// The headers of an answer that a listed page may read.
const EXPOSED: [HeaderName; 10] = [
    header::RETRY_AFTER,
    header::WWW_AUTHENTICATE,
    request_id::HEADER,
    header::LOCATION,
    header::CONTENT_LOCATION,
    HeaderName::from_static("mcp-session-id"),
    HeaderName::from_static("x-everthread-ignored"),
    HeaderName::from_static("x-everthread-thread"),
    HeaderName::from_static("x-resumable-stream-id"),
    HeaderName::from_static("x-should-retry"),
];

pub(crate) async fn guard_origin(State(gate): State<Gate>, mut request: Request, next: Next) -> Response {
    // Decided once, so that a reload cannot let a request past both this guard and the check of credentials.
    let sign_in = gate.auth.sign_in(&gate.engine.catalog());
    request.extensions_mut().insert(sign_in);
    match verdict(&gate, sign_in, request.headers()) {
        Ok(Page::Unlisted) => next.run(request).await,
        Ok(Page::Listed) => cors().layer(next).oneshot(request).await.into_response(),
        Err(fault) => fault.into_response(),
    }
}

enum Page {
    /// The server's own, one that needs a credential, or no browser at all.
    Unlisted,
    /// One of `cors_origins`.
    Listed,
}

fn verdict(gate: &Gate, sign_in: SignIn, headers: &HeaderMap) -> Result<Page, Fault> {
    let text = |name: HeaderName| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let host = text(header::HOST).unwrap_or_default();
    let is_open = sign_in == SignIn::None;
    if is_open && gate.auth.exposure() == Exposure::Loopback && !host.is_empty() && !is_loopback(&host) {
        return Err(Fault::Foreign(format!("A server without sign-in answers only to a loopback name, not to {host}")));
    }
    let Some(origin) = text(header::ORIGIN) else { return Ok(Page::Unlisted) };
    let catalog = gate.engine.catalog();
    if catalog.config().server.cors_origins.iter().any(|listed| listed == "*" || listed.eq_ignore_ascii_case(&origin)) {
        Ok(Page::Listed)
    } else if !is_open || is_own(&origin, &host, &catalog.config().server) {
        Ok(Page::Unlisted)
    } else {
        Err(Fault::Foreign(format!("The origin {origin} is not listed in [server] cors_origins")))
    }
}

/// A proxy may have replaced the `Host`, and then only `public_url` tells.
pub(super) fn is_own(origin: &str, host: &str, server: &ServerConfig) -> bool {
    origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        || server.public_url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
    name == "localhost" || name.ends_with(".localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(EXPOSED)
        .max_age(Duration::from_mins(10))
}
