//! Lets a client's run onto a thread.

use std::sync::Arc;

use everthread_core::{Event, Lane, Message, Object, Record, RouteKey, Run, RunReceipt, ThreadId, Trigger};
use serde_json::Value;

use crate::{
    Caller, Engine, Error, Interest, Result, Viewer,
    edit::{Edit, uncontended},
};

/// A client's wish to run a route.
#[derive(Clone, Debug)]
pub struct RunRequest {
    pub route: RouteKey,
    pub messages: Vec<Arc<Message>>,
    /// The values of the route's `[name]` segments.
    pub params: Object,
    /// The client's input, if `messages` does not tell all of it.
    pub input: Option<Value>,
    pub idempotency: Option<Idempotency>,
}

/// Makes a request safe to send again.
#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    /// Equal for requests that mean the same.
    pub fingerprint: String,
}

impl Engine {
    /// Stores the request's messages and starts its run, making the thread if need be. A repeated request starts
    /// nothing, and views the first one's run from its beginning.
    pub async fn start_run(
        &self,
        caller: &Caller,
        id: &ThreadId,
        mut request: RunRequest,
        interest: Interest,
    ) -> Result<Viewer> {
        if !id.is_acceptable() {
            return Err(Error::BadThreadId);
        }
        self.catalog().root(&request.route)?;
        let context = self.pass_gate(caller, &request.route).await?;
        request.messages = request
            .messages
            .into_iter()
            .map(|message| Arc::new(Arc::unwrap_or_clone(message).sent_by(caller)))
            .collect();
        uncontended(|| async {
            let (held, true) = self.hold_for(caller, id).await? else { return Err(Error::AccessDenied) };
            let mut edit = held.edit_or_create(caller);
            if let Some(retry) = &request.idempotency
                && let Some(receipt) = edit.item::<RunReceipt>(&retry.key).await?
            {
                let same = receipt.fingerprint == retry.fingerprint;
                return if same { rejoin(edit, &receipt, interest).await } else { Err(Error::KeyReused) };
            }
            edit.note_caller(caller, &context);
            let trigger = if interest == Interest::Outcome { Trigger::AwaitedInput } else { Trigger::Input };
            let run = self.admit(&mut edit, &request, trigger).await?;
            let viewer = edit.watch(&run, interest);
            edit.commit().await?;
            Ok(viewer)
        })
        .await
    }

    pub(crate) async fn admit(&self, edit: &mut Edit, request: &RunRequest, trigger: Trigger) -> Result<Run> {
        edit.refuse_if_closed()?;
        if edit.thread.run().is_some() {
            return Err(Error::RunInFlight);
        } else if edit.thread.awaits_approver() {
            return Err(Error::ResumeRequired);
        }
        edit.reserve_slot()?;
        edit.thread.params.extend(request.params.clone());
        let run = edit.begin_turn(Some(request.route.clone()), trigger, request.input.clone()).await?;
        for message in &request.messages {
            edit.say(&Lane::ROOT, message.clone());
        }
        if let Some(Idempotency { key, fingerprint }) = request.idempotency.clone() {
            edit.put(key, &RunReceipt { fingerprint, run: run.id.clone(), anchor: run.anchor });
        }
        Ok(run)
    }
}

/// Views a run that is in flight or over, from its first event.
async fn rejoin(mut edit: Edit, receipt: &RunReceipt, interest: Interest) -> Result<Viewer> {
    let history = edit.whole_history().await?;
    let stored = history.after(receipt.anchor).iter().flat_map(|entry| {
        let mut events = Event::replay(entry);
        if let Record::RunEnded(end) = &entry.record {
            events.push(Event::Settled(end.clone(), history.until(entry.seq)));
        }
        events
    });
    let interest = if interest == Interest::OwnRun { Interest::Onlooker } else { interest };
    let viewer = {
        let mut live = edit.cell().live.lock();
        let backlog = stored.chain(live.missed());
        Viewer::join(&edit, &mut live, interest, receipt.anchor, backlog)
    };
    edit.finish().await.map(|()| viewer)
}
