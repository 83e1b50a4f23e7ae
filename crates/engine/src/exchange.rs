//! Runs for a client that takes part in them: it lends tools and context, and the run lasts only while it listens.

use std::sync::Arc;

use everthread_core::{
    Answer, ClientResult, ClientSide, History, Lane, Message, MessageId, Outcome, RouteKey, Run, RunId, Thread,
    ThreadId, Trigger,
};

use crate::{
    Agent, Caller, Engine, Error, Interest, Result, Resumed, RunRequest,
    edit::{Edit, uncontended},
};

/// What such a client says. It may repeat what it has said before.
pub struct Exchange {
    /// With no message, it only goes on with a parked turn.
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
            let parked = edit.thread.route.clone().filter(|_| edit.thread.is_parked());
            let (run, before) = match &context {
                None if edit.base.is_none() => return Err(Error::NothingPending),
                None => {
                    let awaited = edit.thread.client_calls.clone();
                    let (run, seen) = self.answer_in(&mut edit, caller, allowed, answers).await?;
                    refuse_other_route(parked, request)?;
                    let Some(before) = seen else { return edit.commit().await.map(|()| None) };
                    edit.thread.client_calls = awaited;
                    edit.take_client_results(results, &before);
                    edit.thread.client_calls = None;
                    (run, edit.projected(&before))
                }
                Some(_) if !allowed => return Err(Error::AccessDenied),
                Some(context) => {
                    let Some(started) = self.go_on(&mut edit, exchange, parked).await? else { return Ok(None) };
                    if !request.messages.is_empty() {
                        edit.note_caller(caller, context);
                    }
                    started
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

    /// For an exchange that answers no prompt. Returns the run, and the history with the calls that it continues.
    async fn go_on(
        &self,
        edit: &mut Edit,
        Exchange { request, results, .. }: &Exchange,
        parked: Option<RouteKey>,
    ) -> Result<Option<(Run, History)>> {
        edit.refuse_if_closed()?;
        if edit.thread.run().is_some() {
            return Err(Error::RunInFlight);
        } else if !edit.thread.prompts.is_empty() {
            return Err(Error::ResumeRequired);
        }
        let history = edit.history().await?;
        let brings_results = results.iter().any(|result| edit.thread.awaits_client_for(&result.call));
        edit.take_client_results(results, &history);
        if !request.messages.is_empty() {
            let messages = request.messages.iter().filter_map(|message| unless_stored(message, &history)).collect();
            let run = self.admit(edit, &RunRequest { messages, ..request.clone() }, Trigger::Input).await?;
            return Ok(Some((run, History::default())));
        } else if !brings_results {
            return Ok(None);
        }
        refuse_other_route(parked, request)?;
        Ok(Some((self.resume(edit, Vec::new()).await?, edit.projected(&history))))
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
        let Some(unheld) = edit.thread.run().filter(|found| found.id == *run).map(|run| run.lease.is_none()) else {
            return Ok(());
        };
        edit.stop_run();
        if unheld {
            edit.settle(Outcome::Cancelled).await?;
        }
        edit.commit().await
    }
}

fn refuse_other_route(parked: Option<RouteKey>, request: &RunRequest) -> Result<()> {
    if parked.as_ref() == Some(&request.route) { Ok(()) } else { Err(Error::ParkedElsewhere) }
}

/// A client that tries a turn again sends its message again. One that only reuses the id must not lose its words.
fn unless_stored(message: &Arc<Message>, history: &History) -> Option<Arc<Message>> {
    match history.messages(&Lane::ROOT).rfind(|stored| stored.id == message.id) {
        None => Some(message.clone()),
        Some(stored) if stored.parts == message.parts => None,
        Some(_) => Some(Arc::new(Message { id: MessageId::generate(), ..Message::clone(message) })),
    }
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
