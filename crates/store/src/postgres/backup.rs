//! Lists every row under one snapshot, and loads a backup in one transaction.
//!
//! Unlike all other exchanges, these span many statements and take as long as they take. Each has a connection that
//! no pool gets back, so however it ends, closing the connection ends the transaction.

use std::pin::pin;

use async_trait::async_trait;
use deadpool_postgres::ClientWrapper;
use everthread_core::time::Micros;
use futures_util::TryStreamExt;
use tokio::sync::mpsc::Sender;

use super::{
    Postgres, decisions,
    failure::Failure,
    ledger::{SCHEMA, charge},
    migrate::FORMAT,
    sql::{Params, params, record},
    steps::Encoded,
};
use crate::{
    Batch, Embedding, Error, Result,
    backup::{Backups, Restore, Row, abandoned, in_thread, text},
    ledger::all_charges,
};

/// The other end of a pipe sets the pace. And a plan that is made while a table is empty must not scan it once full.
const SETTINGS: &str = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
                        SET LOCAL enable_seqscan = off; SET LOCAL jit = off";

const TABLES: &str = "everthread.threads, everthread.entries, everthread.items, everthread.files, everthread.shared,
                      everthread.memories, everthread.runs, everthread.jobs, everthread.words, everthread.audiences,
    everthread.ledger_new, everthread.ledger, everthread.ledger_days, everthread.spending,
    everthread.decisions, everthread.feedback, everthread.message_words";

/// All that a thread holds, in one round trip. The second column says which table a row is from.
const HOLDINGS: &str = "
    SELECT body, 'entry', seq, NULL AS name, NULL::bytea AS detail, NULL::bytea, 1 AS rank,
        NULL AS outcome, NULL AS content, NULL AS tenant_name
    FROM everthread.entries WHERE thread = $1
    UNION ALL SELECT body, 'run', created_at, id, NULL, NULL, 2, NULL, NULL, NULL
    FROM everthread.runs WHERE thread = $2
    UNION ALL SELECT value, 'item', NULL, shelf, key, NULL, 3, NULL, NULL, NULL
    FROM everthread.items WHERE thread = $1
    UNION ALL SELECT NULL, 'file', NULL, path, mime_type, bytes, 4, NULL, NULL, NULL
    FROM everthread.files WHERE thread = $1
    UNION ALL SELECT body, 'decision', at, interrupt, NULL, NULL, 5, outcome, content, tenant_name
    FROM everthread.decisions WHERE thread = $2 AND NOT orphaned
    UNION ALL SELECT body, 'feedback', at, message, NULL, NULL, 6, NULL, NULL, NULL
    FROM everthread.feedback WHERE thread = $2
    ORDER BY rank, seq, name, detail";

#[async_trait]
impl Backups for Postgres {
    async fn dump(&self, rows: Sender<Row>) -> Result<()> {
        let transaction = self.begin("ISOLATION LEVEL REPEATABLE READ, READ ONLY").await?;
        Dump { transaction, rows }.everything().await
    }

    async fn restore(&self) -> Result<Box<dyn Restore>> {
        let transaction = self.begin("ISOLATION LEVEL READ COMMITTED").await?;
        transaction
            .run(&format!("SELECT everthread.require_format({FORMAT}); SET LOCAL everthread.importing = on"))
            .await?;
        // Checked before the lock too, so that an import into the wrong database does not stall its servers.
        self.check_vacant(&transaction).await?;
        transaction.run(&format!("LOCK {TABLES} IN EXCLUSIVE MODE")).await?;
        self.check_vacant(&transaction).await?;
        Ok(Box::new(transaction))
    }
}

impl Postgres {
    async fn begin(&self, mode: &str) -> Result<Transaction> {
        let transaction = Transaction(self.readers.take_connection().await?);
        transaction.run(&format!("BEGIN {mode}; {SETTINGS}")).await?;
        Ok(transaction)
    }

    async fn check_vacant(&self, transaction: &Transaction) -> Result<()> {
        let served = "SELECT FROM everthread.replicas WHERE id <> $1 AND renewed_at + lease > clock_timestamp()";
        let filled = "SELECT FROM everthread.threads UNION ALL SELECT FROM everthread.memories
            UNION ALL SELECT FROM everthread.jobs UNION ALL SELECT FROM everthread.decisions
            UNION ALL SELECT FROM everthread.ledger UNION ALL SELECT FROM everthread.ledger_new
            UNION ALL SELECT FROM everthread.shared WHERE (expires_at > $1) IS NOT FALSE LIMIT 1";
        if !transaction.query(served, &params![self.replica.as_str()]).await?.is_empty() {
            return Err(Error::Served);
        }
        if transaction.query(filled, &params![Micros::now().0]).await?.is_empty() {
            Ok(())
        } else {
            Err(Error::NotEmpty)
        }
    }
}

