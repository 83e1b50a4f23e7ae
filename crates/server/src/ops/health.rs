//! Liveness and readiness.

use axum::{Json, extract::State, http::StatusCode};
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Checks>,
}

/// The protocol knows three stores. Here they are one.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Checks {
    checkpointer: Check,
    permissions_store: Check,
    threads_store: Check,
}

#[derive(Clone, Serialize, ToSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Check {
    Ok,
    Failed { error: &'static str },
}

/// Say that the process lives.
#[utoipa::path(get, path = "/healthz", operation_id = "checkHealth",
    security(()), responses((status = OK, body = Health)))]
pub(super) async fn live() -> Json<Health> {
    Json(Health { status: "ready", checks: None })
}

/// Say whether the server can take work.
#[utoipa::path(get, path = "/readyz", operation_id = "checkReadiness",
    security(()), responses((status = OK, body = Health), (status = SERVICE_UNAVAILABLE, body = Health)))]
pub(super) async fn ready(State(engine): State<Engine>) -> (StatusCode, Json<Health>) {
    let (code, status, check) = match engine.readiness().await {
        Ok(()) => (StatusCode::OK, "ready", Check::Ok),
        Err(error) => {
            // Anyone may ask this route, so it does not repeat what the store said.
            let draining = matches!(error, everthread_engine::Error::Draining);
            let error = if draining { "The server is shutting down" } else { "The store is unavailable" };
            (StatusCode::SERVICE_UNAVAILABLE, "not_ready", Check::Failed { error })
        }
    };
    let checks = Checks { checkpointer: check.clone(), permissions_store: check.clone(), threads_store: check };
    (code, Json(Health { status, checks: Some(checks) }))
}
