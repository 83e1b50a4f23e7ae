//! JSON-RPC errors, with A2A's codes.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_engine::Error;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::http::{Fault, advice};

#[derive(Clone, Copy)]
pub(super) enum Code {
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    PushNotSupported = -32003,
    Unsupported = -32004,
    ContentTypeNotSupported = -32005,
    VersionNotSupported = -32009,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    Parse = -32700,
}

pub(super) struct RpcError {
    /// 200, unless the refusal is one that proxies and HTTP clients act on.
    status: StatusCode,
    code: Code,
    message: String,
    /// The code that the other protocols give the same fault.
    cause: Option<&'static str>,
}

/// The answer to a request that has failed.
#[derive(Serialize, ToSchema)]
#[schema(as = A2aFailure)]
pub(super) struct Failure<'a> {
    jsonrpc: &'static str,
    id: &'a Value,
    #[schema(inline)]
    error: ErrorObject<'a>,
}

#[derive(Serialize, ToSchema)]
struct ErrorObject<'a> {
    code: i32,
    message: &'a str,
    #[schema(value_type = Vec<Object>)]
    data: [ErrorInfo; 1],
}

#[derive(Serialize)]
#[serde(tag = "@type", rename = "type.googleapis.com/google.rpc.ErrorInfo")]
struct ErrorInfo {
    reason: &'static str,
    domain: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Cause>,
}

#[derive(Serialize)]
struct Cause {
    code: &'static str,
}

impl Code {
    pub(super) fn because(self, message: impl Into<String>) -> RpcError {
        RpcError { status: StatusCode::OK, code: self, message: message.into(), cause: None }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::TaskNotFound => "TASK_NOT_FOUND",
            Self::TaskNotCancelable => "TASK_NOT_CANCELABLE",
            Self::PushNotSupported => "PUSH_NOTIFICATION_NOT_SUPPORTED",
            Self::Unsupported => "UNSUPPORTED_OPERATION",
            Self::ContentTypeNotSupported => "CONTENT_TYPE_NOT_SUPPORTED",
            Self::VersionNotSupported => "VERSION_NOT_SUPPORTED",
            Self::InvalidRequest => "INVALID_REQUEST",
            Self::MethodNotFound => "METHOD_NOT_FOUND",
            Self::InvalidParams => "INVALID_PARAMS",
            Self::Internal => "INTERNAL_ERROR",
            Self::Parse => "PARSE_ERROR",
        }
    }
}

impl RpcError {
    pub(super) fn no_push() -> Self {
        Code::PushNotSupported.because("This agent sends no push notifications. Use SubscribeToTask or GetTask")
    }

    /// Keeps the fault's own status. The clients read the body of such an answer only if they know its code.
    fn over_http(fault: &Fault) -> Self {
        let (status, cause, message) = fault.told_as_text();
        let is_ours = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Self { status, code: if is_ours { Code::Internal } else { Code::InvalidRequest }, message, cause: Some(cause) }
    }

    pub(super) fn failure<'a>(&'a self, id: &'a Value) -> Failure<'a> {
        let metadata = self.cause.map(|code| Cause { code });
        let data = [ErrorInfo { reason: self.code.reason(), domain: "a2a-protocol.org", metadata }];
        Failure { jsonrpc: "2.0", id, error: ErrorObject { code: self.code as i32, message: &self.message, data } }
    }

    pub(super) fn answer(&self, id: &Value) -> Response {
        (self.status, advice(self.status, self.cause.unwrap_or_default()), Json(self.failure(id))).into_response()
    }
}

impl From<Fault> for RpcError {
    fn from(fault: Fault) -> Self {
        let told = Self::over_http(&fault);
        let (code, message) = match (&fault, told.status) {
            (Fault::Engine(Error::Refused { .. }), _) => return told,
            (Fault::Engine(Error::RunNotFound | Error::ThreadNotFound), _) => {
                (Code::TaskNotFound, "There is no such task".into())
            }
            (Fault::Engine(Error::KeyReused), _) => {
                (Code::InvalidParams, "This `messageId` was already used for a different message".into())
            }

            (_, StatusCode::BAD_REQUEST) => (Code::InvalidParams, told.message),
            (_, StatusCode::CONFLICT | StatusCode::LOCKED) => (Code::Unsupported, told.message),
            _ => return told,
        };
        Self { cause: told.cause, ..code.because(message) }
    }
}

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        Fault::from(error).into()
    }
}

/// For a request that is refused before its body is read, so that its id is not known.
pub(super) fn refuse(fault: Fault) -> Response {
    RpcError::over_http(&fault).answer(&Value::Null)
}
