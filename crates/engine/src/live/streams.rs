//! The viewers that clients hold: how many there may be, and which credential each depends on.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, Weak},
};

use everthread_app::Limits;
use everthread_core::event::{Detached, Lapse};
use parking_lot::Mutex;

use super::Queue;
use crate::{
    access::{Caller, Digest, Proof},
    error::{Error, Result},
    quota::{Demand, Exceeded, Quota, Reservation},
};

/// The streams that are open on this replica.
#[derive(Default)]
pub struct Streams {
    open: Quota,
    /// The most that the system has room for, whatever the app's limits say.
    capacity: OnceLock<usize>,
    groups: Mutex<HashMap<Digest, Weak<StreamGroup>>>,
}

/// The open streams that depend on one credential, so that one check serves them all.
pub struct StreamGroup {
    /// The same for every group that this credential has, now or later.
    pub id: Digest,
    pub proof: Arc<Proof>,
    /// By the address of the queue.
    members: Mutex<HashMap<usize, (Arc<Queue>, Purpose)>>,
}

/// Why a client holds a viewer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To watch a thread, or a run that another request has started.
    Watch,
    /// To stream the run that its own request has submitted.
    Follow,
    /// To wait for that run's end. This does not count toward the limits on streams.
    Await,
}

/// Admits one stream. It is obtained before anything is stored, and then kept by the stream's viewer.
pub(crate) struct StreamPass {
    purpose: Purpose,
    group: Option<Arc<StreamGroup>>,
    /// The stream's key in its group, once it is open.
    member: Option<usize>,
    _place: Option<Reservation>,
}

impl Streams {
    /// Keeps the number of streams within what the system has room for, if that is less than the app's limit.
    pub fn set_capacity(&self, capacity: usize) {
        self.capacity.get_or_init(|| capacity);
    }

    /// The groups that have a stream now. Those that have none are forgotten here.
    pub fn groups(&self) -> Vec<Arc<StreamGroup>> {
        let mut groups = self.groups.lock();
        groups.retain(|_, group| group.strong_count() > 0);
        groups.values().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn admit(&self, caller: &Caller, purpose: Purpose, limits: &Limits) -> Result<StreamPass> {
        let _place = (purpose != Purpose::Await).then(|| self.reserve(caller, limits)).transpose()?;
        Ok(StreamPass { purpose, group: caller.proof.as_ref().map(|proof| self.group_of(proof)), member: None, _place })
    }

    fn reserve(&self, caller: &Caller, limits: &Limits) -> Result<Reservation> {
        let total = self.capacity.get().map_or(limits.streams, |capacity| limits.streams.min(*capacity));
        let share = if caller.is_operator() { usize::MAX } else { limits.user_streams };
        let demand = Demand { user: caller.account(), amount: 1, total, share };
        self.open.try_reserve(demand).map_err(|exceeded| match exceeded {
            Exceeded::Total(limit) => Error::TooManyStreams(limit),
            Exceeded::Share(limit) => Error::TooManyUserStreams(limit),
        })
    }

    fn group_of(&self, proof: &Arc<Proof>) -> Arc<StreamGroup> {
        let id = proof.fingerprint();
        let mut groups = self.groups.lock();
        groups.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let group = Arc::new(StreamGroup { id: id.clone(), proof: proof.clone(), members: Mutex::default() });
            groups.insert(id, Arc::downgrade(&group));
            group
        })
    }
}

impl StreamGroup {
    /// Whether `lapse` would end any of the streams.
    pub fn is_affected_by(&self, lapse: Lapse) -> bool {
        self.members.lock().values().any(|(_, purpose)| purpose.ends_with(lapse))
    }

    /// Ends the streams that may not outlast `lapse`. Their runs go on.
    pub fn end(&self, lapse: Lapse) {
        let members = self.members.lock();
        let ending = members.values().filter(|(_, purpose)| purpose.ends_with(lapse));
        ending.for_each(|(queue, _)| queue.cut_off(Detached::Unauthenticated(lapse)));
    }
}

impl Purpose {
    /// A request that was in order when it was made gets its whole answer, unless its credential is revoked.
    fn ends_with(self, lapse: Lapse) -> bool {
        lapse == Lapse::Revoked || self == Self::Watch
    }
}

impl StreamPass {
    /// Lets the end of the credential reach `queue`.
    pub(crate) fn bind(&mut self, queue: &Arc<Queue>) {
        if let Some(group) = &self.group {
            let key = *self.member.insert(Arc::as_ptr(queue).addr());
            group.members.lock().insert(key, (queue.clone(), self.purpose));
        }
    }
}

impl Drop for StreamPass {
    fn drop(&mut self) {
        if let (Some(group), Some(key)) = (&self.group, self.member) {
            group.members.lock().remove(&key);
        }
    }
}
