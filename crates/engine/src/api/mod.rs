//! What the surfaces call. Each call checks the caller's access before it does anything.

mod admit;
mod answer;
mod delete;
mod endpoint;
mod exchange;
mod listing;
mod memories;
mod threads;

pub(crate) use self::exchange::CancelOnDrop;
pub use self::{
    admit::{Idempotency, RunRequest},
    answer::Resumed,
    delete::IfRunning,
    exchange::Exchange,
    listing::PendingInterrupt,
    memories::MemoryQuery,
    threads::{LiveRun, NewThread, Rejoined, ThreadHandle, Watch},
};
