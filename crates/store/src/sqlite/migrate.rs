//! Brings a database file up to this release's format.

use rusqlite::{Connection, TransactionBehavior};

use crate::{Error, Result};

/// Script n turns format n into format n + 1. A released script is never edited.
const SCRIPTS: &[&str] = &[include_str!("migrations/1.sql")];

pub(super) fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = transaction.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    let due = SCRIPTS.get(found..).ok_or(Error::TooNew { found, known: SCRIPTS.len() })?;
    for (script, format) in due.iter().zip(found as u32 + 1..) {
        transaction.execute_batch(script)?;
        transaction.pragma_update(None, "user_version", format)?;
    }
    Ok(transaction.commit()?)
}
