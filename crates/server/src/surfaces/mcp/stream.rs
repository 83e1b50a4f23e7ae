//! The event stream of an older client's tool call: progress, elicitations, and then the result.
//!
//! Dropping it does not cancel the run. Each frame's id is a whole [`Cursor`], with which the client can go on at any
//! replica.

use std::{convert::Infallible, ops::ControlFlow, time::Duration};

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, HeaderValue},
    response::{IntoResponse, Response},
};

use bytes::Bytes;
use everthread_core::id::RunId;
use everthread_engine::{Caller, Engine, Error};
use futures_util::{StreamExt, stream};
use rmcp::{
    model::{
        CallToolRequestParams, CallToolResult, CancelledNotification, CancelledNotificationParam, JsonRpcError,
        ProgressNotification, ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerResult,
    },
    transport::common::http_header::HEADER_MCP_PROTOCOL_VERSION,
};
use serde::{Deserialize, Serialize};

use super::{
    arguments,
    call::{Call, Step},
    form::Form,
    progress::Progress,
    result,
    session::{Elicitation, Session},
    tools,
};
use crate::http::{
    self, Fault,
    sse::{self, Frames},
};

/// The stock clients come back twice, each time after this long.
const RETRY: Duration = Duration::from_secs(1);

/// All that a stream knows beyond its run.
#[derive(Serialize, Deserialize)]
struct Cursor {
    run: RunId,
    request: RequestId,
    progress: Option<Progress>,
    /// How many elicitations it has sent.
    asked: u32,
    /// The latest of them, until that is withdrawn.
    open: Option<Elicitation>,
}

struct CallStream {
    call: Call,
    cursor: Cursor,
    can_ask: bool,
    /// It has opened with an id, so its client comes back if it ends without a result.
    is_primed: bool,
    frames: Frames,
}

pub(super) async fn begin(
    engine: &Engine,
    caller: Caller,
    headers: &HeaderMap,
    request: RequestId,
    params: CallToolRequestParams,
) -> Response {
    let agent = match tools::find(&engine.catalog(), &caller, &params.name) {
        Ok(agent) => agent,
        Err(error) => return Json(JsonRpcError::new(Some(request), error)).into_response(),
    };
    let notes = Session::of(headers).map(|session| session.notes(&request)).unwrap_or_default();
    match arguments::submit(engine, caller, &agent, params.arguments.unwrap_or_default(), notes).await {
        Ok(call) => {
            let progress = params.meta.and_then(|meta| meta.get_progress_token()).map(Progress::new);
            let cursor = Cursor { run: call.address.run.clone(), request, progress, asked: 0, open: None };
            CallStream::new(call, cursor, headers).into_response()
        }
        Err(fault) => Json(response(request, result::refused(&fault))).into_response(),
    }
}

pub(super) async fn resume(
    engine: &Engine,
    caller: Caller,
    headers: &HeaderMap,
    id: &HeaderValue,
) -> Result<Response, Fault> {
    let cursor: Option<Cursor> = id.to_str().ok().and_then(http::position_of);
    let cursor = cursor.ok_or_else(|| Fault::invalid("Last-Event-ID is not an id that this server gave"))?;
    match Call::rejoin(engine, caller, &cursor.run).await {
        Ok(call) => {
            let mut stream = CallStream::new(call, cursor, headers);
            // Its answer may have been lost with the connection. If it is still pending, it is asked again.
            stream.withdraw_unless_among(&[]);
            Ok(stream.into_response())
        }
        Err(fault) if is_passing(&fault) => Err(fault),
        // A client that is refused here would leave its call waiting.
        Err(fault) => {
            let mut frames = Frames::default();
            frames.data(&response(cursor.request, result::refused(&fault)));
            Ok(frames.into_response())
        }
    }
}

