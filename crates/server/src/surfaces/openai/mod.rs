//! openai

use axum::response::IntoResponse;
use everthread_app::Protocol;
use utoipa_axum::router::OpenApiRouter;

use super::Surface;
use crate::{
    auth::Credential,
    ops::schemas_of,
    wire::{ApiError, ErrorEnvelope},
};

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::OpenAi.mount(),
    routes: OpenApiRouter::new,
    credential: |_| Credential::WithSignInOrKey,
    refuse: |fault| ApiError::from(fault).into_response(),
    error_schemas: schemas_of::<ErrorEnvelope>,
};
