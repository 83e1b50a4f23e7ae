//! Translates a run's activities into updates of its task.

use everthread_core::{
    activity::{Activity, Ending, MessageRef, MessageSource, RunEnd},
    event::Detached,
    id::{MessageId, RunId, ThreadId},
    json::Object,
    message::{self, Attachment, Channel, Finish, Notice},
    run::Outcome,
    time::Micros,
};
use serde_json::Value;

use super::{
    address::Address,
    answers, content,
    objects::{Chunk, CutShort, Message, Part, Role, Task, TaskState, TaskStatus, Update},
};
use crate::wire::chat;

/// The id of the artifact that holds what a workflow has returned.
const OUTPUT: &str = "output";
const AWAITS_CLIENT: &str = "This task waits for tools that another client has lent it.";

/// How far a task has come.
pub(super) struct Progress {
    pub(super) task: RunId,
    pub(super) context: ThreadId,
    address: Address,
    state: TaskState,
    since: Micros,
    /// The latest answer if it has text, which a correction takes back.
    answer: Option<MessageId>,
}

impl Progress {
    /// A task that has just been submitted.
    pub(super) fn new(task: RunId, context: ThreadId, since: Micros, address: Address) -> Self {
        Self { task, context, address, state: TaskState::Submitted, since, answer: None }
    }

    /// The task in its present state, with nothing in it.
    pub(super) fn bare_task(&self) -> Task {
        let status = TaskStatus { state: self.state, message: None, timestamp: self.since };
        let (id, context_id) = (self.task.clone(), self.context.clone());
        Task { id, context_id, status, artifacts: Vec::new(), history: Vec::new() }
    }

    /// Fails if the activities end although the task goes on.
    pub(super) fn follow(&mut self, activity: Activity<'_>, out: &mut impl FnMut(Update<'_>)) -> Result<(), Detached> {
        if let Some(at) = (self.state == TaskState::Submitted).then(|| start_of_work(activity)).flatten() {
            out(Update::Status(self.enter(TaskState::Working, at, Vec::new())));
        }
        match activity {
            Activity::MessageStarted(message) if chat::is_answer(message) => self.answer = None,
            Activity::PartDelta { message, channel: Channel::Text, offset, text } if chat::is_answer(message) => {
                out(Update::Artifact(Chunk::new(message.id.as_str(), Part::text(text), offset > 0)));
            }
            Activity::PartEnded { message, channel: Channel::Text } if chat::is_answer(message) => {
                self.answer = Some(message.id.clone());
                out(Update::Artifact(end_of_text(message)));
            }
            Activity::MessageEnded(message @ MessageRef { source: MessageSource::Stored(_, stored), .. })
                if message.lane.is_root() =>
            {
                self.take_stored(stored, chat::is_answer(message), out);
            }
            Activity::RunEnded(end) => return self.end(&end, out),
            _ => {}
        }
        Ok(())
    }

    /// Gives the task a new status. `parts` are what the agent says with it.
    pub(super) fn enter(&mut self, state: TaskState, at: Micros, parts: Vec<Part<'static>>) -> TaskStatus {
        (self.state, self.since) = (state, at);
        let id = || format!("{}:{}", self.task, at.0).into();
        let message = (!parts.is_empty()).then(|| self.message(id(), Role::Agent, parts, Object::new()));
        TaskStatus { state, message, timestamp: at }
    }

    fn take_stored(&mut self, stored: &message::Message, is_answer: bool, out: &mut impl FnMut(Update<'_>)) {
        if is_answer {
            for (index, part) in self.files_of(stored).enumerate() {
                out(Update::Artifact(Chunk::whole(format!("{}:{index}", stored.id), part)));
            }
        } else if let Some(Notice::Correction(_)) = stored.notice {
            self.answer.take().iter().for_each(|wrong| out(Update::Artifact(Chunk::withdrawal(wrong))));
        } else if stored.role == message::Role::User && !stored.silent {
            let text = Some(stored.text().into_owned()).filter(|text| !text.is_empty()).map(Part::text);
            let parts = text.into_iter().chain(self.files_of(stored)).collect();
            out(Update::History(self.message(stored.id.clone(), Role::User, parts, stored.metadata.clone())));
        }
    }

    fn end(&mut self, end: &RunEnd<'_>, out: &mut impl FnMut(Update<'_>)) -> Result<(), Detached> {
        let (outcome, output, at) = match end.ending {
            Ending::Settled { outcome, output, history } => {
                (outcome, output, history.entries().last().map_or(self.since, |last| last.at))
            }
            Ending::Detached(Detached::Withdrawn) => (&Outcome::Cancelled, None, Micros::now()),
            Ending::Detached(why) => return Err(why),
        };
        if let Some(output) = output {
            let part = if let Value::String(text) = output { Part::text(text) } else { Part::data(output.clone()) };
            out(Update::Artifact(Chunk::whole(OUTPUT, part)));
        }
        let (state, parts) = match (outcome, outcome.error()) {
            (_, Some(error)) => (TaskState::Failed, vec![Part::text(error)]),
            (Outcome::Cancelled, _) => (TaskState::Canceled, Vec::new()),
            (Outcome::Parked(_), _) => (TaskState::InputRequired, answers::ask(&self.context, end)),
            _ if !end.unanswered.is_empty() => (TaskState::InputRequired, vec![Part::text(AWAITS_CLIENT)]),
            _ => (TaskState::Completed, Vec::new()),
        };
        out(Update::Status(self.enter(state, at, parts)));
        Ok(())
    }

    fn files_of(&self, stored: &message::Message) -> impl Iterator<Item = Part<'static>> {
        let linked = |Attachment { path, name, mime_type, .. }: &Attachment| Part {
            url: Some(self.address.of_file(&self.context, path)),
            filename: Some(name.clone()),
            media_type: Some(mime_type.clone()),
            ..Part::default()
        };
        stored.media().map(content::file_part).chain(stored.attachments.iter().map(linked))
    }

    fn message(&self, message_id: MessageId, role: Role, parts: Vec<Part<'static>>, metadata: Object) -> Message {
        Message { message_id, context_id: self.context.clone(), task_id: self.task.clone(), role, parts, metadata }
    }
}

/// The start of a run that is queued is told at once and without an entry, so only its first step shows that it works.
fn start_of_work(activity: Activity<'_>) -> Option<Micros> {
    match activity {
        Activity::RunStarted(start) => start.map(|start| start.at),
        Activity::MessageStarted(_) | Activity::CallStarted(_) => Some(Micros::now()),
        _ => None,
    }
}

/// A reply that was lost or broke off is no part of the answer, and a checked value takes the place of its text.
fn end_of_text(MessageRef { id, source, .. }: MessageRef<'_>) -> Chunk<'_> {
    let MessageSource::Stored(_, stored) = source else { return Chunk::withdrawal(id) };
    match (&stored.output, stored.reply.as_ref().map(|reply| reply.finish)) {
        (Some(value), _) => Chunk::whole(id.as_str(), Part::data(Value::clone(value))),
        (_, Some(Finish::Failed)) => Chunk::withdrawal(id),
        (_, Some(Finish::Length)) => Chunk::last(id, Some(CutShort::Length)),
        (_, Some(Finish::Filtered)) => Chunk::last(id, Some(CutShort::ContentFilter)),
        (_, Some(Finish::Complete | Finish::Cancelled) | None) => Chunk::last(id, None),
    }
}