impl CallStream {
    fn new(call: Call, cursor: Cursor, headers: &HeaderMap) -> Self {
        let mut frames = Frames::default();
        // Clients of earlier versions take a frame without a message for a broken one.
        let version = headers.get(HEADER_MCP_PROTOCOL_VERSION);
        let is_primed = version.is_some_and(|version| version == ProtocolVersion::V_2025_11_25.as_str());
        if is_primed {
            frames.id(http::cursor(&cursor));
            frames.no_data();
            frames.retry(RETRY);
        } else {
            frames.ping();
        }
        Self {
            call,
            cursor,
            can_ask: Session::of(headers).is_some_and(|session| session.fills_in_forms()),
            is_primed,
            frames,
        }
    }

    fn into_response(mut self) -> Response {
        let opening = std::mem::take(&mut self.frames);
        let rest = stream::unfold(Some(self), |stream| async {
            let mut stream = stream?;
            let goes_on = stream.advance().await.is_continue();
            Some((std::mem::take(&mut stream.frames), goes_on.then_some(stream)))
        });
        let pieces = stream::iter([opening]).chain(rest).map(|frames| Ok::<_, Infallible>(Bytes::from(frames)));
        sse::with_head(Body::from_stream(pieces))
    }

    /// Writes the frames of the call's next step.
    async fn advance(&mut self) -> ControlFlow<()> {
        match self.call.next().await {
            Ok(Step::Progress(message)) => self.report(Some(message)),
            Ok(Step::Quiet) => {
                self.frames.ping();
                self.report(None);
            }
            Ok(Step::Running(forms)) => self.withdraw_unless_among(&Form::joining_consents(forms)),
            Ok(Step::Parked { forms, .. }) if self.can_ask && !forms.is_empty() => {
                self.ask(Form::joining_consents(forms));
            }
            Ok(Step::Parked { result, .. } | Step::Done(result)) => return self.end(*result),
            Err(fault) if self.is_primed && is_passing(&fault) => return ControlFlow::Break(()),
            Err(fault) => return self.end(self.call.address.lost(&fault)),
        }
        ControlFlow::Continue(())
    }

    fn end(&mut self, result: CallToolResult) -> ControlFlow<()> {
        self.withdraw_unless_among(&[]);
        self.frames.data(&response(self.cursor.request.clone(), result));
        ControlFlow::Break(())
    }

    fn report(&mut self, message: Option<String>) {
        if let Some(progress) = &mut self.cursor.progress {
            let notification = ProgressNotification::new(progress.next(message));
            self.send(&ServerJsonRpcMessage::notification(notification.into()));
        }
    }

    /// Asks for one form at a time.
    fn ask(&mut self, forms: Vec<Form>) {
        self.withdraw_unless_among(&forms);
        if let Some(form) = forms.into_iter().next().filter(|_| self.cursor.open.is_none()) {
            self.cursor.asked = self.cursor.asked.saturating_add(1);
            let open = Elicitation { run: self.cursor.run.clone(), key: form.key(), number: self.cursor.asked };
            let id = self.cursor.open.insert(open).id();
            self.send(&ServerJsonRpcMessage::request(form.into_request(None).into(), id));
        }
    }

    /// Lets the client close a form that is settled. If its own answer has settled it, it ignores this.
    fn withdraw_unless_among(&mut self, pending: &[Form]) {
        if let Some(open) = self.cursor.open.take_if(|open| pending.iter().all(|form| form.key() != open.key)) {
            let notification = CancelledNotification::new(CancelledNotificationParam::new(Some(open.id()), None));
            self.send(&ServerJsonRpcMessage::notification(notification.into()));
        }
    }

    fn send(&mut self, message: &ServerJsonRpcMessage) {
        self.frames.id(http::cursor(&self.cursor));
        self.frames.data(message);
    }
}

/// Whether the client should come back, perhaps to another replica.
fn is_passing(fault: &Fault) -> bool {
    matches!(fault, Fault::Engine(error) if error.is_outage() || matches!(error, Error::Draining))
}

fn response(request: RequestId, result: CallToolResult) -> ServerJsonRpcMessage {
    let mut result = ServerResult::CallToolResult(result);
    result.strip_result_type_for_legacy_peer();
    ServerJsonRpcMessage::response(result, request)
}
