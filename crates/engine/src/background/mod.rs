//! Work that no request asks for: recovery, timers, effects, and mail from other replicas.

mod claim;
mod effects;
mod expiry;
mod relay;
mod sweep;

pub(crate) use self::{
    relay::keep_relaying,
    sweep::{keep_sweeping, recover},
};
