//! A command's own folder, which is removed however the call or the server ends.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::process::Watcher;
use crate::private::SCRATCH_PREFIX;

/// A first try fails on a folder that was made read-only, or that a dying command still writes to.
const SWEEP: &str = r#"for _ in 1 2 3 4 5; do rm -rf "$1" && exit; chmod -R u+rwX "$1"; sleep 0.2; done"#;

/// Dropping this removes the folder in the background.
pub(super) struct Scratch {
    path: PathBuf,
    sweeper: Watcher,
}

impl Scratch {
    pub(super) fn create() -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix(SCRATCH_PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
        let path = folder.path().canonicalize()?;
        let scratch = Self { sweeper: Watcher::start(SWEEP, &[path.as_os_str()])?, path };
        _ = folder.keep();
        [scratch.files(), scratch.home(), scratch.temp()].iter().try_for_each(fs::create_dir)?;
        Ok(scratch)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where the thread's files are copied to.
    pub(super) fn files(&self) -> PathBuf {
        self.path.join("files")
    }

    pub(super) fn home(&self) -> PathBuf {
        self.path.join("home")
    }

    pub(super) fn temp(&self) -> PathBuf {
        self.path.join("tmp")
    }

    pub(super) async fn remove(self) {
        self.sweeper.finish().await;
    }
}
