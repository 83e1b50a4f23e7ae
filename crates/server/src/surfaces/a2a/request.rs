//! What every method has of its request, and the envelope of its result.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use everthread_core::{run::RunRecord, thread::Thread};
use everthread_engine::{Agent, Caller, Engine, Error};
use serde::Serialize;
use serde_json::Value;

use super::{Result, address::Address, progress::Progress};
use crate::http::NO_STORE;

pub(super) struct Request {
    pub(super) id: Value,
    pub(super) engine: Engine,
    pub(super) caller: Caller,
    pub(super) agent: Arc<Agent>,
    pub(super) address: Address,
}

#[derive(Serialize)]
pub(super) struct Success<'a, T> {
    jsonrpc: &'static str,
    id: &'a Value,
    result: T,
}

impl<'a, T> Success<'a, T> {
    pub(super) fn new(id: &'a Value, result: T) -> Self {
        Self { jsonrpc: "2.0", id, result }
    }
}

impl Request {
    pub(super) fn answer(&self, result: impl Serialize) -> Response {
        (NO_STORE, Json(Success::new(&self.id, result))).into_response()
    }

    /// Another agent's run is no task of this one.
    pub(super) fn check_own(&self, record: &RunRecord) -> Result<()> {
        if record.route == self.agent.definition.route { Ok(()) } else { Err(Error::RunNotFound.into()) }
    }

    /// Where the playback of a stored run begins.
    pub(super) fn progress_of(&self, record: &RunRecord, thread: &Thread) -> Progress {
        let since = record.ended_at.unwrap_or(record.created_at);
        Progress::new(record.id.clone(), thread.id.clone(), since, self.address.clone())
    }
}
