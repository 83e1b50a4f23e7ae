//! Gives each request an id, by which its client, its log lines and its run can be matched.

use axum::{
    extract::Request,
    http::{HeaderName, HeaderValue},
    response::Response,
};
use everthread_telemetry::Origin;

pub(crate) const HEADER: HeaderName = HeaderName::from_static("x-request-id");
const MAX_BYTES: usize = 128;

pub(crate) async fn assign(request: Request, answer: impl AsyncFnOnce(Request) -> Response) -> Response {
    let headers = request.headers();
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let id = header(HEADER.as_str()).filter(|id| is_sane(id)).map_or_else(fresh, str::to_owned);
    let mut response = Origin::of_request(&id, header).scope(answer(request)).await;
    response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (HEADER, id)));
    response
}

/// Admits what proxies and load balancers make, and nothing that could pass for another field of a log line.
fn is_sane(id: &str) -> bool {
    (1..=MAX_BYTES).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/+=".contains(&byte))
}

/// It is no secret, and so not worth a system call.
fn fresh() -> String {
    format!("{:016x}", fastrand::u64(..))
}
