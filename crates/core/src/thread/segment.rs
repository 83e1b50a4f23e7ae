//! The segment that a thread has in flight, and the lease under which a replica works on it.

use serde::{Deserialize, Serialize};

use crate::{
    id::{Fence, ReplicaId, RouteKey, SegmentId, Seq},
    run::Trigger,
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
    /// Set while a workflow sleeps, which it does without a lease.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sleeps_until: Option<Micros>,
    /// How often the run has lost its server since it last stored a message.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub losses: u8,
    /// Somebody asked it to stop. Stored, so that recovery does not undo the request.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub stopping: bool,
    /// Its client cannot come back to it, so it is cancelled where another run would be handed over.
    #[serde(rename = "leashed", default, skip_serializing_if = "crate::is_default")]
    pub cancels_on_handover: bool,
}

impl Segment {
    /// A run that is lost this often without progress is probably what kills its servers.
    pub const MAX_LOSSES: u8 = 3;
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
