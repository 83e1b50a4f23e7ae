//! Lets any replica serve any thread's viewers, with nothing between the replicas but replica messages in the store.
//!
//! A replica with viewers lists itself in the thread's head. Whoever commits a change then writes to the listed
//! replicas and to the run's holder in the same transaction, so no change goes untold, and each replica message names the
//! revision before it, so none can go missing unnoticed. Deltas are no changes: the holder sends them on a timer, by
//! position, and whatever has not arrived when a reply is stored is taken from the reply.

mod feed;
mod message;
mod subscription;

pub(crate) use self::{
    feed::Feeds,
    message::{Envelope, Update, WireEvent, subscribers},
    subscription::{Mailbox, Received, Subscription},
};
