//! Work that no request asks for: recovery, timers, effects, jobs, retention, and mail from other replicas.

mod cancellation;
mod claim;
mod declared;
mod deletion;
mod delivery;
mod dispatch;
mod effects;
mod erasure;
mod expiry;
mod jobs;
mod maker;
mod relay;
mod retention;
mod sweep;
mod tick;
mod title;

pub use self::deletion::IfRunning;
pub(crate) use self::{
    deletion::delete,
    dispatch::Dispatcher,
    erasure::erase,
    jobs::rewrite_jobs,
    maker::has_lost_token,
    relay::keep_relaying,
    retention::keep_expiring,
    sweep::{Sweep, keep_sweeping},
    tick::{begin_on, run_now},
};
