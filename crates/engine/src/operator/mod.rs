//! What an operator does to the store. It needs no [`Engine`](crate::Engine), so a command can do it beside any server.

mod adopt;
mod jobs;
mod tree;

pub(crate) use self::jobs::schedule;
pub use self::{
    adopt::{Adopted, adopt},
    jobs::{bring_forward, remove_schedule, retry_job},
    tree::{Past, past_of},
};
