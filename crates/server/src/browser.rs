//! Decides which web pages may use the server.
//!
//! With no sign-in, any page that the user opens could otherwise post to a local agent, or read its threads by
//! pointing a name of its own at 127.0.0.1.

use std::{net::IpAddr, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tower::{Layer, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use crate::{ApiError, Context, Exposure, Fault};

pub(crate) async fn guard(State(context): State<Context>, request: Request, next: Next) -> Response {
    match verdict(&context, request.headers()) {
        Ok(Page::Own) => next.run(request).await,
        Ok(Page::Listed) => cors().layer(next).oneshot(request).await.into_response(),
        Err(fault) => ApiError::from(fault).into_response(),
    }
}

enum Page {
    /// The server's own, or no browser at all.
    Own,
    /// One of `cors_origins`.
    Listed,
}

fn verdict(context: &Context, headers: &HeaderMap) -> Result<Page, Fault> {
    let text = |name: HeaderName| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let host = text(header::HOST).unwrap_or_default();
    if context.exposure == Exposure::Loopback && !host.is_empty() && !is_loopback(&host) {
        return Err(Fault::Foreign(format!("A server without sign-in answers only to a loopback name, not to {host}")));
    }
    let Some(origin) = text(header::ORIGIN) else { return Ok(Page::Own) };
    let catalog = context.engine.catalog();
    if catalog.config().server.cors_origins.iter().any(|listed| listed == "*" || listed.eq_ignore_ascii_case(&origin)) {
        Ok(Page::Listed)
    } else if origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(&host)) {
        Ok(Page::Own)
    } else {
        Err(Fault::Foreign(format!("The origin {origin} is not listed in [server] cors_origins")))
    }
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
        .expose_headers([header::RETRY_AFTER])
        .max_age(Duration::from_mins(10))
}
