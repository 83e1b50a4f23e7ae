//! Threads, messages, runs and events, and the pure rules that move them.
//!
//! A thread is a small head ([`Thread`]) and an append-only [`History`]. A [`ThreadChange`] describes one atomic change to
//! both, [`History::next_step`] says what a run does next, and [`History::conversation`] is what a model may be sent.
//!
//! This crate does no I/O and knows no wire format. Its `serde` forms are the stored format: a change to one must
//! still read what earlier releases wrote. Like every Everthread crate it is internal, with no stable API.

mod budget;
mod call;
mod change;
mod client;
mod compaction;
mod conversation;
mod digest;
mod event;
mod file;
mod history;
mod id;
mod interrupt;
mod item;
pub mod json;
mod lifecycle;
mod memory;
mod message;
mod permission;
mod queue;
mod sides;
mod step;
pub mod text;
mod thread;
mod time;

pub use self::{
    budget::*, call::*, change::*, client::*, compaction::*, conversation::*, digest::*, event::*, file::*, history::*,
    id::*, interrupt::*, item::*, lifecycle::*, memory::*, message::*, permission::*, queue::*, sides::*, step::*,
    thread::*, time::*,
};

/// Keeps default values out of stored records.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