struct Transaction(ClientWrapper);

impl Transaction {
    async fn run(&self, sql: &str) -> Result<()> {
        Ok(self.0.batch_execute(sql).await.map_err(Failure::from)?)
    }

    async fn query(&self, sql: &str, params: &Params<'_>) -> Result<Vec<tokio_postgres::Row>> {
        Ok(self.0.query_typed(sql, &params.typed()).await.map_err(Failure::from)?)
    }
}

#[async_trait]
impl Restore for Transaction {
    async fn write(&mut self, batch: Batch) -> Result<()> {
        let Encoded { steps, payload, .. } = Encoded::new(&batch)?;
        self.query("SELECT everthread.apply_batch('', $1::jsonb, $2)", &params![steps, payload.as_slice()])
            .await
            .map(drop)
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        self.run(&format!("SELECT everthread.recount_threads(), everthread.fold_ledger(); ANALYZE {TABLES}; COMMIT"))
            .await
    }
}

struct Dump {
    transaction: Transaction,
    rows: Sender<Row>,
}

impl Dump {
    async fn everything(&self) -> Result<()> {
        self.transaction
            .run("DECLARE heads CURSOR FOR SELECT head, pk, id FROM everthread.threads ORDER BY pk")
            .await?;
        while let threads = self.transaction.query("FETCH 64 FROM heads", &params![]).await?
            && !threads.is_empty()
        {
            for thread in threads {
                self.thread(&thread).await.map_err(in_thread(thread.try_get(2)?))?;
            }
        }
        let columns = decisions::COLUMNS;
        let sql = format!("SELECT {columns} FROM everthread.decisions WHERE orphaned ORDER BY at, interrupt");
        self.each(&sql, &params![], |row| Ok(Row::OrphanedDecision(decisions::record(row)?.into()))).await?;
        self.each("SELECT body FROM everthread.jobs ORDER BY id", &params![], |row| record(row).map(Row::Job)).await?;
        self.each(&all_charges(SCHEMA), &params![], |row| Ok(Row::Charge(charge(row)?.into()))).await?;
        let sql = "SELECT shelf, scope, name, expires_at, value FROM everthread.shared
                   WHERE (expires_at > $1) IS NOT FALSE ORDER BY shelf, scope, name";
        self.each(sql, &params![Micros::now().0], shared).await?;
        self.each("SELECT body, embedded_by, embedding FROM everthread.memories ORDER BY pk", &params![], memory)
            .await?;
        self.transaction.run("COMMIT").await
    }

    async fn thread(&self, thread: &tokio_postgres::Row) -> Result<()> {
        self.rows.send(Row::Thread(record(thread)?)).await.map_err(abandoned)?;
        self.each(HOLDINGS, &params![thread.try_get::<_, i64>(1)?, thread.try_get::<_, &str>(2)?], holding).await
    }

    /// Rows are read from the connection no faster than they are passed on.
    async fn each(&self, sql: &str, params: &Params<'_>, read: fn(&tokio_postgres::Row) -> Result<Row>) -> Result<()> {
        let mut found = pin!(self.transaction.0.query_typed_raw(sql, params.typed()).await.map_err(Failure::from)?);
        while let Some(row) = found.try_next().await.map_err(Failure::from)? {
            self.rows.send(read(&row)?).await.map_err(abandoned)?;
        }
        Ok(())
    }
}

fn holding(row: &tokio_postgres::Row) -> Result<Row> {
    match row.try_get(1)? {
        "entry" => record(row).map(Row::Entry),
        "run" => record(row).map(Row::Run),
        "item" => Ok(Row::Item { shelf: row.try_get(3)?, key: text(row.try_get(4)?)?, value: row.try_get(0)? }),
        "decision" => Ok(Row::Decision(decisions::record(row)?.into())),
        "feedback" => record(row).map(Row::feedback),
        _ => Row::file(row.try_get(3)?, text(row.try_get(4)?)?, row.try_get(5)?),
    }
}

fn shared(row: &tokio_postgres::Row) -> Result<Row> {
    let (scope, name) = (text(row.try_get(1)?)?, text(row.try_get(2)?)?);
    let expires_at = row.try_get::<_, Option<_>>(3)?.map(Micros);
    Ok(Row::Shared { shelf: row.try_get(0)?, scope, name, expires_at, value: row.try_get(4)? })
}

fn memory(row: &tokio_postgres::Row) -> Result<Row> {
    let embedding = Option::zip(row.try_get(1)?, row.try_get(2)?);
    Ok(Row::Memory(record(row)?, embedding.map(|(model, vector)| Embedding { model, vector })))
}
