//! Writes a small working app.

use std::{fs, path::Path};

use crate::{Error, Result, banner::quoted};

macro_rules! template {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../template/", $path)))),*]
    };
}

const APP: [(&str, &str); 5] = template!(
    "everthread.toml",
    "scripted.yaml",
    "agents/assistant/agent.md",
    "agents/assistant/tools/local_time.py",
    "cases/assistant.yaml"
);
/// Secrets and data, which must stay out of version control.
const UNTRACKED: [&str; 2] = [".env", ".everthread/"];

pub(crate) fn run(dir: &Path) -> Result<()> {
    if let Some(taken) = APP.iter().map(|(name, _)| dir.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::Exists(taken));
    }
    for (name, text) in APP {
        write(&dir.join(name), text.as_bytes())?;
        println!("  {name}");
    }
    ignore_in_git(&dir.join(".gitignore"))?;
    let dir = quoted(&dir.to_string_lossy()).to_string();
    println!("\nServe it with:\n  everthread dev {dir}\nTest it with:\n  everthread test {dir}");
    Ok(())
}

fn ignore_in_git(path: &Path) -> Result<()> {
    let mut rules = if path.exists() { fs::read(path)? } else { Vec::new() };
    for rule in UNTRACKED {
        if !String::from_utf8_lossy(&rules).lines().any(|line| line.trim() == rule) {
            if rules.last().is_some_and(|&last| last != b'\n') {
                rules.push(b'\n');
            }
            rules.extend(format!("{rule}\n").bytes());
        }
    }
    write(path, &rules)
}

/// Makes the file's folder if need be.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, bytes));
    written.map_err(|source| Error::Write { path: path.to_owned(), source })
}
