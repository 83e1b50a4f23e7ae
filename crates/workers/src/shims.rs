//! The sources of `sdk/`, carried in the binary and written out for each worker.

use std::{fs, fs::Permissions, io, os::unix::fs::PermissionsExt, path::PathBuf};

use tempfile::TempDir;

use crate::language::Language;

macro_rules! embed {
    ($folder:literal: $($file:literal),* $(,)?) => {
        &[$(($file, include_str!(concat!("../../../sdk/", $folder, "/", $file)))),*]
    };
}

const PYTHON: &[(&str, &str)] = embed!("python":
    "everthread_worker.py",
    "everthread/__init__.py",
    "everthread/_context.py",
    "everthread/_worker/__init__.py",
    "everthread/_worker/call.py",
    "everthread/_worker/channel.py",
    "everthread/_worker/docstring.py",
    "everthread/_worker/errors.py",
    "everthread/_worker/event_loop.py",
    "everthread/_worker/fields.py",
    "everthread/_worker/hints.py",
    "everthread/_worker/imports.py",
    "everthread/_worker/results.py",
    "everthread/_worker/serve.py",
    "everthread/_worker/shapes.py",
    "everthread/_worker/threads.py",
    "everthread/_worker/tool.py",
);

const NODE: &[(&str, &str)] = embed!("node":
    "package.json",
    "index.js",
    "worker/call.js",
    "worker/channel.js",
    "worker/errors.js",
    "worker/hooks.js",
    "worker/imports.js",
    "worker/main.js",
    "worker/parameters.js",
    "worker/results.js",
    "worker/serve.js",
    "worker/tool.js",
    "worker/typescript.js",
);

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
