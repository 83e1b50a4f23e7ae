//! What replicas that share a store know of each other: who is there, and the messages that they leave.

use async_trait::async_trait;
use everthread_core::id::ReplicaId;

use crate::{Error, Result};

/// A message for another replica. One for a replica that the store has forgotten is dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplicaMessage {
    /// `None` is every other replica.
    pub to: Option<ReplicaId>,
    pub body: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mail {
    /// A message whose commit began after another's had ended comes after that one, as do later messages of one batch.
    pub messages: Vec<String>,
    /// The store had forgotten this replica, which was away for long. Messages to it may have been dropped.
    pub incomplete: bool,
}

/// The store renews this replica's lease for as long as it is open.
#[async_trait]
pub trait Fleet: Send + Sync {
    /// The oldest of the messages to this replica, which is none only if none waits. A failure loses no message.
    /// It is not called while another call is in flight.
    async fn collect(&self) -> Result<Mail>;

    /// Those of `replicas` that have left or been forgotten. It costs no query if all were there a moment ago.
    async fn gone(&self, replicas: &[ReplicaId]) -> Result<Vec<ReplicaId>>;

    /// Waits until a newer release has migrated the store, and gives the error that all writes fail with from then on.
    async fn outdated(&self) -> Error;

    /// Gives up the lease, so that any run which this replica still holds can be claimed at once.
    async fn leave(&self) -> Result<()>;
}
