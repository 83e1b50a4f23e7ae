//! A tool call's result. Some hosts show their model only its text and others only its structured content, so each of
//! the two says everything.

use everthread_core::{
    id::{RunId, ThreadId},
    message::{Finish, Media, Message, Part, Source},
    run::Outcome,
    user::User,
};
use everthread_engine::PendingInterrupt;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{http::Fault, wire::chat};

/// Where a call's run is found.
pub(super) struct Address {
    pub(super) thread: ThreadId,
    pub(super) run: RunId,
}

/// An agent's latest answer, or what a workflow has returned.
pub(super) struct Said {
    text: String,
    output: Value,
    media: Vec<ContentBlock>,
    finish: Option<Finish>,
}

#[derive(Serialize)]
struct Structured<'a> {
    thread_id: &'a ThreadId,
    run_id: &'a RunId,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Completed,
    Waiting,
    Failed,
    Cancelled,
    /// The call has lost sight of its run, which may be going on.
    Unknown,
}

/// The schema of the structured content. It leaves `output` open even for an agent that has a schema: the server has
/// checked that already, and a client that cannot compile it would lose all the tools.
pub(super) fn schema() -> Value {
    let statuses = [Status::Completed, Status::Waiting, Status::Failed, Status::Cancelled, Status::Unknown];
    let properties = json!({
        "thread_id": { "type": "string", "description": "Pass it to a later call to continue this conversation" },
        "run_id": { "type": "string" },
        "status": { "type": "string", "enum": statuses },
        "output": { "description": "The answer: text, or a JSON value" },
        "detail": { "type": "string", "description": "Why there is no answer, or only part of one" },
    });
    json!({ "type": "object", "properties": properties, "required": ["thread_id", "run_id", "status"] })
}

/// For a call that has no run. It is a result and not a protocol error, so that the calling model gets to read it.
pub(super) fn refused(fault: &Fault) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(in_words(fault))])
}

fn in_words(fault: &Fault) -> String {
    let (_, code, message) = fault.told_as_text();
    format!("{message} ({code})")
}

impl Said {
    /// `None` if the message holds nothing for the user, such as one that only makes calls.
    pub(super) fn in_message(message: &Message) -> Option<Self> {
        let text = message.attachments.iter().fold(message.text().into_owned(), |text, file| text + &file.mention());
        let media =
            message.parts.iter().filter_map(|part| if let Part::Media(it) = part { Some(block(it)) } else { None });
        let (media, finish) = (Vec::from_iter(media), message.reply.as_ref().map(|reply| reply.finish));
        let is_cut = matches!(finish, Some(Finish::Length | Finish::Filtered));
        let says_something = !text.is_empty() || !media.is_empty() || is_cut;
        (says_something && !message.is_fragment()).then(|| Self { text, output: message.output(), media, finish })
    }

    /// A model's reply takes the place of its earlier steps, but a handler's messages are one answer.
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        if self.finish.is_some() || later.finish.is_some() {
            return later;
        }
        self.text = format!("{}\n\n{}", self.text, later.text);
        self.media.extend(later.media);
        Self { output: self.text.clone().into(), ..self }
    }

    pub(super) fn by_workflow(output: &Value) -> Self {
        Self { text: chat::output_text(output).into_owned(), output: output.clone(), media: Vec::new(), finish: None }
    }

    fn shortfall(&self) -> Option<&'static str> {
        match self.finish? {
            Finish::Length => Some("The answer was cut short by the model's output limit."),
            Finish::Filtered => Some("The answer was cut short by the provider's content filter."),
            Finish::Complete | Finish::Cancelled | Finish::Failed => None,
        }
    }
}

fn block(Media { mime_type, name, source }: &Media) -> ContentBlock {
    match source {
        Source::Base64(data) if mime_type.starts_with("image/") => ContentBlock::image(data, mime_type),
        Source::Base64(data) if mime_type.starts_with("audio/") => ContentBlock::audio(data, mime_type),
        _ => ContentBlock::text(format!("[The thread holds {} ({mime_type})]", name.as_deref().unwrap_or("a file"))),
    }
}

impl Address {
    pub(super) fn ended(&self, outcome: &Outcome, said: Option<Said>, is_handed_over: bool) -> CallToolResult {
        match (outcome.error(), said) {
            (Some(error), _) => self.result(Status::Failed, None, Some(&error)),
            _ if *outcome == Outcome::Cancelled => self.result(Status::Cancelled, None, Some("The run was cancelled.")),
            (None, Some(said)) => {
                let shortfall = said.shortfall();
                self.result(Status::Completed, Some(said), shortfall)
            }
            (None, None) if is_handed_over => self.result(
                Status::Completed,
                None,
                Some("The thread is handed over to a person, who will answer there."),
            ),
            (None, None) => self.result(Status::Completed, None, Some("The run has ended without an answer.")),
        }
    }

    /// For a run that is parked on what this client cannot answer.
    pub(super) fn waiting(&self, pending: &[PendingInterrupt], caller: &User) -> CallToolResult {
        let takes_message = pending.iter().any(|PendingInterrupt { interrupt, thread, .. }| {
            interrupt.topic.question().is_some() && interrupt.may_be_answered_by(caller, &thread.owner)
        });
        let advice = match takes_message {
            true => "To answer the question, call this tool again with the thread_id, and the answer as the message.",
            false => {
                "It must be answered elsewhere, such as in the console. Then call this tool again with the thread_id \
                 and an empty message, to get the result."
            }
        };
        let asks = pending.iter().map(|it| chat::ask_in_words(&it.interrupt, &it.args));
        let lines = ["The run is waiting for an answer.".into()].into_iter().chain(asks).chain([advice.into()]);
        self.result(Status::Waiting, None, Some(&Vec::from_iter(lines).join("\n\n")))
    }

    /// For a call that cannot go on following its run.
    pub(super) fn lost(&self, fault: &Fault) -> CallToolResult {
        self.result(Status::Unknown, None, Some(&in_words(fault)))
    }

    fn result(&self, status: Status, said: Option<Said>, detail: Option<&str>) -> CallToolResult {
        let (mut content, mut output) = (Vec::new(), None);
        if let Some(said) = said {
            content.push(ContentBlock::text(said.text));
            content.extend(said.media);
            output = Some(said.output);
        }
        content.extend(detail.map(ContentBlock::text));
        content.push(ContentBlock::text(format!("thread_id: {}", self.thread)));
        let mut result = match status {
            Status::Completed | Status::Waiting => CallToolResult::success(content),
            Status::Failed | Status::Cancelled | Status::Unknown => CallToolResult::error(content),
        };
        let structured = Structured { thread_id: &self.thread, run_id: &self.run, status, output, detail };
        result.structured_content = Some(json!(structured));
        result
    }
}
