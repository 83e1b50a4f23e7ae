//! Writes a backup for `everthread import`, which fills a store far faster than requests can.

use std::{
    fmt::Display,
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    process::Command,
};

use serde_json::json;
use tempfile::TempDir;

use crate::{Result, process, rig};

/// The file is removed when this is dropped.
pub(crate) struct Backup {
    pub(crate) path: PathBuf,
    _dir: TempDir,
}

impl Backup {
    /// Holds `count` lines of one `kind`, such as `job`. `record` gives the JSON for each index.
    pub(crate) fn of<T: Display>(kind: &str, count: usize, mut record: impl FnMut(usize) -> T) -> Result<Self> {
        let dir = rig::scratch()?;
        let path = dir.path().join("backup.jsonl");
        let mut file = BufWriter::new(File::create(&path)?);
        writeln!(file, "{}", json!({"everthread_backup": {"version": 2}}))?;
        for index in 0..count {
            writeln!(file, r#"{{"{kind}":{}}}"#, record(index))?;
        }
        file.flush()?;

        let mut counts = json!({"threads": 0, "entries": 0, "items": 0, "files": 0, "shared": 0, "memories": 0});
        counts[format!("{kind}s")] = count.into();
        let checksum = process::output(Command::new("sha256sum").stdin(File::open(&path)?))?;
        writeln!(file, "{}", json!({"end": {"counts": counts, "sha256": checksum.split(' ').next()}}))?;
        file.flush()?;
        Ok(Self { path, _dir: dir })
    }
}
