//! Brings a database up to this release's format.

use super::{pool::Pool, sql::params};
use crate::{Error, Result};

/// Script n turns format n into format n + 1. A released script is never edited.
const SCRIPTS: &[&str] = &[concat!(
    include_str!("migrations/1/tables.sql"),
    include_str!("migrations/1/commit.sql"),
    include_str!("migrations/1/reads.sql"),
    include_str!("migrations/1/fleet.sql"),
)];

/// A catalogue query, unlike a look-up by name, sees what was committed while a lock was waited for.
const HAS_FORMAT: &str = "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'everthread' AND tablename = 'format')";

/// A database that is up to date is only read, so its user needs no right to create anything.
pub(super) async fn migrate(pool: &Pool) -> Result<()> {
    loop {
        let found = format(pool).await?;
        match SCRIPTS.get(found) {
            Some(script) => {
                let result = pool.without_limit().query(&once(script, found), &params![]).await;
                // Under a stricter isolation level than the default, the loser of a race does not see that it lost.
                if format(pool).await? == found {
                    result?;
                }
            }
            None if found == SCRIPTS.len() => return Ok(()),
            None => return Err(Error::TooNew { found, known: SCRIPTS.len() }),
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
