//! The Thread Client API of the Standard Agents specification, at `/api`. Section numbers here are that page's.

mod agents;
mod app;
mod budgets;
mod cases;
mod decisions;
mod endpoints;
mod error;
mod feedback;
mod files;
mod frames;
mod handovers;
mod interrupts;
mod jobs;
mod messages;
mod report;
mod requests;
mod rewind;
mod rules;
mod runs;
mod schedules;
mod session;
mod socket;
mod state;
mod thread_list;
mod threads;
mod tickets;
mod timeline;
mod usage;
mod users;

use axum::response::IntoResponse;
use everthread_core::json::Object;
use everthread_engine::{Error, ThreadHandle};
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa_axum::{router::OpenApiRouter, routes};

pub(crate) use self::endpoints::endpoint;
use self::error::{ApiError, ErrorBody};
use super::Surface;
use crate::{
    auth::Credential,
    http::Fault,
    ops::{AppState, schemas_of},
    transfer::{Size, Upload},
    wire::typed,
};

type Result<T, E = ApiError> = std::result::Result<T, E>;

const NO_OBJECT: &str = "The request body must be a JSON object";

// The specification wants a credential even where the app has no sign-in.
pub(super) const SURFACE: Surface = Surface {
    mount: "/api",
    routes,
    credential: |_| Credential::Always,
    refuse: |fault| ApiError::from(fault).into_response(),
    error_schemas: schemas_of::<ErrorBody>,
};

fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(tickets::issue))
        .routes(routes!(agents::list))
        .routes(routes!(agents::me))
        .routes(routes!(app::read))
        .routes(routes!(app::definition))
        .routes(routes!(session::open, session::close))
        .routes(routes!(session::problems))
        .routes(routes!(threads::create, thread_list::list))
        .routes(routes!(threads::read, threads::update, threads::delete))
        .routes(routes!(threads::stop))
        .routes(routes!(messages::list, messages::send))
        .routes(routes!(messages::read, messages::delete))
        .routes(routes!(rewind::regenerate))
        .routes(routes!(rewind::edit))
        .routes(routes!(rewind::fork))
        .routes(routes!(requests::read))
        .routes(routes!(feedback::give))
        .routes(routes!(feedback::list))
        .routes(routes!(state::read, state::update))
        .routes(routes!(handovers::list))
        .routes(routes!(handovers::end))
        .routes(routes!(files::read))
        .routes(routes!(usage::read))
        .routes(routes!(timeline::read))
        .routes(routes!(cases::read, cases::save))
        .routes(routes!(socket::open))
        .routes(routes!(interrupts::list, interrupts::answer))
        .routes(routes!(interrupts::inbox))
        .routes(routes!(decisions::list))
        .routes(routes!(rules::list))
        .routes(routes!(rules::remove))
        .merge(runs::routes())
        .routes(routes!(schedules::list, schedules::add))
        .routes(routes!(schedules::remove))
        .routes(routes!(schedules::run))
        .routes(routes!(jobs::list))
        .routes(routes!(jobs::retry))
        .routes(routes!(report::read))
        .routes(routes!(budgets::list))
        .routes(routes!(users::erase))
}

/// A thread is on this surface once it has a route.
fn routed<For>(thread: ThreadHandle<For>) -> Result<ThreadHandle<For>> {
    if thread.head().route.is_some() { Ok(thread) } else { Err(Error::ThreadNotFound.into()) }
}

/// Reads a JSON object within the app's usual limit.
async fn read_body<T: DeserializeOwned>(upload: &mut Upload) -> Result<T, Fault> {
    read_body_within(upload, upload.usual_size()).await
}

async fn read_body_within<T: DeserializeOwned>(upload: &mut Upload, size: Size) -> Result<T, Fault> {
    let Some(body @ Value::Object(_)) = upload.json_within(size).await? else {
        return Err(Fault::invalid(NO_OBJECT));
    };
    typed(body)
}

/// Reads a body that may have only `fields`. No body at all counts as an empty one.
async fn read_fields(upload: &mut Upload, fields: &[&'static str], what: &str) -> Result<Value, Fault> {
    match upload.json().await?.unwrap_or_else(|| Object::new().into()) {
        body @ Value::Object(_) => refuse_unknown_fields(&body, fields, what).map(|()| body),
        _ => Err(Fault::invalid(NO_OBJECT)),
    }
}

/// `what` is the thing that the body describes, with its article.
fn refuse_unknown_fields(body: &Value, fields: &[&'static str], what: &str) -> Result<(), Fault> {
    let mut keys = body.as_object().into_iter().flat_map(|body| body.keys());
    let Some(unknown) = keys.find(|key| !fields.contains(&key.as_str())) else { return Ok(()) };
    let hint =
        everthread_app::nearest(unknown, fields.iter().copied()).map(|field| format!(". Did you mean `{field}`?"));
    Err(Fault::invalid(format!("`{unknown}` is not a field of {what}{}", hint.unwrap_or_default())))
}
