//! What a replica has only so much of, and how much of each one user may take.

use std::{num::NonZero, sync::LazyLock, thread::available_parallelism};

use everthread_core::user::User;

use super::replica::Replica;
use crate::{
    error::{Error, Result},
    quota::{Demand, Exceeded, Quota, Reservation},
};

/// A user who is no operator may take one in so many of the bytes that a limit allows.
const SHARES: usize = 4;
/// What all the workflows that doze may keep of their histories, in bytes.
const DOZING_BYTES: usize = 256 << 20;
/// What a workflow that dozes counts for at least, since its worker holds memory for it too.
const LEAST_DOZING_BYTES: usize = 128 << 10;

static CORES: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, NonZero::get));

#[derive(Default)]
pub(super) struct Quotas {
    /// Runs and effects that are being worked on.
    runs: Quota,
    bytes_in_flight: Quota,
    histories: Quota,
    dozers: Quota,
    long_reads: Quota,
    large_bodies: Quota,
    large_answers: Quota,
}

impl Replica {
    /// A permit for one of `owner`'s runs or effects.
    pub(crate) fn try_permit(&self, owner: &User) -> Result<Reservation> {
        self.reserve_run(self.run_of(owner))
    }

    /// Like [`Self::try_permit`], whatever the owner has going already.
    pub(crate) fn try_permit_past_share(&self, owner: &User) -> Result<Reservation> {
        self.reserve_run(Demand { share: usize::MAX, ..self.run_of(owner) })
    }

    /// Fails as [`Self::try_permit`] would, but takes no permit.
    pub(crate) fn check_permit(&self, owner: &User) -> Result<()> {
        self.check_run(&self.run_of(owner))
    }

    pub(crate) fn check_permit_past_share(&self, owner: &User) -> Result<()> {
        self.check_run(&Demand { share: usize::MAX, ..self.run_of(owner) })
    }

    pub(crate) async fn await_permit(&self, owner: &User) -> Reservation {
        self.quotas.runs.reserve(self.run_of(owner)).await
    }

    /// Whether any run or effect is being worked on.
    pub(crate) fn has_permits_out(&self) -> bool {
        self.quotas.runs.is_in_use()
    }

    /// For a run that the store has already given to this replica.
    pub(crate) fn force_permit(&self, owner: &User) -> Reservation {
        self.quotas.runs.force(self.run_of(owner))
    }

    /// Room for `bytes` of a body or an answer.
    pub(crate) fn try_room_in_flight(&self, user: &User, bytes: usize) -> Result<Reservation> {
        self.quotas.bytes_in_flight.try_reserve(self.in_flight(user, bytes)).map_err(|exceeded| match exceeded {
            Exceeded::Total(limit) => Error::TooManyBytes(limit),
            Exceeded::Share(share) => Error::TooManyUserBytes(share),
        })
    }

    pub(crate) async fn await_room_in_flight(&self, user: &User, bytes: usize) -> Reservation {
        self.quotas.bytes_in_flight.reserve(self.in_flight(user, bytes)).await
    }

    pub(crate) fn force_room_in_flight(&self, user: &User, bytes: usize) -> Reservation {
        self.quotas.bytes_in_flight.force(self.in_flight(user, bytes))
    }

    /// Room for a run to keep `bytes` of its history in memory.
    pub(crate) fn try_room_for_history(&self, owner: &User, bytes: usize) -> Option<Reservation> {
        self.quotas.histories.try_reserve(self.history_of(owner, bytes)).ok()
    }

    pub(crate) async fn await_room_for_history(&self, owner: &User, bytes: usize) -> Reservation {
        self.quotas.histories.reserve(self.history_of(owner, bytes)).await
    }

    /// Room to keep a sleeping workflow, with `bytes` of history, in memory.
    pub(crate) fn try_room_to_doze(&self, owner: &User, bytes: usize) -> Option<Reservation> {
        self.quotas.dozers.try_reserve(share_of(DOZING_BYTES, owner, bytes.max(LEAST_DOZING_BYTES))).ok()
    }

    /// A turn to read much of one of `owner`'s threads.
    pub(crate) async fn await_turn_to_read(&self, owner: &User) -> Reservation {
        self.quotas.long_reads.reserve(turn_among(usize::MAX, owner)).await
    }

    /// A turn to have a large request body in memory.
    pub(crate) async fn await_turn_for_body(&self, user: &User) -> Reservation {
        self.quotas.large_bodies.reserve(turn_among(CORES.max(2), user)).await
    }

    /// A turn to make a large answer. Until that is made, and so has a size, nothing else bounds its memory.
    pub(crate) async fn await_turn_for_answer(&self, user: &User) -> Reservation {
        self.quotas.large_answers.reserve(turn_among(CORES.max(2), user)).await
    }

    fn reserve_run(&self, demand: Demand) -> Result<Reservation> {
        self.refuse_if_draining()?;
        self.quotas.runs.try_reserve(demand).map_err(too_many_runs)
    }

    fn check_run(&self, demand: &Demand) -> Result<()> {
        self.refuse_if_draining()?;
        self.quotas.runs.check(demand).map_err(too_many_runs)
    }

    fn run_of(&self, owner: &User) -> Demand {
        let limits = *self.catalog().limits();
        let share = if owner.is_operator() { usize::MAX } else { limits.user_runs };
        Demand { user: owner.account(), amount: 1, total: limits.active_runs, share }
    }

    fn history_of(&self, owner: &User, bytes: usize) -> Demand {
        share_of(self.catalog().limits().history_in_memory, owner, bytes)
    }

    fn in_flight(&self, user: &User, bytes: usize) -> Demand {
        share_of(self.catalog().limits().bytes_in_flight, user, bytes)
    }
}

fn too_many_runs(exceeded: Exceeded) -> Error {
    match exceeded {
        Exceeded::Total(limit) => Error::TooManyRuns(limit),
        Exceeded::Share(limit) => Error::TooManyUserRuns(limit),
    }
}

fn share_of(total: usize, user: &User, amount: usize) -> Demand {
    Demand { user: user.account(), amount, total, share: if user.is_operator() { total } else { total / SHARES } }
}

/// One user's turns keep half of the cores busy at most.
fn turn_among(total: usize, user: &User) -> Demand {
    Demand { user: user.account(), amount: 1, total, share: CORES.div_ceil(2) }
}
