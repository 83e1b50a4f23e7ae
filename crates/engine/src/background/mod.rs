//! Work that no request asks for: recovery, timers, effects, and mail from other replicas.

mod effects;
mod recover;
mod sweep;

pub(crate) use self::sweep::{Alarm, Contact};
