//! Threads, messages, runs and events, and the pure rules that move them.
//!
//! A thread is a small head ([`thread::Thread`]) and an append-only [`history::History`]. A [`thread::ThreadChange`]
//! describes one atomic change to both. The history says what a run does next, and what a model may be sent.
//!
//! This crate does no I/O and knows no wire format. Its `serde` forms are the stored format: a change to one must
//! still read what earlier releases wrote. Like every Everthread crate it is internal, with no stable API.

pub mod activity;
pub mod charset;
pub mod context;
pub mod display;
pub mod event;
pub mod file;
pub mod graph;
pub mod history;
pub mod hook;
pub mod id;
pub mod interrupt;
pub mod job;
pub mod json;
pub mod ledger;
pub mod memory;
pub mod message;
pub mod run;
pub mod text;
pub mod thread;
pub mod time;
pub mod timeline;
pub mod timetable;
pub mod user;

/// Keeps default values out of stored records.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a field that is there as `Some`, even if it is null.
fn present<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
