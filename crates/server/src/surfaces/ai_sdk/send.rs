//! A chat's POST: a new message, an edit, a regeneration, or what an assistant message was waiting for.

use std::sync::Arc;

use axum::{extract::State, http::HeaderMap, response::Response};
use everthread_core::{
    id::MessageId,
    interrupt::Answer,
    message::{Message, Role},
};
use everthread_engine::{
    Accepted, Dedupe, Engine, Error, ForActivity, IfBusy, Input, Keep, Span, Submission, Supersedes, ThreadHandle,
};

use super::{
    Result, conflict, if_begun,
    known::Known,
    reader::Reader,
    redo::Comparison,
    request::{ChatRequest, Trigger},
    stream::Streams,
    transcript::{self, UiMessage},
    translator::Translator,
    turns::{opens_with, split_answer_id},
    workflow,
};
use crate::{
    auth::Caller,
    http::{Addressed, Fault},
    transfer::Upload,
    wire::chat,
};

const NOTHING_NEW: &str =
    "`messages` must end with a user's message, or with an assistant message that waits for a call";

const TAKEN_BACK: &str = "The chat has gone on elsewhere, and no longer waits for this message. Reload it";

/// Send a chat's messages, and stream the assistant's. The run goes on if the client disconnects.
#[utoipa::path(post, path = "/ai-sdk/{agent_id}", operation_id = "sendAiSdkMessages",
    params(("agent_id" = String, Path)), request_body = ChatRequest,
    responses((status = OK, description = "A UI message stream", content_type = "text/event-stream")))]
pub(super) async fn send(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(agent_id): Addressed<String>,
    headers: HeaderMap,
    mut upload: Upload,
) -> Result<Response> {
    let (limits, body) = (upload.limits(), upload.json_with_messages().await?.unwrap_or_default());
    caller.note_body(&body);
    let mut request = ChatRequest::read(body)?;
    let reader = Reader::new(&engine, &caller, &agent_id, request.id.clone(), &headers)?;
    let submission = request.submission(&reader.agent, &limits)?;
    caller.note_params(&submission.input.params);

    let streams = Streams { engine: &engine, caller: &caller, reader };
    let post = Post { streams, request: &request };
    match (request.continued(), request.messages.last().map(|last| last.role)) {
        (Some(message), _) => post.go_on(message, submission).await,
        (None, Some(Role::User)) => {
            post.say(transcript::conversation(&request.messages, limits.message_body)?, submission).await
        }
        (None, None) if request.trigger == Trigger::RegenerateMessage => post.say(Vec::new(), submission).await,
        _ => Err(Fault::invalid(NOTHING_NEW)),
    }
}

struct Post<'a> {
    streams: Streams<'a>,
    request: &'a ChatRequest,
}

