//! A thread for a caller whose access to it has been checked. The handle's type says for what.

use std::marker::PhantomData;

use everthread_core::{id::ThreadId, thread::Thread};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::Engine;
use crate::{
    access::{Access, Caller},
    error::{Error, Result},
    quota::Reservation,
};

/// An answer that may be larger than this waits for its turn.
pub(super) const LARGE_ANSWER: usize = 1 << 20;

/// A thread as it stood when the caller's access to it was checked. It has only the methods that `For` allows.
pub struct ThreadHandle<For> {
    pub(super) engine: Engine,
    pub(super) caller: Caller,
    pub(super) thread: Thread,
    /// Taken before much of a large thread is read, and kept while the surface makes its answer of that.
    turn: OnceCell<Reservation>,
    checked: PhantomData<For>,
}

/// The caller may read the thread.
pub enum ForRead {}

/// The caller may read the thread, and may use every route that has written to it.
pub enum ForActivity {}

/// The caller may change the thread.
pub enum ForUpdate {}

/// The caller may answer on the thread while it is handed over, and give it back.
pub enum ForAssist {}
/// The caller may delete the thread.
pub enum ForDelete {}

/// The checks that let a caller read a thread.
pub trait MayRead {}

impl MayRead for ForRead {}

impl MayRead for ForActivity {}

impl Engine {
    /// Like [`ThreadHandle::for_activity`], but a thread that has no route yet is open to whoever may read it.
    pub async fn thread_for_activity(&self, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForActivity>> {
        self.checked_for_activity(caller, self.head(id).await?).await
    }

    pub(super) async fn checked_for_activity(
        &self,
        caller: &Caller,
        thread: Thread,
    ) -> Result<ThreadHandle<ForActivity>> {
        let handle = self.checked(caller, thread, Access::Read).await?;
        if handle.thread.route.is_some() {
            self.check_routes(caller, &handle.thread).await?;
        }
        Ok(handle)
    }

    pub async fn thread_for_read(&self, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForRead>> {
        self.checked(caller, self.head(id).await?, Access::Read).await
    }

    pub async fn thread_for_update(&self, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForUpdate>> {
        self.checked(caller, self.head(id).await?, Access::Update).await
    }

    pub async fn thread_for_assist(&self, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForAssist>> {
        self.checked(caller, self.head(id).await?, Access::Assist).await
    }

    pub async fn thread_for_delete(&self, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForDelete>> {
        self.checked(caller, self.head(id).await?, Access::Delete).await
    }

    pub(super) async fn head(&self, id: &ThreadId) -> Result<Thread> {
        self.store().threads().head(id).await?.ok_or(Error::ThreadNotFound)
    }

    async fn checked<For>(&self, caller: &Caller, thread: Thread, access: Access) -> Result<ThreadHandle<For>> {
        self.check_access(caller, Some(&thread), access).await?;
        Ok(ThreadHandle {
            engine: self.clone(),
            caller: caller.clone(),
            thread,
            turn: OnceCell::new(),
            checked: PhantomData,
        })
    }

    /// Checks access to the route that ran last, which is the one that parked the thread if it is parked.
    pub(super) async fn check_current_route(&self, caller: &Caller, thread: &Thread) -> Result<()> {
        self.requester_of_own_route(caller, thread.route.as_ref().ok_or(Error::RouteUnknown)?).await.map(drop)
    }

    /// Checks access to every route that has written to the thread, so that running an open route shows nothing of
    /// what a guarded one said. An earlier route that the app no longer has guards nothing.
    pub(super) async fn check_routes(&self, caller: &Caller, thread: &Thread) -> Result<()> {
        self.check_current_route(caller, thread).await?;
        for route in thread.routes.iter().filter(|route| Some(*route) != thread.route.as_ref()) {
            match self.requester_of_own_route(caller, route).await {
                Ok(_) | Err(Error::RouteUnknown) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(())
    }
}

impl<For> ThreadHandle<For> {
    pub fn head(&self) -> &Thread {
        &self.thread
    }

    /// Whether a hand-over may be all that admits the caller.
    pub(super) fn is_guest(&self) -> bool {
        self.thread.is_handed_to(&self.caller) && !self.caller.owns(&self.thread)
    }

    pub(super) async fn take_turn_if_large(&self) {
        if self.thread.extent.bytes > LARGE_ANSWER {
            self.turn.get_or_init(|| self.engine.replica.await_turn_for_answer(&self.caller)).await;
        }
    }

    /// Lets the app's middleware see the request's body.
    pub fn note_body(&mut self, body: &Value) {
        self.caller.note_body(body);
    }
}

impl ThreadHandle<ForRead> {
    /// Checks access to every route that has written to the thread.
    pub async fn for_activity(self) -> Result<ThreadHandle<ForActivity>> {
        let Self { engine, caller, thread, .. } = self;
        engine.check_routes(&caller, &thread).await?;
        Ok(ThreadHandle { engine, caller, thread, turn: OnceCell::new(), checked: PhantomData })
    }
}
