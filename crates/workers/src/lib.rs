//! Runs users' Python and JavaScript in warm worker processes.
//!
//! [`Workers`] keeps a pool of processes for each language, and another for the policy. Inside each runs a shim from
//! `sdk/`, which this crate embeds and talks to over a socket of its own, so that nothing users' code prints can be
//! mistaken for an answer. What that code asks through `ctx` goes to the [`Host`] of its call.
//!
//! A call's `pool` has its `roster` choose a worker by the rules in `placement`. The call takes one of that worker's
//! `seats` and waits for a probe's answer, moving on if the worker stalls or dies. Only then is it sent, and it stays
//! in that worker's `ledger` until its code has stopped.
//!
//! It knows nothing of the engine, the store or the layout of an app folder: it is told which file to run.
//! Internal to Everthread, with no stable API.

mod bid;
mod error;
mod host;
mod language;
mod ledger;
mod lines;
mod options;
mod output;
mod placement;
mod pool;
mod probes;
mod process;
mod protocol;
mod roster;
mod runnable;
mod seats;
mod shims;
mod supervisor;
mod target;
mod worker;
mod workers;

pub use self::{
    error::{CallError, LoadError},
    host::{Ask, Host},
    options::Options,
    protocol::{Identity, Kind, ReturnedFile, Stray, ToolInfo, ToolResult},
    runnable::{Asker, RunnableCall, RunnableInfo, Said, Warning},
    workers::Workers,
};
