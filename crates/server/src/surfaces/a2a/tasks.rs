//! The methods that name one task: `GetTask`, `SubscribeToTask` and `CancelTask`.

use axum::response::Response;
use everthread_core::{id::RunId, run::RunStatus};
use everthread_engine::{Keep, Played, Span};
use serde::Deserialize;

use super::{Result, error::Code, report::Report, request::Request};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    id: RunId,
    #[serde(alias = "history_length")]
    history_length: Option<usize>,
}

pub(super) async fn get(request: &Request, Params { id, history_length }: Params) -> Result<Response> {
    let report = Report::of(request, read(request, &id).await?).await;
    Ok(request.answer(report.with_history(history_length).task))
}

pub(super) async fn subscribe(request: &Request, Params { id, .. }: Params) -> Result<Response> {
    let played = request.engine.follow_span(&request.caller, &Span::Run(id), Keep::Nothing).await?;
    request.check_own(&played.record)?;
    if played.record.status.is_over() {
        return Err(Code::Unsupported.because("The task is over. Read it with GetTask"));
    }
    Ok(Report::of(request, played).await.stream(request))
}

pub(super) async fn cancel(request: &Request, params: Params) -> Result<Response> {
    let is_over = read(request, &params.id).await?.record.status.is_over();
    if is_over || request.engine.cancel_run(&request.caller, &params.id).await?.record.status != RunStatus::Cancelled {
        return Err(Code::TaskNotCancelable.because("The task is already over"));
    }
    get(request, params).await
}

pub(super) async fn read(request: &Request, id: &RunId) -> Result<Played> {
    let played = request.engine.read_span(&request.caller, &Span::Run(id.clone()), Keep::Nothing).await?;
    request.check_own(&played.record).map(|()| played)
}
