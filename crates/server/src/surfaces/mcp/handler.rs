//! The requests that rmcp serves: all of the newer generation's, and the older one's apart from its tool calls.

use std::{sync::Arc, time::Duration};

use axum::{body::Body, extract::Request, http::request::Parts, response::Response};
use bytes::Bytes;
use everthread_core::json::Object;
use everthread_engine::{Agent, Caller, Engine, Error};
use everthread_telemetry::Origin;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use rmcp::{
    RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, ContentBlock, ErrorData,
        Implementation, InputRequest, InputRequiredResult, InputResponses, ListPromptsResult, ListResourcesResult,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::Value;
use tokio::time::timeout;

use super::{
    arguments,
    call::{Call, Step},
    form::Form,
    progress::Progress,
    result,
    session::fills_in_forms,
    tools,
};
use crate::{
    http::{
        Fault,
        sse::{self, Frames},
    },
    transfer::Upload,
    wire::typed,
};

const TOO_LATE: &str = "An answer was not used, because what it answers was no longer pending.";

/// Serves one request.
struct Handler {
    engine: Engine,
    caller: Caller,
    /// rmcp runs the handler in a task of its own, whose logs should still name the request.
    origin: Arc<Origin>,
    /// Keeps the request's body counted until what it says is stored.
    upload: Mutex<Option<Upload>>,
}

/// What became of the answers with which a call came again.
enum Taken {
    All,
    Late,
    Unfit(String),
}

/// Hands a request to rmcp, whose own limits and checks of the host are off, since ours have been applied.
pub(super) async fn serve(engine: Engine, caller: Caller, head: Parts, body: Value, upload: Upload) -> Response {
    let heartbeat = engine.catalog().config().server.heartbeat;
    let is_call = body["method"] == "tools/call";
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(!is_call)
        .with_sse_keep_alive(Some(heartbeat))
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let handler = Arc::new(Handler { engine, caller, origin: Origin::current(), upload: Mutex::new(Some(upload)) });
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
    let request = Request::from_parts(head, Body::from(body.to_string()));
    drop(body);
    let mut answer = async move { service.handle(request).await.map(Body::new) }.boxed();
    if !is_call {
        return answer.await;
    }
    timeout(heartbeat, &mut answer).await.unwrap_or_else(|_| ping_until(answer, heartbeat))
}

/// rmcp sends nothing, not even the head, before a call's first message, and a proxy would cut so quiet a request.
fn ping_until(answer: BoxFuture<'static, Response>, heartbeat: Duration) -> Response {
    let ping = || {
        let mut frames = Frames::default();
        frames.ping();
        Body::from(Bytes::from(frames))
    };
    let later = stream::unfold(Some(answer), move |answer| async move {
        let mut answer = answer?;
        Some(match timeout(heartbeat, &mut answer).await {
            Ok(response) => (response.into_body(), None),
            Err(_) => (ping(), Some(answer)),
        })
    });
    sse::with_head(Body::from_stream(stream::iter([ping()]).chain(later).flat_map(Body::into_data_stream)))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("everthread", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list(&self.engine.catalog(), &self.caller)))
    }

    // MCP's conformance suite asks for the next four, although the capabilities offer none of them.

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::default())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::default())
    }

    async fn complete(
        &self,
        _: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        Ok(CompleteResult::default())
    }

    #[expect(deprecated, reason = "the older generation has it")]
    async fn set_level(
        &self,
        _: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let agent = tools::find(&self.engine.catalog(), &self.caller, &request.name)?;
        let calling = async {
            let opened = Box::pin(self.open(&agent, request)).await;
            self.upload.lock().take();
            match opened {
                Ok((call, taken)) => attend(call, taken, &context).await,
                Err(fault) => result::refused(&fault).into(),
            }
        };
        Ok(self.origin.clone().scope(calling).await)
    }
}

impl Handler {
    /// A call that comes again with answers repeats its arguments, which are then left unread. Its state is only the
    /// run's id, and needs no seal, since the engine checks who may see and answer that run.
    async fn open(&self, agent: &Agent, request: CallToolRequestParams) -> Result<(Call, Taken), Fault> {
        let (engine, caller) = (&self.engine, self.caller.clone());
        let responses = request.input_responses.unwrap_or_default();
        match request.request_state {
            Some(run) => {
                let call = Call::rejoin(engine, caller, &run.into()).await?.of_route(&agent.definition.route)?;
                let taken = take_answers(&call, responses).await?;
                Ok((call, taken))
            }
            None if !responses.is_empty() => {
                Err(Fault::invalid("`inputResponses` must come with their `requestState`"))
            }
            None => {
                let given = request.arguments.unwrap_or_default();
                Ok((arguments::submit(engine, caller, agent, given, Object::new()).await?, Taken::All))
            }
        }
    }
}

async fn take_answers(call: &Call, mut responses: InputResponses) -> Result<Taken, Fault> {
    let mut answers = Vec::new();
    for form in call.forms().await? {
        if let Some(filled) = responses.remove(&form.key()) {
            answers.extend(form.answers(typed(filled)?));
        }
    }
    let submitted = if answers.is_empty() { Ok(()) } else { call.answer(answers).await };
    match submitted {
        Ok(()) if responses.is_empty() => Ok(Taken::All),
        Ok(()) | Err(Error::NothingPending | Error::ResumeInProgress | Error::RunInFlight) => Ok(Taken::Late),
        // Consent was given to only some of the requests, so all are made again.
        Err(Error::WrongInterrupts(_)) => Ok(Taken::All),
        Err(Error::BadArguments(complaint)) => Ok(Taken::Unfit(complaint)),
        Err(error) => Err(error.into()),
    }
}

/// Follows the call up to its result, or to what it must ask. Closing the request cancels the run.
async fn attend(mut call: Call, taken: Taken, context: &RequestContext<RoleServer>) -> CallToolResponse {
    let mut progress = context.meta.get_progress_token().map(Progress::new);
    let can_ask = context.meta.client_capabilities().is_some_and(|capabilities| fills_in_forms(&capabilities));
    let mut result = loop {
        let message = match context.ct.run_until_cancelled(call.next()).await {
            Some(Ok(Step::Progress(message))) => Some(message),
            Some(Ok(Step::Quiet)) => None,
            Some(Ok(Step::Running(_))) => continue,
            Some(Ok(Step::Parked { forms, .. })) if can_ask && !forms.is_empty() => return ask(&call, forms, &taken),
            Some(Ok(Step::Parked { result, .. } | Step::Done(result))) => break *result,
            Some(Err(fault)) => break call.address.lost(&fault),
            None => {
                if let Err(error) = Box::pin(call.cancel()).await {
                    tracing::warn!(%error, "cannot cancel the run of a tool call that was closed");
                }
                break result::refused(&Fault::invalid("The request was closed"));
            }
        };
        if let Some(progress) = &mut progress {
            // If the client has gone, the next round finds that out.
            context.ct.run_until_cancelled(context.peer.notify_progress(progress.next(message))).await;
        }
    };
    if matches!(taken, Taken::Late) {
        result.content.push(ContentBlock::text(TOO_LATE));
    }
    result.into()
}

fn ask(call: &Call, forms: Vec<Form>, taken: &Taken) -> CallToolResponse {
    let complaint = if let Taken::Unfit(complaint) = taken { Some(complaint.as_str()) } else { None };
    let requests = forms.into_iter().map(|form| (form.key(), InputRequest::Elicitation(form.into_request(complaint))));
    let state = call.address.run.to_string();
    CallToolResponse::InputRequired(InputRequiredResult::new(Some(requests.collect()), Some(state)))
}
