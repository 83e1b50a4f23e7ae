//! Runs for a client that takes part in them: it lends tools and context, and the run lasts only while it listens.

use std::sync::Arc;

use everthread_core::{
    event::Event,
    history::{Entry, History},
    id::{RouteKey, Seq, ThreadId},
    interrupt::Answer,
    run::Trigger,
    thread::{ClientResult, ClientSide, Segment, Sent},
};

use super::{Engine, admit::RunRequest, answer::Resumed};
use crate::{
    access::Caller,
    catalog::Agent,
    error::{Error, Result},
    live::Interest,
    thread::{CancelOnDrop, ThreadTx, Viewer, retry_on_conflict},
};

/// What such a client says. It may repeat what it has said before.
pub struct Exchange {
    /// Has one message at most. With none, it only goes on with a parked turn.
    pub request: RunRequest,
    pub client: ClientSide,
    pub answers: Vec<Answer>,
    pub results: Vec<ClientResult>,
}

impl Engine {
    /// The route's agent, for a caller who passes its gate.
    pub async fn agent_for(&self, caller: &Caller, route: &RouteKey) -> Result<Arc<Agent>> {
        let agent = self.catalog().root(route)?.clone();
        self.catalog().check_route_access(caller, route).await.map(|_| agent)
    }

    /// Starts or resumes a run, which is cancelled if its viewer is dropped before the end. `None` if the client
    /// has said nothing new, or is an approver who may not see what follows.
    pub async fn exchange(&self, caller: &Caller, id: &ThreadId, exchange: &Exchange) -> Result<Option<Resumed>> {
        let Exchange { request, client, answers, results } = exchange;
        if !id.is_acceptable() {
            return Err(Error::BadThreadId);
        }
        // Whoever answers interrupts passes the gate on the terms of those interrupts.
        let context = if answers.is_empty() {
            Some(self.catalog().check_route_access(caller, &request.route).await?)
        } else {
            None
        };
        retry_on_conflict(|| async {
            let (lock, allowed) = self.lock_for(caller, id).await?;
            let mut tx = lock.begin_or_create(caller);
            let route = tx.thread.route.clone();
            let results: Vec<_> = results.iter().filter(|it| tx.thread.awaits_client_for(&it.call)).collect();
            let (segment, before) = match (&context, request.messages.first()) {
                (None, _) if tx.base.is_none() => return Err(Error::NothingPending),
                (None, message) => {
                    let (segment, seen) = self.answer_in(&mut tx, caller, allowed, answers).await?;
                    refuse_other_route(route, request)?;
                    let Some(before) = seen else { return tx.commit().await.map(|()| None) };
                    tx.take_results(&results, &before)?;
                    if let Some(message) = message
                        && let Sent::Anew(message) = Sent::of(message, &before)
                    {
                        tx.deliver(message).await?;
                    }
                    (segment, tx.projected(&before))
                }
                (Some(_), _) if !allowed => return Err(Error::AccessDenied),
                (Some(context), Some(message)) => {
                    let history = tx.history_at_rest().await?;
                    let messages = match Sent::of(message, &history) {
                        Sent::Answered(entries) => return Ok(Some(tx.replay(entries, &history, request))),
                        Sent::Overtaken => return Ok(None),
                        Sent::Unanswered => Vec::new(),
                        Sent::Anew(message) => vec![message],
                    };
                    tx.take_results(&results, &history)?;
                    tx.note_caller(caller, context);
                    let request = RunRequest { messages, ..request.clone() };
                    (self.admit(&mut tx, &request, Trigger::Input).await?, History::default())
                }
                (Some(_), None) => {
                    let history = tx.history_at_rest().await?;
                    if results.is_empty() {
                        return Ok(None);
                    }
                    refuse_other_route(route, request)?;
                    tx.take_results(&results, &history)?;
                    (tx.resume(Vec::new()).await?, tx.projected(&history))
                }
            };
            // An approver's page is not the owner's.
            if context.is_some() || caller.id == tx.thread.owner.id {
                tx.set_client(client);
            }
            tx.cancel_on_handover();
            let cancel_guard = CancelOnDrop::new(&tx, &segment.id);
            // The client knows what this transaction stores, since it is the one who said it.
            let unseen = Segment { anchor: tx.thread.last_seq, ..segment.clone() };
            let viewer = tx.watch(&unseen, Interest::OwnRun).without_history().on(cancel_guard);
            tx.commit().await?;
            Ok(Some(Resumed { viewer, route: segment.route, before }))
        })
        .await
    }
}

impl ThreadTx {
    async fn history_at_rest(&mut self) -> Result<History> {
        self.refuse_if_closed()?;
        match self.thread.segment() {
            Some(_) => Err(Error::RunInFlight),
            None if !self.thread.interrupts.is_empty() => Err(Error::ResumeRequired),
            None => self.history().await,
        }
    }

    fn take_results(&mut self, results: &[&ClientResult], history: &History) -> Result<()> {
        if results.iter().any(|result| result.is_too_large()) {
            return Err(Error::ResultTooLarge);
        }
        self.take_client_results(results, history);
        Ok(())
    }

    /// Shows a turn again. `entries` end with its run's end.
    fn replay(&self, entries: &[Arc<Entry>], history: &History, request: &RunRequest) -> Resumed {
        let end =
            entries.last().and_then(|last| last.segment_end()).map(|end| Event::Settled(end.clone(), history.clone()));
        let events = entries.iter().flat_map(Event::replay).chain(end);
        let viewer = Viewer::join(self, &mut self.active().live.lock(), Interest::OwnRun, Seq::default(), events);
        Resumed { viewer: viewer.without_history(), route: request.route.clone(), before: History::default() }
    }
}

fn refuse_other_route(parked: Option<RouteKey>, request: &RunRequest) -> Result<()> {
    if parked.as_ref() == Some(&request.route) { Ok(()) } else { Err(Error::ParkedElsewhere) }
}
