//! Checks a submission against the app's rules. That may run users' code, so it is done before the thread is locked.

use everthread_core::{
    id::{RouteKey, ThreadId},
    thread::{Requester, Thread},
};

use super::{
    answers::{Rights, clear_answers},
    submission::Submission,
};
use crate::{
    access::{Access, Caller},
    api::Engine,
    error::{Error, Result},
    thread::ThreadLock,
};

/// What a caller has been found entitled to, for as long as the thread stays as it was seen.
pub(super) struct Clearance {
    pub(super) id: ThreadId,
    pub(super) route: RouteKey,
    /// `None` for a caller who may answer interrupts or a hand-over, but may not use the route.
    pub(super) requester: Option<Requester>,
    /// Whether the caller may answer the interrupts that are for their roles.
    pub(super) may_approve: bool,
    standing: Standing,
}

enum Standing {
    /// The id was just made up, so no thread has it.
    New,
    /// The thread was not read. Only the built-in rule applies, and that is checked under the lock.
    Unread,
    /// The checks were made on this state of the thread, or on its absence.
    Seen { thread: Option<Box<Thread>>, may_change: bool },
}

impl Clearance {
    pub(super) async fn obtain(
        engine: &Engine,
        caller: &Caller,
        id: Option<&ThreadId>,
        submission: &Submission,
    ) -> Result<Self> {
        let catalog = engine.catalog();
        let named = match (&submission.route, &submission.input.answers) {
            (Some(route), None) => Some((route, engine.requester_of_root(caller, route).await?)),
            _ => None,
        };
        let (id, standing) = match id {
            None => engine
                .check_access(caller, None, Access::Create)
                .await
                .map(|()| (ThreadId::generate(), Standing::New))?,
            Some(id) if named.is_some() && !catalog.guards_threads() => (id.clone(), Standing::Unread),
            Some(id) => {
                let thread = engine.store().threads().head(id).await?;
                let access = if thread.is_some() { Access::Update } else { Access::Create };
                let may_change = engine.may(caller, thread.as_ref(), access).await?;
                (id.clone(), Standing::Seen { thread: thread.map(Box::new), may_change })
            }
        };
        match (named, standing) {
            (Some((route, requester)), standing) => {
                Ok(Self { id, route: route.clone(), requester: Some(requester), may_approve: false, standing })
            }
            (None, Standing::Seen { thread: Some(thread), may_change }) => {
                Self::for_thread(engine, caller, thread, may_change, submission).await
            }
            (None, _) if submission.route.is_some() => Err(Error::NothingPending),
            (None, _) => Err(Error::ThreadNotFound),
        }
    }

    /// For a caller who is already known to be allowed to change `thread`.
    pub(super) async fn for_checked(
        engine: &Engine,
        caller: &Caller,
        thread: Thread,
        submission: &Submission,
    ) -> Result<Self> {
        Self::for_thread(engine, caller, thread.into(), true, submission).await
    }

    /// For a caller to whom `thread` is handed over.
    pub(super) fn for_assistant(thread: Thread) -> Result<Self> {
        let (id, route) = (thread.id.clone(), thread.route.clone().ok_or(Error::RouteUnknown)?);
        let standing = Standing::Seen { thread: Some(thread.into()), may_change: true };
        Ok(Self { id, route, requester: None, may_approve: false, standing })
    }

    async fn for_thread(
        engine: &Engine,
        caller: &Caller,
        thread: Box<Thread>,
        may_change: bool,
        submission: &Submission,
    ) -> Result<Self> {
        let may_approve = submission.input.answers.is_some() && engine.may_approve(caller, &thread).await?;
        let (route, requester) = match (&submission.input.answers, &submission.route) {
            (Some(answers), _) => {
                clear_answers(engine, caller, &thread, Rights { may_change, may_approve }, answers).await?
            }
            (None, _) if !may_change => return Err(Error::AccessDenied),
            (None, Some(route)) => (route.clone(), Some(engine.requester_of_root(caller, route).await?)),
            (None, None) => {
                let (route, mut caller) = (thread.route.clone().ok_or(Error::RouteUnknown)?, caller.clone());
                caller.note_params(&thread.params);
                let requester = engine.requester_of_own_route(&caller, &route).await?;
                (route, Some(requester))
            }
        };
        Ok(Self {
            id: thread.id.clone(),
            route,
            requester,
            may_approve,
            standing: Standing::Seen { thread: Some(thread), may_change },
        })
    }

    /// Locks the thread, and says whether the caller may change it. It is a conflict if the checks no longer hold.
    pub(super) async fn lock(&self, engine: &Engine, caller: &Caller) -> Result<(ThreadLock, bool)> {
        if matches!(self.standing, Standing::New) {
            return Ok((engine.replica.lock_unread(&self.id).await, true));
        }
        let lock = engine.replica.lock_thread(&self.id).await?;
        let may_change = match (&self.standing, lock.head()) {
            (Standing::Seen { thread: None, may_change }, None) => *may_change,
            (Standing::Seen { thread: Some(seen), may_change }, Some(found))
                if found.is_same(seen)
                    && found.route == seen.route
                    && found.owner.is(&seen.owner)
                    && found.handover == seen.handover =>
            {
                *may_change
            }
            (Standing::Seen { .. }, _) => return Err(everthread_store::Error::Conflict.into()),
            (Standing::New | Standing::Unread, found) => found.is_none_or(|thread| caller.owns(thread)),
        };
        Ok((lock, may_change))
    }
}

impl Engine {
    /// Checks access to a route that a client names.
    pub(in crate::api) async fn requester_of_root(&self, caller: &Caller, route: &RouteKey) -> Result<Requester> {
        let catalog = self.catalog();
        catalog.root_for(caller, route)?;
        Ok(Requester { user: caller.user.clone(), context: catalog.check_route_access(caller, route).await? })
    }

    /// Checks access to a route that a thread has run. One that is gone admits nobody, and its name is not given away.
    pub(in crate::api) async fn requester_of_own_route(&self, caller: &Caller, route: &RouteKey) -> Result<Requester> {
        match self.catalog().check_route_access(caller, route).await {
            Ok(context) => Ok(Requester { user: caller.user.clone(), context }),
            Err(Error::UnknownRoute { .. }) => Err(Error::RouteUnknown),
            Err(error) => Err(error),
        }
    }
}
