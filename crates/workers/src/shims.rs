//! The sources of `sdk/`, carried in the binary and written out for each worker.

use std::{fs, fs::Permissions, io, os::unix::fs::PermissionsExt, path::PathBuf};

use tempfile::TempDir;

use crate::language::Language;

// Each file's name and text, as `build.rs` lists them.
const PYTHON: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python.rs"));
const NODE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/node.rs"));

/// Writes a shim to a private folder, never to the app's, which may be read-only. Also returns the file to run.
pub(crate) fn unpack(language: Language) -> io::Result<(TempDir, PathBuf)> {
    let folder = tempfile::Builder::new().prefix("everthread-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let (base, files, main) = match language {
        Language::Python => (folder.path().to_owned(), PYTHON, "everthread_worker.py"),
        // Node knows a package by the name of its folder.
        Language::Node => (folder.path().join("everthread"), NODE, "worker/main.js"),
    };
    for (name, source) in files {
        let file = base.join(name);
        fs::create_dir_all(file.parent().unwrap_or(&base))?;
        fs::write(file, source)?;
    }
    Ok((folder, base.join(main)))
}
