//! Runs users' Python and JavaScript in warm worker processes.
//!
//! [`Workers`] keeps one process a language. Inside it runs a shim from `sdk/`, which this crate embeds and talks to
//! over a socket of its own, so that nothing users' code prints can be mistaken for an answer. What that code
//! asks through `ctx` goes to the [`Host`] of its call.
//!
//! It knows nothing of the engine, the store or the layout of an app folder: it is told which file to run.
//! Internal to Everthread, with no stable API.

mod error;
mod host;
mod language;
mod ledger;
mod lines;
mod output;
mod pool;
mod process;
mod protocol;
mod shims;
mod supervisor;
mod worker;
mod workers;

pub use self::{
    error::{CallError, LoadError},
    host::{Ask, Host},
    protocol::{Identity, Kind, ToolInfo},
    workers::{Options, Workers},
};
