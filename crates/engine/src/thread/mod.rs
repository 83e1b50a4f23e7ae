//! The threads that this replica is working on, and the one way to change a thread.

mod active;
mod alarm;
mod bill;
mod budgets;
mod cancel_guard;
mod child_runs;
mod children;
mod clock;
mod effects;
mod erased_spending;
mod events;
mod handover;
mod lock;
mod mail_in;
mod mail_out;
mod playback;
mod queue;
mod reading;
mod replica;
mod requests;
mod retry;
mod run_queue;
mod runs;
mod shared_state;
mod shares;
mod stand_in;
mod temporary;
mod title;
mod tx;
mod viewer;

pub(crate) use self::{
    active::ActiveThread,
    bill::Tab,
    cancel_guard::CancelOnDrop,
    children::{describe_child, subagent_named},
    erased_spending::ErasedSpending,
    events::shared_messages,
    lock::ThreadLock,
    replica::{Assignment, Replica},
    retry::{Halt, retry_until_stored},
    stand_in::Trial,
    tx::ThreadTx,
};
pub use self::{
    playback::{Keep, Playback},
    stand_in::{ModelRequest, StandIn},
    viewer::Viewer,
};
