//! What a caller can do with a thread, once allowed to.

use std::sync::Arc;

use everthread_core::{Event, History, Metadata, Object, Outcome, Run, Seq, Thread, ThreadId, User};

use crate::{Detached, Engine, Error, Interest, Result, Viewer, edit::uncontended};

/// A thread as it stood when the caller's access to it was checked.
pub struct ThreadHandle {
    engine: Engine,
    thread: Thread,
}

/// What a client finds when it comes back to a thread.
pub enum Attachment {
    Live(Box<LiveRun>),
    AtRest(Box<Thread>, History),
    /// The run has all the onlookers it may have.
    Full,
}

/// A run in flight. `history`, then `unfinished`, then the viewer's events are all of it, with nothing twice.
pub struct LiveRun {
    pub run: Run,
    pub history: History,
    pub unfinished: Vec<Event>,
    pub viewer: Viewer,
}

pub(crate) fn check_access(caller: &User, thread: &Thread) -> Result<()> {
    if caller.admin || caller.id == thread.owner.id { Ok(()) } else { Err(Error::AccessDenied) }
}

impl Engine {
    pub async fn create_thread(&self, caller: &User, metadata: Object) -> Result<Thread> {
        let mut edit = self.hold_unread(&ThreadId::generate()).await.edit_or_create(caller);
        if !metadata.is_empty() {
            edit.put("", &Metadata(metadata));
        }
        let thread = edit.thread.clone();
        edit.commit().await?;
        Ok(thread)
    }

    pub async fn thread(&self, caller: &User, id: &ThreadId) -> Result<ThreadHandle> {
        let thread = self.store().threads().head(id).await?.ok_or(Error::ThreadNotFound)?;
        check_access(caller, &thread)?;
        Ok(ThreadHandle { engine: self.clone(), thread })
    }
}

impl ThreadHandle {
    pub fn head(&self) -> &Thread {
        &self.thread
    }

    pub async fn metadata(&self) -> Result<Object> {
        Ok(self.engine.store().threads().item::<Metadata>(&self.thread, "").await?.unwrap_or_default().0)
    }

    pub async fn history(&self) -> Result<History> {
        self.engine.read_history(&self.thread).await
    }

    /// At most the last `count` entries.
    pub async fn recent_history(&self, count: u32) -> Result<History> {
        let after = Seq(self.thread.last_seq.0 - i64::from(count));
        Ok(self.engine.store().threads().entries(&self.thread, after).await?.into_iter().map(Arc::new).collect())
    }

    /// Reads that show what a route wrote are refused where that route cannot say who may see it.
    pub fn check_route_is_known(&self) -> Result<()> {
        let known = self.thread.route.as_ref().is_some_and(|route| self.engine.catalog().agent(route).is_ok());
        if known { Ok(()) } else { Err(Error::RouteUnknown) }
    }

    /// Stops the run in flight, and returns once it has settled.
    pub async fn cancel(&self) -> Result<()> {
        let viewer = uncontended(|| async {
            let mut edit = self.engine.edit(&self.thread).await?;
            let run = edit.thread.run().ok_or(Error::NoRunInFlight)?.clone();
            let viewer = edit.watch(&run, Interest::Outcome);
            edit.stop_run();
            if run.lease.is_none() {
                let history = edit.salvaged_history().await?;
                edit.settle_run(Outcome::Cancelled, &history);
            }
            edit.commit().await?;
            Ok(viewer)
        });
        match viewer.await?.settled().await {
            Ok(_) | Err(Detached::Deleted) => Ok(()),
            Err(_) => Err(Error::Draining),
        }
    }

    /// Deletes a thread that has no run in flight.
    pub async fn delete(&self) -> Result<()> {
        uncontended(|| async {
            let mut edit = self.engine.edit(&self.thread).await?;
            if edit.thread.run().is_some() {
                return Err(Error::RunInFlight);
            }
            edit.purge();
            edit.commit().await
        })
        .await
    }

    pub async fn attach(&self) -> Result<Attachment> {
        let mut edit = self.engine.edit(&self.thread).await?;
        let history = edit.history().await?;
        let Some(run) = edit.thread.run().cloned() else {
            return Ok(Attachment::AtRest(Box::new(edit.thread.clone()), history));
        };
        self.engine.refuse_if_draining()?;
        let mut live = edit.cell().live.lock();
        if live.is_full() {
            return Ok(Attachment::Full);
        }
        let (unfinished, viewer) =
            (live.missed(), Viewer::join(edit.cell(), &mut live, Interest::Onlooker, run.anchor, []));
        Ok(Attachment::Live(Box::new(LiveRun { run, history, unfinished, viewer })))
    }
}
