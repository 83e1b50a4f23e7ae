//! Starts the real binary on a throw-away app, against a scripted model on loopback.
//!
//! A test should read as its scenario, and wait on events rather than on time. Everything here panics on the
//! unexpected, since that is a failed test. It is internal to Everthread, with no stable API.
#![allow(clippy::unwrap_used)]

mod api;
mod app;
mod client;
mod code;
mod database;
mod model;
mod postgres;
mod process;
mod receiver;
mod runs;
mod socket;
mod sse;
mod steps;
mod users;

use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use self::{
    api::*, app::*, client::*, code::*, database::*, model::*, postgres::*, process::*, receiver::*, runs::*,
    socket::*, sse::*, steps::*,
};

/// How long anything may take before a test gives up on it.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for something that sends no event.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

/// One field of each value in a list, to compare as a whole.
pub fn each<'a>(values: impl IntoIterator<Item = &'a Value>, pointer: &str) -> Value {
    values.into_iter().map(|value| value.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// The named members of an object, to compare as a whole. Each must be present, even if null.
#[track_caller]
fn members(object: &Value, names: &[&str]) -> Value {
    let member = |name: &&str| object.get(name).unwrap_or_else(|| panic!("no {name} in {object}")).clone();
    names.iter().map(|name| (*name, member(name))).collect()
}

/// Asserts that `object` has every member of `expected`. It may have others.
#[track_caller]
pub fn assert_has(object: &Value, expected: Value) {
    let names: Vec<_> = expected.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(members(object, &names), expected);
}

/// Whether `program` can be run. If not, the test is skipped aloud, except in CI, where it fails.
pub fn have(program: &str) -> bool {
    let found =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(program).is_file());
    found || skip(&format!("{program} is not installed"))
}

/// Says why a test cannot run, past the harness's capture of output, and returns false.
pub fn skip(why: &str) -> bool {
    use std::io::Write;
    assert!(std::env::var_os("CI").is_none(), "{why}");
    let _ = writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test"));
    false
}

/// Leaves the test unless all the programs are installed.
#[macro_export]
macro_rules! needs {
    ($($program:expr),+) => {
        if $(!$crate::have($program))||+ {
            return;
        }
    };
}
