//! Creates, lists, reads and changes threads.

use std::{collections::BTreeMap, sync::Arc};

use everthread_core::{
    event::Detached,
    history::{Entry, History},
    id::{MessageId, RouteKey, Seq, ThreadId},
    json::{self, Object},
    run::RunRecord,
    thread::{Metadata, SharedState, Thread, ThreadEnv},
    user::Owners,
};
use everthread_store::{MessageFilter, Page, RunFilter, ThreadFilter};

use super::{
    Engine,
    handle::{ForActivity, ForRead, ForUpdate, MayRead, ThreadHandle},
};
use crate::{
    access::{Access, Caller},
    catalog::Agent,
    error::{Error, Result, retry_on_conflict},
    live::Interest,
};

/// Bounds the work of one request. A turn of one question and one answer is four entries.
const RECENT_ENTRIES: usize = 2_000;

#[derive(Default)]
pub struct NewThread {
    /// With `None`, the thread gets a fresh one.
    pub id: Option<ThreadId>,
    pub route: Option<RouteKey>,
    /// The values of the route's `[name]` segments.
    pub params: Object,
    pub metadata: Object,
    pub tags: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Engine {
    pub async fn create_thread(&self, caller: &Caller, new: NewThread) -> Result<Thread> {
        if let Some(allowed) = &self.catalog().config().server.thread_env
            && let Some(name) = new.env.keys().find(|name| !allowed.contains(name))
        {
            let allowed = if allowed.is_empty() { "none".into() } else { allowed.join(", ") };
            let refusal = format!("`env` may not set {name:?}; a client may set {allowed} (server.thread_env)");
            return Err(Error::BadArguments(refusal));
        }
        match &new.route {
            // The middleware sees every parameter before a thread has it, as it does on a run.
            Some(route) if !new.params.is_empty() => _ = self.requester_of_root(caller, route).await?,
            Some(route) if !self.catalog().root(route)?.admits(caller) => return Err(Error::RoleRequired),
            _ => {}
        }
        self.check_access(caller, None, Access::Create).await?;
        let lock = match &new.id {
            Some(id) if !id.is_acceptable() => return Err(Error::BadThreadId),
            Some(id) => self.replica.lock_thread(id).await?,
            None => self.replica.lock_unread(&ThreadId::generate()).await,
        };
        if lock.head().is_some() {
            return Err(Error::ThreadExists);
        }
        let mut tx = lock.begin_or_create(caller);
        (tx.thread.route, tx.thread.params, tx.thread.tags) = (new.route, new.params, new.tags);
        if !new.metadata.is_empty() {
            tx.put("", &Metadata(new.metadata));
        }
        if !new.env.is_empty() {
            tx.put("", &ThreadEnv(new.env));
        }
        let thread = tx.thread.clone();
        match tx.commit().await {
            Err(error) if error.is_conflict() => Err(Error::ThreadExists),
            committed => committed.map(|()| thread),
        }
    }

    /// The threads of those among `owners` whom the caller reaches.
    pub async fn list_threads(&self, caller: &Caller, owners: &Owners, filter: &ThreadFilter) -> Result<Page<Thread>> {
        let Some(owners) = caller.reach().among(owners) else { return Ok(Page { items: Vec::new(), total: 0 }) };
        Ok(self.store().threads().list(&owners, filter).await?)
    }

    /// The route's agent, for a caller who may use it.
    pub async fn agent_for(&self, caller: &Caller, route: &RouteKey) -> Result<Arc<Agent>> {
        self.requester_of_root(caller, route).await?;
        self.catalog().root(route).cloned()
    }
}

impl<For> ThreadHandle<For> {
    async fn stored_state(&self) -> Result<Option<Object>> {
        if !self.thread.has_state {
            return Ok(None);
        }
        Ok(self.engine.store().threads().item(&self.thread, "").await?.map(|SharedState(state)| state))
    }
}

impl<For: MayRead> ThreadHandle<For> {
    pub async fn metadata(&self) -> Result<Object> {
        Ok(self.engine.store().threads().item::<Metadata>(&self.thread, "").await?.unwrap_or_default().0)
    }

    pub async fn history(&self) -> Result<History> {
        self.take_turn_if_large().await;
        self.engine.replica.read_history(&self.thread, Seq::default()).await
    }

    /// The records of its latest runs, newest first.
    pub async fn latest_runs(&self, limit: usize) -> Result<Vec<RunRecord>> {
        let filter = RunFilter { thread: Some(self.thread.id.clone()), limit, ..RunFilter::default() };
        let runs = self.engine.store().runs().list(&Owners::ALL, &filter).await?.into_iter();
        Ok(runs.filter(|run| run.thread.is_same(&self.thread)).map(|run| run.record).collect())
    }

