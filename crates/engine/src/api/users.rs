//! Erases a user, and knows which users no caller may be.

use std::{collections::BTreeSet, sync::atomic::Ordering};

use everthread_core::{
    id::ThreadId,
    job::Erasure,
    user::{Account, User},
};
use everthread_telemetry::Origin;

use super::Engine;
use crate::{
    access::{Access, Caller},
    background::erase,
    error::{Error, Result},
};

pub struct Erased {
    pub deleted_threads: usize,
    /// The threads whose deletion the app's policy refuses, and those that they descend from.
    pub kept: Vec<ThreadId>,
}

impl Engine {
    /// Returns once all is gone. The erasure goes on if the caller goes away.
    pub async fn erase_user(&self, caller: &Caller, account: Account) -> Result<Erased> {
        if !caller.reach().hold(account.tenant.as_ref(), Some(&account.user)) {
            return Err(Error::AdministratorRequired);
        }
        let (replica, kept) = (self.replica.clone(), self.protected_threads(caller, &account).await?);
        replica.refuse_if_draining()?;
        let erasure = Erasure { account, kept: kept.clone() };
        let erasing = self.replica.tasks.spawn(Origin::current().scope(async move { erase(&replica, erasure).await }));
        let deleted_threads = erasing.await.map_err(|error| everthread_store::Error::Refused(error.to_string()))??;
        Ok(Erased { deleted_threads, kept })
    }

    /// Whether the id is the one that the app's own schedules act as. It is free in an app that has never had any.
    pub fn is_reserved(&self, user: &User) -> bool {
        user.id.as_str() == User::SCHEDULE && self.replica.has_declared_schedules.load(Ordering::Relaxed)
    }

    async fn protected_threads(&self, caller: &Caller, account: &Account) -> Result<Vec<ThreadId>> {
        if !self.catalog().guards_threads() {
            return Ok(Vec::new());
        }
        let (threads, mut kept) = (self.store().threads(), BTreeSet::new());
        for id in threads.owned_by(account).await? {
            let Some(mut thread) = threads.head(&id).await? else { continue };
            if !self.may(caller, Some(&thread), Access::Delete).await? {
                while kept.insert(thread.id)
                    && let Some(parent) = &thread.parent
                    && let Some(parent) = threads.head(parent).await?
                {
                    thread = parent;
                }
            }
        }
        Ok(kept.into_iter().collect())
    }
}
