//! `ListTasks`: an agent's runs, newest first.

use axum::response::Response;
use everthread_core::{
    id::{RunId, ThreadId},
    json,
    run::{Outcome, RunStatus},
    time::Micros,
    user::Owners,
};
use everthread_engine::{Error, Keep, Run, RunFilter, Span};
use serde::{Deserialize, Serialize};

use super::{
    Result,
    error::Code,
    objects::{Part, Task, TaskState},
    report::Report,
    request::Request,
};
use crate::http::{cursor, position_of};

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 100;
/// A page ends early once its tasks come to this many bytes.
const PAGE_BYTES: usize = 8 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Params {
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    status: Option<TaskState>,
    #[serde(alias = "status_timestamp_after")]
    status_timestamp_after: Option<String>,
    #[serde(alias = "page_size")]
    page_size: Option<usize>,
    #[serde(alias = "page_token")]
    page_token: Option<String>,
    #[serde(alias = "history_length")]
    history_length: Option<usize>,
    #[serde(alias = "include_artifacts")]
    include_artifacts: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tasks: Vec<Task>,
    /// Empty on the last page.
    next_page_token: String,
    page_size: usize,
    /// The tasks up to the end of this page, and one more if another page follows. The rest are not counted.
    total_size: usize,
}

/// What a page token holds.
#[derive(Default, Serialize, Deserialize)]
struct Position {
    after: Option<(Micros, RunId)>,
    listed: usize,
}

pub(super) async fn list(request: &Request, params: Params) -> Result<Response> {
    let Request { engine, caller, agent, .. } = request;
    engine.agent_for(caller, &agent.definition.route).await?;
    let (page_size, Position { after, listed }, since) = (params.page_size()?, params.position()?, params.since()?);
    let state = params.status.filter(|state| *state != TaskState::Unspecified);
    let statuses =
        Vec::from_iter(RunStatus::ALL.into_iter().filter(|status| state.is_none_or(|it| it == (*status).into())));
    let filter = RunFilter {
        thread: params.context_id.as_deref().filter(|id| !id.is_empty()).map(ThreadId::from),
        route: Some(agent.definition.route.clone()),
        status: if let [only] = statuses[..] { Some(only) } else { None },
        after,
        limit: page_size,
        ..RunFilter::default()
    };
    let found = engine.list_runs(caller, &Owners::ALL, filter).await?;

    let (mut tasks, mut next, mut bytes) = (Vec::new(), found.next.filter(|_| !statuses.is_empty()), 0);
    for run in found.items.iter().filter(|run| statuses.contains(&run.record.status)) {
        let task = task_of(request, run, &params).await?.filter(|task| task.status.timestamp >= since);
        bytes += json::size_of(&task);
        tasks.extend(task);
        if bytes > PAGE_BYTES {
            next = Some((run.record.created_at, run.record.id.clone()));
            break;
        }
    }
    let listed = listed.saturating_add(tasks.len());
    let total_size = listed.saturating_add(next.is_some().into());
    let next_page_token = next.map(|last| cursor(Position { after: Some(last), listed })).unwrap_or_default();
    Ok(request.answer(Page { tasks, next_page_token, page_size, total_size }))
}

/// Reads the run's entries only if its record does not tell enough. `None` if the caller may not see those.
async fn task_of(request: &Request, Run { record, thread, .. }: &Run, params: &Params) -> Result<Option<Task>> {
    let (has_artifacts, history_length) = (params.include_artifacts == Some(true), params.history_length.unwrap_or(0));
    if !has_artifacts && history_length == 0 && record.status != RunStatus::Waiting {
        let mut progress = request.progress_of(record, thread);
        let at = record.ended_at.or(record.started_at).unwrap_or(record.created_at);
        let error = record.failure.as_ref().and_then(Outcome::error).map(Part::text);
        let status = progress.enter(record.status.into(), at, Vec::from_iter(error));
        return Ok(Some(Task { status, ..progress.bare_task() }));
    }
    let played = match request.engine.read_span(&request.caller, &Span::Run(record.id.clone()), Keep::Nothing).await {
        Err(Error::RunNotFound | Error::RouteUnknown | Error::RoleRequired | Error::Refused { .. }) => return Ok(None),
        played => played?,
    };
    let task = Report::of(request, played).await.with_history(Some(history_length)).task;
    Ok(Some(if has_artifacts { task } else { Task { artifacts: Vec::new(), ..task } }))
}

impl Params {
    fn page_size(&self) -> Result<usize> {
        match self.page_size.unwrap_or(DEFAULT_PAGE) {
            size @ 1..=MAX_PAGE => Ok(size),
            _ => Err(Code::InvalidParams.because(format!("`pageSize` must be from 1 to {MAX_PAGE}"))),
        }
    }

    fn position(&self) -> Result<Position> {
        let token = self.page_token.as_deref().filter(|token| !token.is_empty());
        let wrong = || Code::InvalidParams.because("`pageToken` must be the `nextPageToken` of an earlier page");
        token.map_or_else(|| Some(Position::default()), position_of).ok_or_else(wrong)
    }

    fn since(&self) -> Result<Micros> {
        let wrong = || Code::InvalidParams.because("`statusTimestampAfter` must be an ISO 8601 time");
        self.status_timestamp_after.as_deref().map_or(Some(Micros::default()), Micros::from_iso).ok_or_else(wrong)
    }
}
