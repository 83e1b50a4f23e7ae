//! Finds the app's events in a transaction, and adds their deliveries to it. So no way of ending a run, or of raising
//! or answering an interrupt, can forget its event.

use std::sync::Arc;

use everthread_core::{
    graph::Log,
    history::{Entry, History, OpenCall, Record},
    id::{EventId, RouteKey},
    interrupt::Interrupt,
    job::{AppEvent, Delivery, EventType, Job, Receiver, Task},
    json,
    message::Notice,
    run::RunStatus,
    thread::{RowChange, Thread},
    time::Micros,
};
use everthread_store::JobWrite;
use everthread_views::{AnsweredInterrupt, ListedFeedback, ListedInterrupt, RequestedHandover, RunView};
use serde_json::{Value, json};

use super::tx::ThreadTx;
use crate::error::Result;

/// An event is stored for each receiver, and again with each attempt.
const MAX_DATA_BYTES: usize = 256 << 10;
const MAX_SHARED_MESSAGES: usize = 200;

impl ThreadTx {
    pub(super) async fn announce_changes(&mut self) -> Result<()> {
        let catalog = self.replica().catalog();
        let heard = self.changes.iter().filter(|_| !self.thread.deleting && !self.is_fork()).filter_map(|change| {
            let (kind, route) = event_of(change, &self.thread)?;
            let receivers = catalog.receivers(kind, route);
            (!receivers.is_empty()).then(|| (change.clone(), kind, receivers))
        });
        let heard = Vec::from_iter(heard);
        if heard.is_empty() {
            return Ok(());
        }
        let before = self.salvaged_history().await?;
        let after = self.projected(&before);
        let said = shared_messages(&self.thread, &after, self.queued_messages().await?);
        for (change, kind, receivers) in heard {
            if let Some(mut data) = data_of(&change, &self.thread, &before, &after, &said) {
                if kind == EventType::RunCompleted && matches!(&change, RowChange::Run(run) if run.route.is_graph()) {
                    let whole = self.whole_history().await?;
                    data["output"] = Log::read(&self.projected(&whole))?.values()?.unwrap_or_default();
                }
                let jobs = deliveries(receivers, kind, data, &self.thread, self.now());
                self.extra_writes.jobs.extend(jobs);
            }
        }
        Ok(())
    }
}

/// What the approvers of the thread's interrupts may read: the turn so far, and what the owner has queued since.
pub(crate) fn shared_messages(thread: &Thread, history: &History, queued: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
    let is_owners = |entry: &Arc<Entry>| entry.message().is_some_and(|it| it.author.as_ref() == Some(&thread.owner.id));
    let said = history.said_in_turn().cloned().chain(queued.into_iter().filter(is_owners));
    said.take(MAX_SHARED_MESSAGES).collect()
}

/// The jobs that take one event to each of its receivers.
pub(super) fn deliveries(
    receivers: Vec<Receiver>,
    kind: EventType,
    data: Value,
    thread: &Thread,
    at: Micros,
) -> Vec<JobWrite> {
    let (owner, route, thread) = (thread.owner.clone(), thread.route.clone(), thread.id.clone());
    let event = AppEvent { id: EventId::generate(), kind, at, data: bounded(data), thread, owner, route };
    let job = |receiver| Job::new(Task::Delivery(Box::new(Delivery { event: event.clone(), receiver })), at);
    receivers.into_iter().map(job).map(JobWrite::Insert).collect()
}

/// The event that a change stands for, with the route whose hooks hear of it.
fn event_of<'a>(change: &'a RowChange, thread: &'a Thread) -> Option<(EventType, Option<&'a RouteKey>)> {
    match change {
        RowChange::Run(run) => match run.status {
            RunStatus::Completed => Some((EventType::RunCompleted, Some(&run.route))),
            RunStatus::Failed => Some((EventType::RunFailed, Some(&run.route))),
            RunStatus::Cancelled => Some((EventType::RunCancelled, Some(&run.route))),
            RunStatus::Queued | RunStatus::Running | RunStatus::Sleeping | RunStatus::Waiting => None,
        },
        RowChange::Feedback(..) => Some((EventType::FeedbackGiven, thread.route.as_ref())),
        RowChange::Append(entry) => match entry.record {
            Record::InterruptRaised(_) => Some((EventType::InterruptRaised, thread.route.as_ref())),
            Record::Decided(_) => Some((EventType::InterruptAnswered, thread.route.as_ref())),
            _ if entry.notice() == Some(&Notice::HandedOver) => {
                Some((EventType::HandoverRequested, thread.route.as_ref()))
            }
            _ => None,
        },
        _ => None,
    }
}

/// `before` and `after` are the run's history without the transaction and with it. `None` if there is nothing new.
fn data_of(
    change: &RowChange,
    thread: &Thread,
    before: &History,
    after: &History,
    said: &[Arc<Entry>],
) -> Option<Value> {
    match change {
        RowChange::Run(run) => {
            let answer = run.answer.filter(|_| run.status == RunStatus::Completed).and_then(|seq| after.get(seq));
            Some(json!(RunView::new(run, thread, Vec::new(), answer.and_then(|entry| entry.output()).as_ref())))
        }
        RowChange::Feedback(message, feedback) => Some(json!(ListedFeedback::new(thread, message, feedback))),
        RowChange::Append(entry) => match &entry.record {
            // Each park stores the interrupts that are still open once more.
            Record::InterruptRaised(interrupt) if !before.entries().iter().any(|entry| raises(entry, interrupt)) => {
                let args = OpenCall::args_for(interrupt, &after.open_calls());
                Some(json!(ListedInterrupt::in_inbox(thread, interrupt, &args, said)))
            }
            Record::Decided(decision) => Some(json!(AnsweredInterrupt::new(thread, decision))),
            Record::Message(_) => RequestedHandover::of(thread).map(|handover| json!(handover)),
            _ => None,
        },
        _ => None,
    }
}

fn raises(entry: &Entry, interrupt: &Interrupt) -> bool {
    matches!(&entry.record, Record::InterruptRaised(raised) if raised.id == interrupt.id)
}

/// Leaves out the fields that can be of any size, if they are too long, and says so.
fn bounded(mut data: Value) -> Value {
    if json::size_of(&data) > MAX_DATA_BYTES {
        for field in ["output", "args", "answer", "messages"] {
            if data.get_mut(field).map(Value::take).is_some() {
                data["truncated"] = true.into();
            }
        }
    }
    data
}
