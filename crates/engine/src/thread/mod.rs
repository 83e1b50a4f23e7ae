//! The threads that this replica is working on, and the one way to change a thread.

mod active;
mod children;
mod lock;
mod permits;
mod queue;
mod tx;
mod viewer;

pub(crate) use self::{
    active::{ActiveThread, ActiveThreads, RunnerLink},
    children::{describe_child, subagent_named},
    lock::ThreadLock,
    permits::{RunPermit, RunPermits},
    tx::{ThreadTx, retry_on_conflict},
};
pub use self::{queue::Delivery, viewer::Viewer};
