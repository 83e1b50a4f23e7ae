//! What a caller can do with a thread, once allowed to.

use std::{collections::BTreeMap, sync::Arc};

use everthread_core::{
    event::{Event, Status},
    file::{File, FilePath},
    history::{Entry, History},
    id::{MessageId, RouteKey, Seq, ThreadId},
    json::Object,
    message::Message,
    thread::{MessageReceipt, Metadata, Segment, Thread, ThreadEnv},
};
use everthread_store::{MessageFilter, Page};

use super::Engine;
use crate::{
    access::{Access, Caller},
    error::{Error, Result},
    live::{Detached, Interest},
    thread::{ThreadTx, Viewer, retry_on_conflict},
};

/// A thread as it stood when the caller's access to it was checked.
pub struct ThreadHandle {
    pub(crate) engine: Engine,
    pub(crate) caller: Caller,
    pub(crate) thread: Thread,
}

#[derive(Default)]
pub struct NewThread {
    pub route: Option<RouteKey>,
    pub metadata: Object,
    pub tags: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// What a client finds when it comes back to a thread.
pub enum Rejoined {
    Live(Box<LiveRun>),
    AtRest(Box<Thread>, History),
    /// The run has all the onlookers it may have.
    Full,
}

/// A run in flight. `history`, then `unfinished`, then the viewer's events are all of it, with nothing twice.
pub struct LiveRun {
    pub segment: Segment,
    pub history: History,
    pub unfinished: Vec<Event>,
    pub viewer: Viewer,
}

/// A view of everything that happens on a thread from one moment on.
pub struct Watch {
    pub status: Status,
    /// The deltas of the replies that are being written at that moment.
    pub unfinished: Vec<Event>,
    pub viewer: Viewer,
}

impl Engine {
    pub async fn create_thread(&self, caller: &Caller, new: NewThread) -> Result<Thread> {
        if let Some(route) = &new.route
            && !self.catalog().root(route)?.admits(caller)
        {
            return Err(Error::RoleRequired);
        }
        self.check_access(caller, None, Access::Create).await?;
        let mut tx = self.replica.lock_unread(&ThreadId::generate()).await.begin_or_create(caller);
        (tx.thread.route, tx.thread.tags) = (new.route, new.tags);
        if !new.metadata.is_empty() {
            tx.put("", &Metadata(new.metadata));
        }
        if !new.env.is_empty() {
            tx.put("", &ThreadEnv(new.env));
        }
        let thread = tx.thread.clone();
        tx.commit().await?;
        Ok(thread)
    }

    pub async fn thread(&self, caller: &Caller, id: &ThreadId, access: Access) -> Result<ThreadHandle> {
        let thread = self.store().threads().head(id).await?.ok_or(Error::ThreadNotFound)?;
        self.check_access(caller, Some(&thread), access).await?;
        Ok(self.handle(caller, thread))
    }

    pub(crate) fn handle(&self, caller: &Caller, thread: Thread) -> ThreadHandle {
        ThreadHandle { engine: self.clone(), caller: caller.clone(), thread }
    }
}

impl ThreadHandle {
    pub fn head(&self) -> &Thread {
        &self.thread
    }

    pub fn note_body(&mut self, body: &serde_json::Value) {
        self.caller.note_body(body);
    }

    pub async fn metadata(&self) -> Result<Object> {
        Ok(self.engine.store().threads().item::<Metadata>(&self.thread, "").await?.unwrap_or_default().0)
    }

    pub async fn history(&self) -> Result<History> {
        self.engine.replica.read_history(&self.thread, Seq::default()).await
    }

    /// At most the last `count` entries.
    pub async fn recent_history(&self, count: u32) -> Result<History> {
        self.engine.replica.read_history(&self.thread, Seq(self.thread.last_seq.0 - i64::from(count))).await
    }

    pub async fn messages(&self, filter: &MessageFilter) -> Result<Page<Entry>> {
        Ok(self.engine.store().threads().messages(&self.thread, filter).await?)
    }

    pub async fn file(&self, path: &FilePath) -> Result<Option<File>> {
        Ok(self.engine.store().threads().file(&self.thread, path).await?)
    }

    pub async fn set_tags(&self, tags: &[String]) -> Result<()> {
        self.engine.replica.change(&self.thread, |tx| tx.thread.tags = tags.to_vec()).await
    }

