//! Brings a database up to this release's format.

use super::{
    pool::Pool,
    sql::{integer, params},
};
use crate::{Error, Result};

/// Script n turns format n into format n + 1. A released script is never edited.
const SCRIPTS: &[&str] = &[
    concat!(
        include_str!("migrations/1/tables.sql"),
        include_str!("migrations/1/commit.sql"),
        include_str!("migrations/1/reads.sql"),
        include_str!("migrations/1/fleet.sql"),
    ),
    concat!(
        include_str!("migrations/2/fence.sql"),
        include_str!("migrations/2/tables.sql"),
        include_str!("migrations/2/counts.sql"),
        include_str!("migrations/2/jobs.sql"),
        include_str!("migrations/2/ledger.sql"),
        include_str!("migrations/2/search.sql"),
        include_str!("migrations/2/commit.sql"),
        include_str!("migrations/2/reads.sql"),
        include_str!("migrations/2/fleet.sql"),
    ),
];

/// The format that this release reads and writes. The database refuses its writes once it is in another.
pub(super) const FORMAT: usize = SCRIPTS.len();

/// What a migration does about servers of an older release that are running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OlderServers {
    /// They can no longer write.
    Fence,
    /// It fails, and changes nothing.
    Spare,
}

/// A catalogue query, unlike a look-up by name, sees what was committed while a lock was waited for.
const HAS_FORMAT: &str = "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'everthread' AND tablename = 'format')";

/// A database that is up to date is only read, so its user needs no right to create anything.
pub(super) async fn migrate(pool: &Pool, older_servers: OlderServers) -> Result<()> {
    loop {
        let found = format(pool).await?;
        match SCRIPTS.get(found) {
            Some(script) => {
                if older_servers == OlderServers::Spare && found > 0 && is_served_in(pool, found).await? {
                    return Err(Error::ServedByOlder { found });
                }
                let result = pool.without_limit().query(&once(script, found), &params![]).await;
                // Under a stricter isolation level than the default, the loser of a race does not see that it lost.
                if format(pool).await? == found {
                    result?;
                }
            }
            None if found == FORMAT => return Ok(()),
            None => return Err(Error::TooNew { found, known: FORMAT }),
        }
    }
}

async fn format(pool: &Pool) -> Result<usize> {
    let row = pool.row(&format!("SELECT {HAS_FORMAT}, current_setting('server_encoding')"), &params![]).await?;
    let encoding: &str = row.try_get(1)?;
    if !matches!(encoding, "UTF8" | "SQL_ASCII") {
        return Err(Error::Refused(format!("its encoding is {encoding}; create the database with ENCODING 'UTF8'")));
    }
    if !row.try_get::<_, bool>(0)? {
        return Ok(0);
    }
    let row = pool.row("SELECT version FROM everthread.format", &params![]).await?;
    Ok(row.try_get::<_, i32>(0)? as usize)
}

/// Asks for the format again, since a newer server may have migrated the database and joined in the meantime.
async fn is_served_in(pool: &Pool, format: usize) -> Result<bool> {
    let sql = "SELECT FROM everthread.replicas, everthread.format WHERE version = $1 AND renewed_at + lease > now()";
    Ok(!pool.query(sql, &params![integer(format)]).await?.is_empty())
}

/// One statement that runs `script` unless another replica got there first.
fn once(script: &str, from: usize) -> String {
    format!(
        "DO $migration$ BEGIN
            PERFORM pg_advisory_xact_lock(hashtext('everthread.format'), 0);
            IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'everthread') THEN
                CREATE SCHEMA everthread;
            END IF;
            IF NOT {HAS_FORMAT} THEN
                CREATE TABLE everthread.format (version integer NOT NULL);
                INSERT INTO everthread.format VALUES (0);
            END IF;
            UPDATE everthread.format SET version = version + 1 WHERE version = {from};
            IF FOUND THEN
                EXECUTE $script${script}$script$;
            END IF;
        END $migration$"
    )
}
