//! Threads, messages, runs and events, and the pure rules that move them.
//!
//! A thread is a small head ([`Thread`]) and an append-only [`History`]. A [`Draft`] describes one atomic change to
//! both, [`History::next_step`] says what a run does next, and [`History::conversation`] is what a model may be sent.
//!
//! This crate does no I/O and knows no wire format. Its `serde` forms are the stored format: a change to one must
//! still read what earlier releases wrote. Like every Everthread crate it is internal, with no stable API.

mod budget;
mod call;
mod client;
mod compaction;
mod conversation;
mod digest;
mod draft;
mod event;
mod file;
mod history;
mod id;
mod inbox;
mod item;
pub mod json;
mod lifecycle;
mod memory;
mod message;
mod permission;
mod prompt;
mod sides;
mod step;
pub mod text;
mod thread;
mod time;

pub use self::{
    budget::*, call::*, client::*, compaction::*, conversation::*, digest::*, draft::*, event::*, file::*, history::*,
    id::*, inbox::*, item::*, lifecycle::*, memory::*, message::*, permission::*, prompt::*, sides::*, step::*,
    thread::*, time::*,
};

/// Keeps default values out of stored records.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