    pub async fn messages(&self, filter: &MessageFilter) -> Result<Page<Entry>> {
        self.take_turn_if_large().await;
        Ok(self.engine.store().threads().messages(&self.thread, filter).await?)
    }
}

impl ThreadHandle<ForRead> {
    /// For an administrator, the JSON that a provider was sent for this reply. `None` unless this replica has kept it.
    pub async fn request_for(&self, reply: &MessageId) -> Result<Option<Arc<str>>> {
        if !(self.caller.admin && self.caller.owns(&self.thread)) {
            return Err(Error::AccessDenied);
        }
        self.message(reply).await?;
        Ok(self.engine.replica.requests.find(&self.thread, reply))
    }

    /// One that is stored or queued.
    pub async fn message(&self, id: &MessageId) -> Result<Arc<Entry>> {
        self.engine.replica.begin(&self.thread).await?.find_message(id).await?.ok_or(Error::MessageNotFound)
    }

    pub async fn state(&self) -> Result<Object> {
        self.stored_state().await.map(Option::unwrap_or_default)
    }
}

impl ThreadHandle<ForActivity> {
    /// `None` if the thread has never had any.
    pub async fn state(&self) -> Result<Option<Object>> {
        self.stored_state().await
    }

    /// The end of the history, from which a client restores its view.
    pub async fn recent_history(&self) -> Result<History> {
        self.last_entries(RECENT_ENTRIES).await
    }

    pub async fn last_entries(&self, count: usize) -> Result<History> {
        self.take_turn_if_large().await;
        self.engine.replica.read_last(&self.thread, self.thread.last_seq, count).await
    }
}

impl ThreadHandle<ForUpdate> {
    /// Sets what is given, which is no activity of the thread's, and returns the head.
    pub async fn label(&self, tags: Option<&[String]>, title: Option<Option<&str>>) -> Result<Thread> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            tags.into_iter().for_each(|tags| tx.thread.tags = tags.to_vec());
            title.into_iter().for_each(|title| tx.set_title(title.map(Into::into)));
            let head = tx.thread.clone();
            tx.commit().await.map(|()| head)
        })
        .await
    }

    /// Sets these keys of what the client has attached to the thread, and keeps the others.
    pub async fn merge_metadata(&self, patch: &Object) -> Result<()> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            let Metadata(mut metadata) = tx.item("").await?.unwrap_or_default();
            metadata.extend(patch.clone());
            let limit = self.engine.catalog().limits().body;
            if json::size_of(&metadata) > limit {
                return Err(Error::BadArguments(format!("A thread's metadata may have {limit} bytes (limits.body)")));
            }
            tx.put("", &Metadata(metadata));
            tx.commit().await
        })
        .await
    }

    /// Sets the keys of the state that the thread's agent lets a client set, and returns all of it.
    pub async fn set_state(&self, patch: &Object) -> Result<Object> {
        self.engine.check_current_route(&self.caller, &self.thread).await?;
        let catalog = self.engine.catalog();
        let allowed = &catalog.agent(self.thread.route.as_ref().ok_or(Error::RouteUnknown)?)?.definition.client_state;
        if let Some(key) = patch.keys().find(|key| !allowed.contains(key)) {
            let allowed = if allowed.is_empty() { "none".into() } else { allowed.join(", ") };
            return Err(Error::BadArguments(format!(
                "A client may not set {key:?}; it may set {allowed} (client_state)"
            )));
        }
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            tx.refuse_if_closed()?;
            let SharedState(state) = tx.set_state(patch, false).await?;
            tx.commit_if_changed().await.map(|()| state)
        })
        .await
    }

    /// False if the thread holds no such message.
    pub async fn delete_message(&self, id: &MessageId) -> Result<bool> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            if tx.thread.routes.iter().any(|route| route.is_graph()) {
                let advice = "A graph's checkpoints would keep the message. Edit its turn, or delete the thread";
                return Err(Error::BadArguments(advice.into()));
            }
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
            tx.thread.segment().ok_or(Error::NoRunInFlight)?;
            let viewer = tx.watch(Interest::End);
            tx.cancel_segment().await?;
            tx.commit().await?;
            Ok(viewer)
        });
        match viewer.await?.settled().await {
            Ok(_) | Err(Detached::Deleted) => Ok(()),
            Err(_) => Err(Error::Draining),
        }
    }
}
