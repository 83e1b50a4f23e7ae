//! The Vercel AI SDK's UI message stream, as `useChat` and assistant-ui read it. A chat is a thread.

mod chunks;
mod history;
mod known;
mod reader;
mod redo;
mod request;
mod running;
mod send;
mod stream;
mod transcript;
mod translator;
mod turns;
mod workflow;

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_app::Protocol;

use everthread_engine::Error;
use utoipa::ToSchema;

use super::Surface;
use crate::{
    auth::Credential,
    http::{Fault, advice},
    ops::{Routes, routes, schemas_of},
};

type Result<T, E = Fault> = std::result::Result<T, E>;

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::AiSdk.mount(),
    routes,
    credential: |_| Credential::WithSignInOrKey,
    refuse,
    error_schemas: schemas_of::<ErrorText>,
};

/// A refusal's body, which the client makes the message of its error.
#[derive(ToSchema)]
#[schema(as = AiSdkError)]
struct ErrorText(String);

fn routes() -> Routes {
    routes![send::send, running::resume, running::stop, history::read]
}

fn refuse(fault: Fault) -> Response {
    let (status, code, message) = fault.told_as_text();
    (status, advice(status, code), ErrorText(message)).into_response()
}

impl IntoResponse for ErrorText {
    fn into_response(self) -> Response {
        self.0.into_response()
    }
}

fn conflict(message: &str) -> Fault {
    Fault::Other(StatusCode::CONFLICT, "conflict", message.into())
}

/// `None` for a chat that has not begun. One that the caller may not read looks the same.
fn if_begun<T>(thread: Result<T, Error>) -> Result<Option<T>> {
    match thread {
        Err(Error::ThreadNotFound | Error::AccessDenied) => Ok(None),
        found => Ok(Some(found?)),
    }
}
