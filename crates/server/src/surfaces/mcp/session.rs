//! The older generation's sessions, and the answers and cancels that come in requests of their own.
//!
//! Nothing is kept for a session, in memory or in the store. Its id says whether its client fills in forms, an
//! elicitation's id names its run, and a run notes which request it serves. None of these ids grants anything: the
//! engine checks each request's caller.

use std::fmt;

use axum::http::HeaderMap;
use everthread_core::{id::RunId, json::Object, run::RunStatus, text, user::Owners};
use everthread_engine::{Caller, Engine, Error, RunFilter, fresh_secret};
use rmcp::{
    model::{ClientCapabilities, ElicitationCapability, RequestId},
    transport::common::http_header::HEADER_SESSION_ID,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{call::Call, form::Form};
use crate::{http::Fault, wire::typed};

/// Ends the id of a session whose client fills in forms.
const WITH_FORMS: &str = ".forms";
/// The key of a run's note.
const REQUEST_NOTE: &str = "mcp_request";
/// A cancel looks for its run among this many of the latest, for each status.
const SEARCHED_RUNS: usize = 200;

pub(super) struct Session(String);

/// The id of an elicitation.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Elicitation {
    pub(super) run: RunId,
    /// The [key](Form::key) of its form.
    pub(super) key: String,
    /// Counts the call's elicitations, since a form that is sent again needs a new id.
    pub(super) number: u32,
}

pub(super) fn fills_in_forms(capabilities: &ClientCapabilities) -> bool {
    capabilities.elicitation.as_ref().is_some_and(ElicitationCapability::supports_form)
}

impl Session {
    pub(super) fn begin(capabilities: &ClientCapabilities) -> Self {
        let suffix = if fills_in_forms(capabilities) { WITH_FORMS } else { "" };
        Self(format!("{}{suffix}", fresh_secret().expose()))
    }

    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        Some(Self(headers.get(HEADER_SESSION_ID)?.to_str().ok()?.into()))
    }

    pub(super) fn id(&self) -> &str {
        &self.0
    }

    pub(super) fn fills_in_forms(&self) -> bool {
        self.0.ends_with(WITH_FORMS)
    }

    /// What lets [`Self::cancel`] find the run that serves `request`.
    pub(super) fn notes(&self, request: &RequestId) -> Object {
        Object::from_iter([(REQUEST_NOTE.into(), self.mark(request))])
    }

    fn mark(&self, request: &RequestId) -> Value {
        text::fingerprint(&format!("{} {}", self.0, request.clone().into_json_value())).into()
    }

    /// Cancels the run that serves `request`, if it is not over. Searching for it here spares every call a write.
    pub(super) async fn cancel(&self, engine: &Engine, caller: &Caller, request: &RequestId) -> Result<(), Error> {
        let mark = self.mark(request);
        // A run may go from one status to another meanwhile, so the likeliest is looked at twice.
        let statuses = [RunStatus::Running, RunStatus::Waiting, RunStatus::Sleeping, RunStatus::Running];
        for owners in [caller.account().into()].into_iter().chain(caller.admin.then_some(Owners::ALL)) {
            for status in statuses {
                let filter = RunFilter { status: Some(status), limit: SEARCHED_RUNS, ..RunFilter::default() };
                let runs = engine.list_runs(caller, &owners, filter).await?.items;
                if let Some(run) = runs.iter().find(|run| run.record.notes.get(REQUEST_NOTE) == Some(&mark)) {
                    return engine.cancel_run(caller, &run.record.id).await.map(drop);
                }
            }
        }
        Ok(())
    }
}

impl Elicitation {
    pub(super) fn parse(id: &RequestId) -> Option<Self> {
        let RequestId::String(id) = id else { return None };
        let (run, rest) = id.split_once('/')?;
        let (key, number) = rest.split_once('/')?;
        Some(Self { run: run.into(), key: key.into(), number: number.parse().ok()? })
    }

    pub(super) fn id(&self) -> RequestId {
        RequestId::String(self.to_string().into())
    }

    /// Submits the client's `result`, which is `None` if it has failed to ask its user.
    ///
    /// What cannot be used denies the request, with the reason. The call's stream hears only what happens to the run,
    /// so it would otherwise wait for ever.
    pub(super) async fn answer(&self, engine: &Engine, caller: Caller, result: Option<Value>) -> Result<(), Fault> {
        let call = Call::rejoin(engine, caller, &self.run).await?;
        let forms = Form::joining_consents(call.forms().await?);
        let form = forms.iter().find(|form| form.key() == self.key).ok_or(Error::NothingPending)?;
        let reason = match result.map(typed) {
            None => "The client could not ask its user".into(),
            Some(Err(fault)) => fault.to_string(),
            Some(Ok(filled)) => match call.answer(form.answers(filled)).await {
                Err(error @ (Error::BadArguments(_) | Error::AccessDenied)) => error.to_string(),
                other => return Ok(other?),
            },
        };
        Ok(call.answer(form.denials(Some(&reason))).await?)
    }
}

impl fmt::Display for Elicitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.run, self.key, self.number)
    }
}
