//! The segment that a thread has in flight, and the lease under which a replica works on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    id::{Fence, ReplicaId, RouteKey, SegmentId, Seq},
    run::{Cause, Outcome, Trigger},
    time::Micros,
};

/// The stretch of a run that a thread has in flight, from a start, a resume or a retry to a park or the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub id: SegmentId,
    pub route: RouteKey,
    pub trigger: Trigger,
    /// The end of the history as the segment found it.
    pub anchor: Seq,
    /// `None` between a server's release of the run and the next one's claim.
    pub lease: Option<Lease>,
    /// The end of the history when somebody else last wrote what its runner may be waiting for.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub news: Seq,
    /// Set while a workflow sleeps, which it does without a lease.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sleeps_until: Option<Micros>,
    /// The runner that keeps a sleeping workflow in memory, and takes this lease up again when it wakes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dozer: Option<Lease>,
    /// The runner that has called a handler, and has not yet stored that it returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handling: Option<Fence>,
    /// A handler's turn was cut off, so the run fails whatever its later turns do.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cut_off: bool,
    /// How often the run has lost its server or its worker since it last stored a message.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub losses: u8,
    /// Somebody asked it to stop. Stored, so that recovery does not undo the request.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub stopping: bool,
    /// Its client cannot come back to it, so it is cancelled where another run would move to another replica.
    #[serde(rename = "leashed", default, skip_serializing_if = "crate::is_default")]
    pub cancels_on_move: bool,
}

impl Segment {
    /// A run that is lost this often without progress is probably what kills its servers.
    pub const MAX_LOSSES: u8 = 3;
    /// How long a runner that dozes has to wake its workflow, before any replica may.
    const DOZERS_LEAD: Duration = Duration::from_secs(1);

    /// Whether it waits for any replica that has room for it.
    pub fn is_released(&self) -> bool {
        self.lease.is_none() && self.sleeps_until.is_none()
    }

    /// From when a sleeping segment may be claimed.
    pub fn wakes_at(&self) -> Option<Micros> {
        self.sleeps_until.map(|until| if self.dozer.is_some() { until + Self::DOZERS_LEAD } else { until })
    }

    /// How the run must end if it has been lost too often.
    pub fn failure_by_loss(&self) -> Option<Outcome> {
        let message = || format!("The run lost its server {} times in a row without making progress", self.losses);
        (self.losses >= Self::MAX_LOSSES && !self.stopping).then(|| Outcome::failed(Cause::Lost, message()))
    }

    /// Whether it was lost once more while it was being failed. Its history may be too much for a server to read.
    pub fn is_beyond_reading(&self) -> bool {
        self.losses > Self::MAX_LOSSES
    }
}

/// One server's hold on a run. It lasts as long as the store counts the replica as alive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub replica: ReplicaId,
    pub fence: Fence,
}

impl Lease {
    pub(crate) fn new(replica: &ReplicaId) -> Self {
        Self { replica: replica.clone(), fence: Fence::generate() }
    }
}
