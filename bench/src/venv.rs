//! The rivals' virtual environments, under `target/bench`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Result, process};

/// The rivals' apps, and the pins of their packages.
pub(crate) const RIVALS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rivals");
const VENVS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/bench");

/// Returns the interpreter of an environment that holds `rivals/NAME.txt`, which `python` makes if need be.
pub(crate) fn obtain(name: &str, python: &Path) -> Result<PathBuf> {
    let pins = Path::new(RIVALS).join(name).with_extension("txt");
    let venv = Path::new(VENVS).join(name);
    let (interpreter, installed) = (venv.join("bin/python"), venv.join(".installed"));
    if fs::read(&installed).ok() == Some(fs::read(&pins)?) {
        return Ok(interpreter);
    }
    eprintln!("  installing {name}");
    let check = "import sys; sys.version_info >= (3, 12) or sys.exit('Python 3.12 or newer is needed; see --python')";
    process::output(Command::new(python).args(["-c", check]))?;
    process::output(Command::new(python).args(["-m", "venv", "--clear"]).arg(&venv))?;
    process::output(Command::new(&interpreter).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(&pins))?;
    fs::copy(pins, installed)?;
    Ok(interpreter)
}
