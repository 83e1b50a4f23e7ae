//! The records of decisions.

use std::collections::BTreeSet;

use async_trait::async_trait;
use everthread_core::{thread::DecisionRecord, user::Account};
use rusqlite::{Connection, Row, params};

use super::{
    Sqlite,
    sql::{Conditions, execute, integer},
};
use crate::{
    DecisionFilter, DecisionWrite, Decisions, Result, StoredDecision, decisions::DecisionColumns, decode,
    owners::tenant_column,
};

/// What [`record`] reads.
pub(super) const COLUMNS: &str = "body, outcome, content, tenant";

#[async_trait]
impl Decisions for Sqlite {
    async fn list(&self, filter: &DecisionFilter) -> Result<Vec<StoredDecision>> {
        let DecisionFilter { owners, answerer, thread, after, limit } = filter;
        let owned = if thread.is_some() { Conditions::also_of(owners) } else { Conditions::of(owners) };
        let answered = answerer.as_ref().map(|Account { tenant, user }| {
            Conditions::default()
                .and(if thread.is_some() { "+answerer = ?" } else { "answerer = ?" }, user.to_string())
                .and("tenant = ?", tenant_column(tenant.as_ref()).to_owned())
        });
        let narrowed = |conditions: Conditions| {
            let conditions = conditions.and_if("thread = ?", thread.as_ref().map(ToString::to_string));
            match after {
                Some((at, id)) => conditions.and_all("(at, interrupt) < (?, ?)", [at.0.into(), id.to_string().into()]),
                None => conditions,
            }
        };
        let (selections, limit) = (Vec::from_iter([owned].into_iter().chain(answered).map(narrowed)), *limit);
        self.readers.read(move |db| newest(db, &selections, limit)).await
    }
}

/// Each selection is read by its own index, and a record that several select is given once.
fn newest(db: &Connection, selections: &[Conditions], limit: usize) -> Result<Vec<StoredDecision>> {
    let mut keys = BTreeSet::<(i64, String)>::new();
    for conditions in selections {
        let sql = format!("SELECT at, interrupt FROM decisions WHERE {conditions} ORDER BY 1 DESC, 2 DESC LIMIT ?");
        for key in db.prepare_cached(&sql)?.query_map(conditions.params(&[integer(limit)]), |row| row.try_into())? {
            keys.insert(key?);
        }
    }
    let mut query = db.prepare_cached(&format!(
        "SELECT {COLUMNS}, (SELECT head FROM threads WHERE id = thread AND NOT orphaned)
         FROM decisions WHERE interrupt = ?"
    ))?;
    let stored = |row: &Row<'_>| {
        let head: Option<String> = row.get(4)?;
        Ok(StoredDecision { record: record(row)?, thread: head.as_deref().map(decode).transpose()? })
    };
    keys.iter().rev().take(limit).map(|(_, interrupt)| query.query_one([interrupt], |row| Ok(stored(row)))?).collect()
}

pub(super) fn record(row: &Row<'_>) -> Result<DecisionRecord> {
    DecisionColumns { body: row.get(0)?, outcome: row.get(1)?, content: row.get(2)? }.record(row.get(3)?)
}

/// Returns whether it removed anything.
pub(super) fn write(db: &Connection, write: &DecisionWrite) -> Result<bool> {
    match write {
        DecisionWrite::Forget(Account { tenant, user }) => {
            let sql = "DELETE FROM decisions WHERE owner = ? AND tenant = ? AND orphaned";
            Ok(db.prepare_cached(sql)?.execute([user.as_str(), tenant_column(tenant.as_ref())])? > 0)
        }
        DecisionWrite::Expire(before) => {
            Ok(db.prepare_cached("DELETE FROM decisions WHERE orphaned AND at < ?")?.execute([before.0])? > 0)
        }
        DecisionWrite::Move(Account { tenant, user }, to) => {
            let sql = "UPDATE decisions SET tenant = ? WHERE owner = ? AND tenant = ?";
            execute(db, sql, [to.as_str(), user.as_str(), tenant_column(tenant.as_ref())]).map(|()| false)
        }
        DecisionWrite::Restore(record) => put(db, record, true).map(|()| false),
    }
}

pub(super) fn put(db: &Connection, record: &DecisionRecord, orphaned: bool) -> Result<()> {
    let DecisionColumns { body, outcome, content } = DecisionColumns::of(record)?;
    let row = params![
        record.interrupt.as_str(),
        record.thread.as_str(),
        orphaned,
        tenant_column(record.owner.tenant.as_ref()),
        record.owner.user.as_str(),
        record.answerer().map(|account| account.user.to_string()),
        record.call.as_str(),
        record.at.0,
        record.for_approvers,
        outcome,
        body,
        content
    ];
    execute(db, "INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
}
