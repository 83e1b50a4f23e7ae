//! Reads, awaits, lists, cancels and retries runs. Access to a run is access to its thread.

use std::time::Duration;

use everthread_core::{
    event::Detached,
    id::RunId,
    json,
    run::{RunRecord, RunStatus},
    thread::Thread,
    time::Micros,
    user::Owners,
};
use everthread_store::{RunFilter, StoredRun};
use serde_json::Value;

use super::{
    Engine, Input, Submission,
    handle::LARGE_ANSWER,
    interrupts::PendingInterrupt,
    listing::{Listed, Readable},
};
use crate::{
    access::{Access, Caller},
    error::{Error, Result, retry_on_conflict},
    live::Interest,
    quota::Reservation,
    thread::{ThreadTx, Viewer},
};

/// A page of runs ends early once their outputs and arguments come to this many bytes.
const PAGE_BYTES: usize = 8 << 20;

/// A run as one caller may see it.
pub struct Run {
    pub record: RunRecord,
    pub thread: Thread,
    pub interrupts: Vec<PendingInterrupt>,
    /// What its code returned, its graph's state, or else its answer's checked value or text. `None` unless it is completed.
    pub output: Option<Value>,
    /// Kept while the surface makes its answer, if the output is long.
    turn: Option<Reservation>,
}

impl Engine {
    pub async fn run(&self, caller: &Caller, id: &RunId) -> Result<Run> {
        self.shown(caller, self.readable_run(caller, id).await?, &[]).await
    }

    /// The run once it is waiting or over, or else as it is when `patience` is used up or this replica stops.
    pub async fn await_run(&self, caller: &Caller, id: &RunId, patience: Duration) -> Result<Run> {
        let stored = self.readable_run(caller, id).await?;
        if patience.is_zero() || stored.record.status.is_at_rest() {
            return self.shown(caller, stored, &[]).await;
        }
        let resting = self.replica.drained.run_until_cancelled(self.until_at_rest(&stored.thread, id));
        if let Ok(Some(result)) = tokio::time::timeout(patience, resting).await {
            result?;
        }
        self.run(caller, id).await
    }

    /// The runs of those among `owners` whom the caller reaches. With a thread, its runs if the caller may read it. A
    /// page ends early if their outputs are long.
    pub async fn list_runs(
        &self,
        caller: &Caller,
        owners: &Owners,
        filter: RunFilter,
    ) -> Result<Listed<Run, (Micros, RunId)>> {
        let reach = if filter.thread.is_some() { Owners::ALL } else { caller.reach() };
        let Some(owners) = reach.among(owners) else { return Ok(Listed::default()) };
        let position = |record: &RunRecord| (record.created_at, record.id.clone());
        let found = self.store().runs().list(&owners, &RunFilter { limit: filter.limit + 1, ..filter.clone() }).await?;
        let Listed { items: stored, mut next } = Listed::cut(found, filter.limit, |last| position(&last.record));

        let (mut runs, mut readable, mut bytes) = (Vec::<Run>::new(), Readable::new(self, caller), 0);
        for run in stored {
            if bytes > PAGE_BYTES {
                next = runs.last().map(|last| position(&last.record));
                break;
            }
            if readable.includes(&run.thread).await? {
                let run = self.shown(caller, run, &runs).await?;
                bytes +=
                    json::size_of(&run.output) + run.interrupts.iter().map(|it| json::size_of(&it.args)).sum::<usize>();
                runs.push(run);
            }
        }
        // A cursor would tell of a thread that the caller may not see.
        next.take_if(|_| filter.thread.is_some() && runs.is_empty());
        Ok(Listed { items: runs, next })
    }

