//! Brings a database file up to this release's format.

use rusqlite::{Connection, TransactionBehavior};

use crate::{Error, Result};

/// Script n turns format n into format n + 1. A released script is never edited.
const SCRIPTS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// `shut_out_servers` is given the format of data that is about to be migrated. What it returns is kept until that is done.
pub(super) fn migrate<T>(connection: &mut Connection, shut_out_servers: impl FnOnce(usize) -> Result<T>) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = transaction.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    let due = SCRIPTS.get(found..).ok_or(Error::TooNew { found, known: SCRIPTS.len() })?;
    let _guard = (found > 0 && !due.is_empty()).then(|| shut_out_servers(found)).transpose()?;
    for (script, format) in due.iter().zip(found as u32 + 1..) {
        transaction.execute_batch(script)?;
        transaction.pragma_update(None, "user_version", format)?;
    }
    Ok(transaction.commit()?)
}