impl Post<'_> {
    /// Has the last of `said` answered, in a new assistant message.
    async fn say(&self, said: Vec<Arc<Message>>, mut submission: Submission) -> Result<Response> {
        let route = &self.streams.reader.agent.definition.route;
        let code_asks = route.is_code();
        let thread = if code_asks || self.request.may_rewind() { self.find_chat().await? } else { None };
        if let Some(thread) = thread.as_ref().filter(|_| self.request.may_rewind()) {
            let (head, history) = (thread.head(), thread.history().await?);
            if let Some((redo, messages)) = Comparison::new(self.request, &said, head, &history).rewind()? {
                let opening = messages.last().map(|last| last.id.clone());
                (submission.input.redo, submission.input.messages) = (Some(redo), messages);
                submission.input.follows = head.run.as_ref().map(|run| run.id.clone());
                let accepted = self.submit(Submission { if_busy: IfBusy::Interrupt, ..submission }).await?;
                return self.answer(accepted, opening);
            }
        }

        let last = said.last().ok_or(Error::MessageNotFound)?.clone();
        if route.is_function() {
            chat::refuse_files_for_workflow(std::slice::from_ref(&last))?;
        }
        if let Some(answer) = self.as_answer(&last, thread.filter(|_| code_asks)).await? {
            let opening = answer.interrupt.as_str().into();
            submission.input = Input { answers: Some(vec![answer]), ..Input::default() };
            return self.answer(self.submit(submission).await?, Some(opening));
        }
        if route.is_function() {
            // The earlier messages have been inputs or answers, of which a run may have left no trace in the transcript.
            submission.input.messages = vec![last.clone()];
            submission.input.value = Some(chat::workflow_input(&submission.input.messages));
        } else {
            submission.input.messages = said;
            chat::drop_history_for_code(&mut submission.input.messages, &self.streams.reader.agent);
        }
        let last_answer = self.request.messages.iter().rfind(|said| said.role == Role::Assistant);
        submission.input.results = last_answer.into_iter().flat_map(UiMessage::results).collect();
        // A stop looks like a closed tab, so a new message must end the run in flight.
        let (if_busy, supersedes) = (IfBusy::Interrupt, Supersedes::OwnersInterrupts);
        match self.submit(Submission { if_busy, supersedes, dedupe: Dedupe::MessageIds, ..submission }).await? {
            accepted if accepted.run.is_some() => self.answer(accepted, Some(last.id.clone())),
            _ => self.answer_again(&last.id).await,
        }
    }

    /// A message that has begun a run is no answer when it is sent again.
    async fn as_answer(&self, message: &Message, thread: Option<ThreadHandle<ForActivity>>) -> Result<Option<Answer>> {
        match thread {
            Some(thread) if !thread.recent_history().await?.holds(message) => {
                workflow::as_answer(message, &self.request.messages, thread.head(), self.streams.caller)
            }
            _ => Ok(None),
        }
    }

    /// Streams what follows `opening`, or all of the run.
    fn answer(&self, accepted: Accepted, opening: Option<MessageId>) -> Result<Response> {
        let (stream, segment) = accepted.stream.zip(accepted.segment).ok_or(Error::AccessDenied)?;
        let translator = Translator::new(self.streams.reader.clone(), accepted.run).after(opening);
        Ok(self.streams.live(stream.play(&Span::Segment(segment), Keep::Nothing), translator))
    }

    /// A message that was sent before gets the answer that it has.
    async fn answer_again(&self, id: &MessageId) -> Result<Response> {
        let thread = self.find_chat().await?.ok_or(Error::ThreadNotFound)?;
        let (head, history) = (thread.head(), thread.recent_history().await?);
        let turn =
            history.turns().into_iter().rfind(|turn| opens_with(turn, id)).ok_or_else(|| conflict(TAKEN_BACK))?;
        match head.segment().filter(|_| turn.is_latest) {
            Some(segment) => self.streams.resumed(segment.id.run()).await,
            None => Ok(self.streams.stored(&turn, &history, head)),
        }
    }

    /// Passes on the approvals and results in `message` that the thread waits for, and streams what the message lacks.
    /// That may be all there is to do, if others have answered meanwhile.
    async fn go_on(&self, message: &UiMessage, mut submission: Submission) -> Result<Response> {
        let (known, last_call) = Known::of(message);
        let last_call = last_call.filter(|_| known.is_unfinished()).ok_or_else(|| Fault::invalid(NOTHING_NEW))?;
        let (Streams { engine, caller, .. }, chat) = (&self.streams, &self.request.id);
        let thread = engine.thread_for_read(caller, chat).await?;
        let is_pending = |answer: &Answer| thread.head().interrupts.iter().any(|it| it.id == answer.interrupt);
        let answers = Vec::from_iter(message.answers().filter(is_pending));
        let results = Vec::from_iter(message.results().filter(|it| thread.head().awaits_client_for(&it.call)));

        let mut begun = None;
        if !answers.is_empty() || !results.is_empty() {
            (submission.input.answers, submission.input.results) = (Some(answers).filter(|it| !it.is_empty()), results);
            // With these options, results that have just come too late start nothing.
            let submission = Submission { if_busy: IfBusy::Join, dedupe: Dedupe::MessageIds, ..submission };
            let Accepted { run, stream, .. } = self.submit(submission).await?;
            begun = run.zip(stream);
        }
        let playback = match begun {
            Some((run, stream)) => stream.play(&Span::Run(run), Keep::Nothing),
            None => {
                let (run, _) = split_answer_id(message.id.as_str()).ok_or_else(|| conflict(TAKEN_BACK))?;
                match engine.follow_span(caller, &Span::Run(run), Keep::Nothing).await {
                    Ok(played) if played.thread.id == *chat => played.playback,
                    Ok(_) | Err(Error::RunNotFound) => return Err(conflict(TAKEN_BACK)),
                    Err(error) => return Err(error.into()),
                }
            }
        };
        let translator = Translator::continuing(self.streams.reader.clone(), &message.id, known, last_call);
        Ok(self.streams.live(playback, translator))
    }

    async fn find_chat(&self) -> Result<Option<ThreadHandle<ForActivity>>> {
        if_begun(self.streams.engine.thread_for_activity(self.streams.caller, &self.request.id).await)
    }

    async fn submit(&self, submission: Submission) -> Result<Accepted, Error> {
        self.streams.engine.submit(self.streams.caller, Some(&self.request.id), submission).await
    }
}
