//! Lets a client's run onto a thread.

use std::sync::Arc;

use everthread_core::{
    event::Event,
    history::Record,
    id::{RouteKey, ThreadId},
    json::Object,
    message::{Lane, Message},
    run::Trigger,
    thread::{RunReceipt, Segment},
};
use serde_json::Value;

use super::Engine;
use crate::{
    access::Caller,
    error::{Error, Result},
    live::Interest,
    thread::{ThreadTx, Viewer, retry_on_conflict},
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
        let context = self.catalog().check_route_access(caller, &request.route).await?;
        request.messages = request
            .messages
            .into_iter()
            .map(|message| Arc::new(Arc::unwrap_or_clone(message).sent_by(caller)))
            .collect();
        retry_on_conflict(|| async {
            let (lock, true) = self.lock_for(caller, id).await? else { return Err(Error::AccessDenied) };
            let mut tx = lock.begin_or_create(caller);
            if let Some(retry) = &request.idempotency
                && let Some(receipt) = tx.item::<RunReceipt>(&retry.key).await?
            {
                let same = receipt.fingerprint == retry.fingerprint;
                return if same { rejoin(tx, &receipt, interest).await } else { Err(Error::KeyReused) };
            }
            tx.note_caller(caller, &context);
            let trigger = if interest == Interest::Outcome { Trigger::AwaitedInput } else { Trigger::Input };
            let segment = self.admit(&mut tx, &request, trigger).await?;
            let viewer = tx.watch(&segment, interest);
            tx.commit().await?;
            Ok(viewer)
        })
        .await
    }

    pub(crate) async fn admit(&self, tx: &mut ThreadTx, request: &RunRequest, trigger: Trigger) -> Result<Segment> {
        tx.refuse_if_closed()?;
        if tx.thread.segment().is_some() {
            return Err(Error::RunInFlight);
        } else if tx.thread.awaits_approver() {
            return Err(Error::ResumeRequired);
        }
        tx.reserve_permit()?;
        tx.thread.params.extend(request.params.clone());
        let segment = tx.begin_turn(Some(request.route.clone()), trigger, request.input.clone()).await?;
        for message in &request.messages {
            tx.say(&Lane::ROOT, message.clone());
        }
        if let Some(Idempotency { key, fingerprint }) = request.idempotency.clone() {
            tx.put(key, &RunReceipt { fingerprint, segment: segment.id.clone(), anchor: segment.anchor });
        }
        Ok(segment)
    }
}

/// Views a run that is in flight or over, from its first event.
async fn rejoin(mut tx: ThreadTx, receipt: &RunReceipt, interest: Interest) -> Result<Viewer> {
    let history = tx.whole_history().await?;
    let stored = history.after(receipt.anchor).iter().flat_map(|entry| {
        let mut events = Event::replay(entry);
        if let Record::SegmentEnded(end) = &entry.record {
            events.push(Event::Settled(end.clone(), history.until(entry.seq)));
        }
        events
    });
    let interest = if interest == Interest::OwnRun { Interest::Onlooker } else { interest };
    let viewer = {
        let mut live = tx.active().live.lock();
        let backlog = stored.chain(live.missed());
        Viewer::join(&tx, &mut live, interest, receipt.anchor, backlog)
    };
    tx.commit_if_changed().await.map(|()| viewer)
}
