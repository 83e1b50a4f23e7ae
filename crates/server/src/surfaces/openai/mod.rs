//! OpenAI's API: models, chat completions, responses and conversations.
//!
//! A model is an agent, a response is a segment, and a conversation is a thread. Both ways of asking are read into one
//! [`Turn`](turn::Turn), and both ways of answering are made of one [`Output`](output::Output).

mod chat;
mod conversations;
mod error;
mod fields;
mod ids;
mod item;
mod listing;
mod models;
mod output;
mod pages;
mod responses;
mod transcript;
mod turn;

use axum::response::IntoResponse;
use everthread_app::Protocol;

use self::error::{ApiError, ErrorBody};
use super::Surface;
use crate::{
    auth::Credential,
    ops::{Routes, routes, schemas_of},
};

type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::OpenAi.mount(),
    routes,
    credential: |_| Credential::WithSignInOrKey,
    refuse: |fault| ApiError::from(fault).into_response(),
    error_schemas: schemas_of::<ErrorBody>,
};

fn routes() -> Routes {
    routes![
        models::list,
        models::read,
        chat::create,
        conversations::create,
        conversations::read,
        conversations::update,
        conversations::delete,
        conversations::items,
        conversations::read_item,
        conversations::delete_item,
    ]
    .merge(responses::routes())
}
