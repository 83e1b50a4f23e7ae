//! A throw-away PostgreSQL cluster with the default settings, so with fsync on.

use std::{
    fs,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{
    Result,
    process::{self, Process},
    rig,
};

const NOBODY: u32 = 65534;

pub(crate) struct Postgres {
    pub(crate) process: Process,
    pub(crate) url: String,
    dir: TempDir,
}

impl Postgres {
    pub(crate) async fn start() -> Result<Self> {
        let dir = rig::scratch()?;
        let password = rig::secret();
        let password_file = dir.path().join("password");
        fs::write(&password_file, &password)?;
        if rustix::process::geteuid().is_root() {
            chown(dir.path(), Some(NOBODY), None)?;
            chown(password_file, Some(NOBODY), None)?;
        }
        let settings = "-D data -U postgres --auth scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync";
        process::output(command("initdb", dir.path())?.args(settings.split(' ')))?;

        let port = process::free_port()?.to_string();
        let url = format!("postgresql://postgres:{password}@127.0.0.1:{port}/postgres");
        let mut server = command("postgres", dir.path())?;
        server.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", ""]);
        let mut process = Process::spawn(&mut server, dir.path().join("log"))?;
        process.wait_until(async || query(&url, dir.path(), "SELECT 1").is_ok()).await?;
        Ok(Self { process, url, dir })
    }

    /// Does now what the cluster would do in the minutes after an import, so that no measurement pays for it.
    pub(crate) fn settle(&self) -> Result {
        ["VACUUM ANALYZE", "CHECKPOINT"].iter().try_for_each(|sql| query(&self.url, self.dir.path(), sql).map(drop))
    }

    /// The bytes in the application's tables and their indexes, without the catalog and the write-ahead log.
    pub(crate) fn stored(&self) -> Result<f64> {
        self.number("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
    }

    /// How many transactions have committed between two readings of [`Self::logged`].
    pub(crate) fn commits(&self, from: f64, to: f64) -> Result<f64> {
        query(&self.url, self.dir.path(), "CREATE EXTENSION IF NOT EXISTS pg_walinspect")?;
        let records = format!("pg_get_wal_records_info('0/0'::pg_lsn + {from}, '0/0'::pg_lsn + {to})");
        self.number(&format!("SELECT count(*) FROM {records} WHERE record_type = 'COMMIT'"))
    }

    /// The bytes of write-ahead log so far.
    pub(crate) fn logged(&self) -> Result<f64> {
        self.number("SELECT pg_current_wal_flush_lsn() - '0/0'")
    }

    fn number(&self, sql: &str) -> Result<f64> {
        Ok(query(&self.url, self.dir.path(), sql)?.trim().parse()?)
    }
}

fn query(url: &str, dir: &Path, sql: &str) -> Result<String> {
    // The password goes in the environment, because every user can read a command line.
    let mut url = url::Url::parse(url)?;
    let mut psql = command("psql", dir)?;
    psql.envs(url.password().map(|password| ("PGPASSWORD", password)));
    _ = url.set_password(None);
    process::output(psql.args(["--tuples-only", "--command", sql, url.as_str()]))
}

fn command(program: &str, dir: &Path) -> Result<Command> {
    let mut command = process::clean_command(process::find(program, debian_folder())?, dir);
    // PostgreSQL refuses to run as root.
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(command)
}

fn debian_folder() -> Option<PathBuf> {
    fs::read_dir("/usr/lib/postgresql").ok()?.flatten().map(|version| version.path().join("bin")).max()
}
