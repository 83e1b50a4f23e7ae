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

pub(crate) use self::endpoints::endpoint;
use self::error::{ApiError, ErrorBody};
use super::Surface;
use crate::{
    auth::Credential,
    http::Fault,
    ops::{Routes, routes, schemas_of},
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

fn routes() -> Routes {
    routes![
        tickets::issue,
        agents::list,
        agents::me,
        app::read,
        app::definition,
        session::open,
        session::close,
        session::problems,
        threads::create,
        thread_list::list,
        threads::read,
        threads::update,
        threads::delete,
        threads::stop,
        messages::list,
        messages::send,
        messages::read,
        messages::delete,
        rewind::regenerate,
        rewind::edit,
        rewind::fork,
        requests::read,
        feedback::give,
        feedback::list,
        state::read,
        state::update,
        handovers::list,
        handovers::end,
        files::read,
        usage::read,
        timeline::read,
        cases::read,
        cases::save,
        socket::open,
        interrupts::list,
        interrupts::answer,
        interrupts::inbox,
        decisions::list,
        rules::list,
        rules::remove,
        schedules::list,
        schedules::add,
        schedules::remove,
        schedules::run,
        jobs::list,
        jobs::retry,
        report::read,
        budgets::list,
        users::erase,
    ]
    .merge(runs::routes())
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
