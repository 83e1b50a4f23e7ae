//! A refusal of a whole HTTP request, as a JSON-RPC error. A tool call that is refused gets a result instead.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use rmcp::model::{ErrorCode, ErrorData, JsonRpcVersion2_0};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::http::{Fault, advice};

#[derive(Serialize, ToSchema)]
pub(super) struct McpRefusal {
    #[schema(value_type = String)]
    jsonrpc: JsonRpcVersion2_0,
    /// Always null. A client knows which request it has sent.
    #[schema(value_type = Option<String>)]
    id: (),
    /// `code`, `message`, and in `data.code` the code that the other protocols give.
    #[schema(value_type = Object)]
    error: ErrorData,
}

pub(super) fn refuse(fault: Fault) -> Response {
    let (status, code, message) = fault.told_as_text();
    let number = if status.is_server_error() { ErrorCode::INTERNAL_ERROR } else { ErrorCode::INVALID_REQUEST };
    let error = ErrorData::new(number, message, Some(json!({ "code": code })));
    // Middleware may refuse with any status, and a client would wait for the rest of a success.
    let status = if status.is_success() { StatusCode::FORBIDDEN } else { status };
    (status, advice(status, code), Json(McpRefusal { jsonrpc: JsonRpcVersion2_0, id: (), error })).into_response()
}
