//! How long a newcomer waits for the install, and a developer for a test.

use std::{fs, path::Path, process::Command, time::Instant};

use tempfile::TempDir;

use crate::{
    Result, process,
    report::{Readings, Row, Target, Unit},
    rig::{self, Rig},
};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const FIRST_RELEASE: &str = "cc97a87";
/// Every change to a thread goes through this file.
const EDITED: &str = "crates/engine/src/thread/tx.rs";

pub(super) fn measure(rig: &Rig) -> Result<Vec<Row>> {
    if rig.size(false, true) {
        eprintln!("  left out, since a build has no smaller size");
        return Ok(Vec::new());
    }
    let row = |label, seconds, target| Row::new(label, Unit::Seconds, Readings::alone(seconds), target);
    let first = install(FIRST_RELEASE)?;
    Ok(vec![
        row("`cargo install` of the first release", first, None),
        row("`cargo install`", install("HEAD")?, Some(Target::Growth { from: first, factor: 0.75 })),
        row("From an edit in the engine to its tests' end", edit_and_test()?, Some(Target::AtMost(60.0))),
    ])
}

fn install(commit: &str) -> Result<f64> {
    let clone = clone(commit)?;
    cargo(clone.path(), "install --locked --path crates/everthread --root installed")
}

fn edit_and_test() -> Result<f64> {
    let clone = clone("HEAD")?;
    let test = || cargo(clone.path(), "test --locked --package everthread-engine");
    test()?;
    // Code knows its line numbers, so this changes every function in the file.
    let file = clone.path().join(EDITED);
    fs::write(&file, format!("\n{}", fs::read_to_string(&file)?))?;
    test()
}

/// With nothing built, and all its crates downloaded.
fn clone(commit: &str) -> Result<TempDir> {
    eprintln!("  building {commit}");
    let dir = rig::scratch()?;
    let git = |args: &[&str]| process::output(Command::new("git").args(args).current_dir(&dir));
    git(&["clone", "--no-checkout", REPOSITORY, "."])?;
    git(&["checkout", commit])?;
    cargo(dir.path(), "fetch --locked")?;
    Ok(dir)
}

/// Returns the seconds that it took.
fn cargo(dir: &Path, args: &str) -> Result<f64> {
    let start = Instant::now();
    process::output(Command::new("cargo").args(args.split(' ')).current_dir(dir).env("CARGO_TARGET_DIR", "target"))?;
    Ok(start.elapsed().as_secs_f64())
}