    /// False if the thread holds no such message.
    pub async fn delete_message(&self, id: &MessageId) -> Result<bool> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            let found = tx.delete_any_message(id).await?;
            if found {
                tx.commit().await?;
            }
            Ok(found)
        })
        .await
    }

    /// Stops the run in flight, and returns once it has settled.
    pub async fn cancel(&self) -> Result<()> {
        let viewer = retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            let segment = tx.thread.segment().ok_or(Error::NoRunInFlight)?.clone();
            let viewer = tx.watch(&segment, Interest::End);
            tx.cancel_run().await?;
            tx.commit().await?;
            Ok(viewer)
        });
        match viewer.await?.settled().await {
            Ok(_) | Err(Detached::Deleted) => Ok(()),
            Err(_) => Err(Error::Draining),
        }
    }

    pub async fn attach(&self) -> Result<Rejoined> {
        let _subscribed = self.engine.replica.await_snapshot(&self.thread).await?;
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            let history = tx.whole_history().await?;
            let Some(segment) = tx.thread.segment().cloned() else {
                return Ok(Rejoined::AtRest(Box::new(tx.thread.clone()), history));
            };
            self.engine.replica.refuse_if_draining()?;
            if tx.active().live.lock().is_full() {
                return Ok(Rejoined::Full);
            }
            let (unfinished, viewer) = tx.watch_from_now(Interest::Onlooker, segment.anchor).await?;
            Ok(Rejoined::Live(Box::new(LiveRun { segment, history, unfinished, viewer })))
        })
        .await
    }

    pub async fn watch(&self) -> Result<Watch> {
        let _subscribed = self.engine.replica.await_snapshot(&self.thread).await?;
        retry_on_conflict(|| async {
            let tx = self.engine.replica.begin(&self.thread).await?;
            self.engine.replica.refuse_if_draining()?;
            let status = tx.thread.status();
            let (unfinished, viewer) = tx.watch_from_now(Interest::Thread, Seq::default()).await?;
            Ok(Watch { status, unfinished, viewer })
        })
        .await
    }
}

impl ThreadTx {
    /// A viewer, and the deltas that it has missed of the replies that are being written.
    async fn watch_from_now(self, interest: Interest, anchor: Seq) -> Result<(Vec<Event>, Viewer)> {
        let joined = {
            let mut live = self.active().live.lock();
            (live.missed(), Viewer::join(&self, &mut live, interest, anchor, []))
        };
        self.commit_if_changed().await.map(|()| joined)
    }
}

impl ThreadHandle {
    /// Passes the gate of the route that ran last, which is the one that parked the thread if it is parked.
    pub async fn check_current_route(&self) -> Result<Object> {
        self.check_route(self.thread.route.as_ref().ok_or(Error::RouteUnknown)?).await
    }

    /// Passes the gate of every route that has written to the thread, so that running a cheap route opens no window
    /// on what a guarded one said.
    pub async fn check_all_routes(&self) -> Result<()> {
        self.check_current_route().await?;
        for route in self.thread.routes.iter().filter(|route| Some(*route) != self.thread.route.as_ref()) {
            match self.check_route(route).await {
                Err(Error::RouteUnknown) if self.caller.admin => {}
                other => _ = other?,
            }
        }
        Ok(())
    }

    /// A route that is gone cannot say who may pass, and its name is not given away.
    async fn check_route(&self, route: &RouteKey) -> Result<Object> {
        let passed = self.engine.catalog().check_route_access(&self.caller, route).await;
        passed.map_err(|error| if matches!(error, Error::UnknownRoute(_)) { Error::RouteUnknown } else { error })
    }
}

/// A message from a client.
pub struct Delivery {
    pub message: Message,
    /// The files that its attachments refer to.
    pub files: Vec<(FilePath, File)>,
    pub idempotency_key: Option<String>,
}

impl ThreadHandle {
    /// Returns the message's id once it is stored. A repeated key stores nothing, and returns the first one's.
    pub async fn send(&self, Delivery { message, files, idempotency_key }: Delivery) -> Result<MessageId> {
        let context = self.check_current_route().await?;
        let message = Arc::new(message.sent_by(&self.caller));
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            if let Some(key) = &idempotency_key {
                if let Some(MessageReceipt(first)) = tx.item(key).await? {
                    return Ok(first);
                }
                tx.put(key, &MessageReceipt(message.id.clone()));
            }
            // A workflow's replay must see what its first pass saw.
            if !tx.thread.route.as_ref().is_some_and(RouteKey::is_workflow) {
                tx.note_caller(&self.caller, &context);
            }
            files.iter().for_each(|(path, file)| tx.write_file(path.clone(), Some(file.clone())));
            tx.deliver(message.clone()).await?;
            tx.commit().await?;
            Ok(message.id.clone())
        })
        .await
    }
}
