//! The API's error body (§3.2), and the one mapping to it.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_engine::Error;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::{Fault, advice};

pub(super) struct ApiError(StatusCode, ErrorBody);

#[derive(Serialize, ToSchema)]
pub(super) struct ErrorBody {
    #[schema(inline)]
    error: Described,
}

#[derive(Serialize, ToSchema)]
struct Described {
    code: &'static str,
    message: String,
}

impl ApiError {
    pub(super) fn not_found(code: &'static str, message: impl ToString) -> Self {
        Self(StatusCode::NOT_FOUND, ErrorBody { error: Described { code, message: message.to_string() } })
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        let (status, code, message) = fault.told_as_text();
        Self(status, ErrorBody { error: Described { code, message } })
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Fault::Engine(error).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, advice(self.0, self.1.error.code), Json(self.1)).into_response()
    }
}
