//! A replica among others: its mailbox, and the chores that all of them share.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;
use everthread_core::{id::ReplicaId, time::Micros};
use tokio::{sync::Mutex, task::JoinSet};

use super::{
    lease::Lease,
    pool::{Link, Pool},
    sql::params,
    text::key,
};
use crate::{Error, Fleet, Mail, Result};

const MAX_MESSAGES: i64 = 512;
const COLLECT_LIMIT: Duration = Duration::from_secs(5);
/// More messages than a replica gets in the moment that an unflushed deletion is at risk.
const REMEMBERED_MESSAGES: usize = 16_384;

pub(super) struct Member {
    replica: ReplicaId,
    lease: Arc<Lease>,
    readers: Pool,
    mailbox: Mutex<Mailbox>,
    /// They end when this is dropped.
    _chores: JoinSet<()>,
}

struct Mailbox {
    pool: Pool,
    /// What the last answer held. It is deleted only by the next statement, so a lost answer loses no message.
    received: Vec<i64>,
    /// Deletions are not waited for, so a crash of the database brings back messages that were handed out.
    handed_out: BTreeSet<i64>,
}

impl Member {
    pub(super) async fn join(link: &Link, readers: &Pool, replica: &ReplicaId, term: Duration) -> Result<Self> {
        let mailbox = Mailbox { pool: link.pool(1, COLLECT_LIMIT)?, received: Vec::new(), handed_out: BTreeSet::new() };
        let lease = Arc::new(Lease::take(link, readers, replica, term).await?);
        let mut chores = JoinSet::new();
        chores.spawn(lease.clone().keep());
        chores.spawn(keep_sweeping(readers.clone(), replica.clone(), term));
        link.expect_pulse();
        Ok(Self { replica: replica.clone(), lease, readers: readers.clone(), mailbox: mailbox.into(), _chores: chores })
    }
}

#[async_trait]
impl Fleet for Member {
    async fn collect(&self) -> Result<Mail> {
        let messages = self.mailbox.lock().await.collect(&self.replica).await?;
        Ok(Mail { messages, incomplete: self.lease.take_forgotten() })
    }

    async fn gone(&self, replicas: &[ReplicaId]) -> Result<Vec<ReplicaId>> {
        if self.lease.saw_all(replicas) {
            return Ok(Vec::new());
        }
        let present: Vec<String> = self.readers.column("SELECT id FROM everthread.replicas", &params![]).await?;
        Ok(replicas.iter().filter(|replica| !present.contains(&key(replica.as_str()))).cloned().collect())
    }

    async fn outdated(&self) -> Error {
        self.lease.outdated().await
    }

    async fn leave(&self) -> Result<()> {
        self.lease.give_up().await
    }
}

impl Mailbox {
    async fn collect(&mut self, replica: &ReplicaId) -> Result<Vec<String>> {
        loop {
            let sql = "SELECT * FROM everthread.collect($1, $2, $3)";
            let rows = self.pool.query(sql, &params![replica.as_str(), &self.received[..], MAX_MESSAGES]).await?;
            self.received = rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
            let mut messages = Vec::new();
            for (row, id) in rows.iter().zip(&self.received) {
                if self.handed_out.insert(*id) {
                    messages.push(String::from_utf8_lossy(row.try_get(1)?).into_owned());
                }
            }
            while self.handed_out.len() > REMEMBERED_MESSAGES {
                self.handed_out.pop_first();
            }
            if rows.is_empty() || !messages.is_empty() {
                return Ok(messages);
            }
        }
    }
}

async fn keep_sweeping(pool: Pool, replica: ReplicaId, period: Duration) {
    loop {
        tokio::time::sleep(period).await;
        let sql = "SELECT everthread.sweep($1, $2), everthread.fold_thread_counts()";
        if let Err(error) = pool.query(sql, &params![replica.as_str(), Micros::now().0]).await {
            tracing::debug!(%error, "cannot delete what has expired");
        }
        // A statement of its own, so that it holds no row of the others' while a commit waits for the ledger.
        if let Err(error) = pool.query("SELECT everthread.fold_ledger()", &params![]).await {
            tracing::debug!(%error, "cannot fold the ledger");
        }
    }
}
