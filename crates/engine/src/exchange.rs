//! Runs for a client that takes part in them: it lends tools and context, and the run lasts only while it listens.

use std::sync::Arc;

use everthread_core::{
    Answer, ClientResult, ClientSide, Entry, Event, History, RouteKey, Run, RunId, Sent, Seq, Thread, ThreadId, Trigger,
};

use crate::{
    Agent, Caller, Engine, Error, Interest, Result, Resumed, RunRequest, Viewer,
    edit::{Edit, uncontended},
};

/// What such a client says. It may repeat what it has said before.
pub struct Exchange {
    /// Has one message at most. With none, it only goes on with a parked turn.
    pub request: RunRequest,
    pub client: ClientSide,
    pub answers: Vec<Answer>,
    pub results: Vec<ClientResult>,
}

/// Cancels a run when dropped.
pub(crate) struct Leash(Option<(Engine, Thread, RunId)>);

impl Engine {
    /// The route's agent, for a caller who passes its gate.
    pub async fn agent_for(&self, caller: &Caller, route: &RouteKey) -> Result<Arc<Agent>> {
        let agent = self.catalog().root(route)?.clone();
        self.pass_gate(caller, route).await.map(|_| agent)
    }

    /// Starts or resumes a run, which is cancelled if its viewer is dropped before the end. `None` if the client
    /// has said nothing new, or is an approver who may not see what follows.
    pub async fn exchange(&self, caller: &Caller, id: &ThreadId, exchange: &Exchange) -> Result<Option<Resumed>> {
        let Exchange { request, client, answers, results } = exchange;
        if !id.is_acceptable() {
            return Err(Error::BadThreadId);
        }
        // Whoever answers prompts passes the gate on the terms of those prompts.
        let context = if answers.is_empty() { Some(self.pass_gate(caller, &request.route).await?) } else { None };
        uncontended(|| async {
            let (held, allowed) = self.hold_for(caller, id).await?;
            let mut edit = held.edit_or_create(caller);
            let route = edit.thread.route.clone();
            let results: Vec<_> = results.iter().filter(|it| edit.thread.awaits_client_for(&it.call)).collect();
            let (run, before) = match (&context, request.messages.first()) {
                (None, _) if edit.base.is_none() => return Err(Error::NothingPending),
                (None, message) => {
                    let (run, seen) = self.answer_in(&mut edit, caller, allowed, answers).await?;
                    refuse_other_route(route, request)?;
                    let Some(before) = seen else { return edit.commit().await.map(|()| None) };
                    edit.take_results(&results, &before)?;
                    if let Some(message) = message
                        && let Sent::Anew(message) = Sent::of(message, &before)
                    {
                        edit.deliver(message).await?;
                    }
                    (run, edit.projected(&before))
                }
                (Some(_), _) if !allowed => return Err(Error::AccessDenied),
                (Some(context), Some(message)) => {
                    let history = edit.history_at_rest().await?;
                    let messages = match Sent::of(message, &history) {
                        Sent::Answered(entries) => return Ok(Some(edit.replay(entries, &history, request))),
                        Sent::Overtaken => return Ok(None),
                        Sent::Unanswered => Vec::new(),
                        Sent::Anew(message) => vec![message],
                    };
                    edit.take_results(&results, &history)?;
                    edit.note_caller(caller, context);
                    let request = RunRequest { messages, ..request.clone() };
                    (self.admit(&mut edit, &request, Trigger::Input).await?, History::default())
                }
                (Some(_), None) => {
                    let history = edit.history_at_rest().await?;
                    if results.is_empty() {
                        return Ok(None);
                    }
                    refuse_other_route(route, request)?;
                    edit.take_results(&results, &history)?;
                    (self.resume(&mut edit, Vec::new()).await?, edit.projected(&history))
                }
            };
            // An approver's page is not the owner's.
            if context.is_some() || caller.id == edit.thread.owner.id {
                edit.set_client(client);
            }
            edit.leash_run();
            let leash = Leash(Some((self.clone(), edit.thread.clone(), run.id.clone())));
            // The client knows what this edit stores, since it is the one who said it.
            let unseen = Run { anchor: edit.thread.last_seq, ..run.clone() };
            let viewer = edit.watch(&unseen, Interest::OwnRun).without_history().on(leash);
            edit.commit().await?;
            Ok(Some(Resumed { viewer, route: run.route, before }))
        })
        .await
    }

    pub(crate) async fn expire_client_calls(&self, found: &Thread) -> Result<()> {
        let mut edit = self.edit(found).await?;
        if edit.thread.client_calls.as_ref().is_none_or(|awaited| awaited.expires_at > edit.now()) {
            return Ok(());
        }
        let history = edit.salvaged_history().await?;
        edit.give_up_on_client(&history);
        edit.take_up_inbox().await?;
        edit.commit().await
    }

    async fn stop_if_running(&self, thread: &Thread, run: &RunId) -> Result<()> {
        let mut edit = self.edit(thread).await?;
        if edit.thread.run().is_none_or(|found| found.id != *run) {
            return Ok(());
        }
        edit.cancel_run().await?;
        edit.commit().await
    }
}

impl Edit {
    async fn history_at_rest(&mut self) -> Result<History> {
        self.refuse_if_closed()?;
        match self.thread.run() {
            Some(_) => Err(Error::RunInFlight),
            None if !self.thread.prompts.is_empty() => Err(Error::ResumeRequired),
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
            entries.last().and_then(|last| last.run_end()).map(|end| Event::Settled(end.clone(), history.clone()));
        let events = entries.iter().flat_map(Event::replay).chain(end);
        let viewer = Viewer::join(self, &mut self.cell().live.lock(), Interest::OwnRun, Seq::default(), events);
        Resumed { viewer: viewer.without_history(), route: request.route.clone(), before: History::default() }
    }
}

fn refuse_other_route(parked: Option<RouteKey>, request: &RunRequest) -> Result<()> {
    if parked.as_ref() == Some(&request.route) { Ok(()) } else { Err(Error::ParkedElsewhere) }
}

impl Leash {
    pub(crate) fn let_go(mut self) {
        self.0 = None;
    }
}

impl Drop for Leash {
    fn drop(&mut self) {
        let Some((engine, thread, run)) = self.0.take() else { return };
        engine.0.tasks.clone().spawn(async move {
            // The thread may be gone, and then so is its run.
            let _ = crate::scope::patiently(|| async { Ok(engine.stop_if_running(&thread, &run).await?) }).await;
        });
    }
}