    /// Returns once the run is over. One that already is stays as it is.
    pub async fn cancel_run(&self, caller: &Caller, id: &RunId) -> Result<Run> {
        let StoredRun { thread, .. } = self.readable_run(caller, id).await?;
        self.check_access(caller, Some(&thread), Access::Update).await?;
        let stopping = retry_on_conflict(|| async {
            let mut tx = self.begin_for_run(&thread).await?;
            if tx.cancel_run(id).await? { tx.commit().await.map(|()| true) } else { Ok(false) }
        });
        if stopping.await? {
            let resting = self.replica.drained.run_until_cancelled(self.until_at_rest(&thread, id));
            resting.await.ok_or(Error::Draining)??;
        }
        self.run(caller, id).await
    }

    /// Lets a failed run that is its thread's latest go on from its last stored step.
    pub async fn retry_run(&self, caller: &Caller, id: &RunId) -> Result<Run> {
        let StoredRun { thread, record, .. } = self.readable_run(caller, id).await?;
        let thread = self.thread_for_update(caller, &thread.id).await?;
        if record.status != RunStatus::Failed {
            return Err(Error::NotFailed(record.status));
        }
        let input = Input { retries: Some(id.clone()), ..Input::default() };
        thread.submit(Submission { input, ..Submission::default() }).await?;
        self.run(caller, id).await
    }

    /// A run whose thread the caller may not read does not exist for them.
    pub(super) async fn readable_run(&self, caller: &Caller, id: &RunId) -> Result<StoredRun> {
        let stored = self.store().runs().get(id).await?.ok_or(Error::RunNotFound)?;
        if self.may(caller, Some(&stored.thread), Access::Read).await? { Ok(stored) } else { Err(Error::RunNotFound) }
    }

    /// `beside` are the runs that the same answer holds already.
    async fn shown(&self, caller: &Caller, mut stored: StoredRun, beside: &[Run]) -> Result<Run> {
        let mut turn = None;
        let may_be_long = stored.long_answer().is_some() || stored.record.route.is_graph();
        let is_large = may_be_long && stored.thread.extent.bytes > LARGE_ANSWER;
        if is_large && beside.iter().all(|run| run.turn.is_none()) {
            turn = Some(self.replica.await_turn_for_answer(caller).await);
        }
        let output = self.replica.output_of(&mut stored).await?;
        let StoredRun { record, thread, .. } = stored;

        let interrupts = match record.status {
            RunStatus::Waiting => {
                self.with_args(self.visible_interrupts(caller, &thread).await?.0, thread.clone()).await?
            }
            _ => Vec::new(),
        };
        Ok(Run { record, thread, interrupts, output, turn })
    }

    async fn until_at_rest(&self, thread: &Thread, id: &RunId) -> Result<()> {
        while let Some(viewer) = retry_on_conflict(|| self.watch_until_end(thread, id)).await? {
            if let Err(Detached::Deleted) = viewer.settled().await {
                return Err(Error::RunNotFound);
            }
        }
        Ok(())
    }

    /// A viewer that ends with the run's current or first segment. `None` if the run is at rest.
    async fn watch_until_end(&self, thread: &Thread, id: &RunId) -> Result<Option<Viewer>> {
        let tx = self.begin_for_run(thread).await?;
        let viewer = match status_on(&tx.thread, id) {
            Some(RunStatus::Queued) => tx.watch_queued(Interest::End, id),
            Some(status) if !status.is_at_rest() => tx.watch(Interest::End),
            _ => return Ok(None),
        };
        tx.commit_if_changed().await.map(|()| Some(viewer))
    }

    pub(super) async fn begin_for_run(&self, thread: &Thread) -> Result<ThreadTx> {
        match self.replica.begin(thread).await {
            Err(Error::ThreadNotFound) => Err(Error::RunNotFound),
            other => other,
        }
    }
}

/// `None` for a run that the head no longer knows, which is over.
fn status_on(thread: &Thread, id: &RunId) -> Option<RunStatus> {
    thread.has_queued(id).then_some(RunStatus::Queued).or(thread.latest_run(id).map(|run| run.status))
}
