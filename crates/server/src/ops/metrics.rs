//! The route that Prometheus scrapes.

use axum::{
    http::{StatusCode, header},
    response::IntoResponse,
};
use everthread_telemetry::{METRICS, Metrics};

use crate::{auth::Caller, http::NO_STORE, wire::ApiError};

/// Lets a scraper in without making it an administrator.
const ROLE: &str = "metrics";

/// Read this server's metrics, with no tenant, and as an administrator or with the role `metrics`.
#[utoipa::path(get, path = "/metrics", operation_id = "readMetrics",
    responses((status = OK, description = "The Prometheus text format", body = String, content_type = "text/plain")))]
pub(super) async fn read(caller: Caller) -> Result<impl IntoResponse, ApiError> {
    if caller.tenant.is_some() || !caller.has_any_role(&[ROLE.into()]) {
        let why = format!("Metrics are for callers with no tenant who are administrators or have the role `{ROLE}`");
        return Err(ApiError::coded(StatusCode::FORBIDDEN, "role_required", why));
    }
    Ok((NO_STORE, [(header::CONTENT_TYPE, Metrics::CONTENT_TYPE)], METRICS.render()))
}
