//! Says how a segment stands, for the protocols to which each is a run of its own.

use everthread_core::{
    event::Detached,
    id::SegmentId,
    run::{RunRecord, RunStatus},
    thread::Thread,
};
use everthread_store::StoredRun;

use super::Engine;
use crate::{
    access::Caller,
    error::{Error, Result, retry_on_conflict},
    live::Interest,
    thread::Viewer,
};

pub struct SegmentView {
    pub id: SegmentId,
    /// `Waiting` if it has ended with a park, even if its run has gone on since.
    pub status: RunStatus,
    pub run: RunRecord,
}

impl SegmentView {
    /// The latest of a run of `thread`'s.
    pub fn latest(run: RunRecord, thread: &Thread) -> Self {
        let id = run.latest_segment();
        let is_in_flight = thread.segment().is_some_and(|segment| segment.id == id);
        Self { status: if is_in_flight { RunStatus::Running } else { run.status }, id, run }
    }
}

impl Engine {
    /// With its thread. Only for an earlier segment of its run is any history read.
    pub async fn segment(&self, caller: &Caller, id: &SegmentId) -> Result<(Thread, SegmentView)> {
        let StoredRun { record: run, thread, .. } = self.readable_run(caller, &id.run()).await?;
        if run.latest_segment() == *id {
            let segment = SegmentView::latest(run, &thread);
            return Ok((thread, segment));
        }
        let history = self.replica.read_entries_of(&thread, &run).await?;
        let end = history.entries().iter().filter_map(|entry| entry.segment_end()).find(|end| end.segment == *id);
        let has_failed = end.ok_or(Error::RunNotFound)?.outcome.error().is_some();
        let status = if has_failed { RunStatus::Failed } else { RunStatus::Waiting };
        Ok((thread, SegmentView { id: id.clone(), status, run }))
    }

    /// Waits until a segment has ended, on whichever replica.
    pub async fn await_segment(&self, caller: &Caller, id: &SegmentId) -> Result<()> {
        let (thread, _) = self.segment(caller, id).await?;
        let waiting = async {
            while let Some(viewer) = retry_on_conflict(|| self.watch_segment(&thread, id)).await? {
                if let Err(Detached::Deleted) = viewer.settled().await {
                    return Err(Error::RunNotFound);
                }
            }
            Ok(())
        };
        self.replica.drained.run_until_cancelled(waiting).await.ok_or(Error::Draining)?
    }

    /// A viewer that ends with the segment. `None` if that has ended.
    async fn watch_segment(&self, thread: &Thread, id: &SegmentId) -> Result<Option<Viewer>> {
        let (tx, run) = (self.begin_for_run(thread).await?, id.run());
        let viewer = match tx.thread.segment() {
            Some(segment) if segment.id == *id => tx.watch(Interest::End),
            _ if tx.thread.has_queued(&run) => tx.watch_queued(Interest::End, &run),
            _ => return Ok(None),
        };
        tx.commit_if_changed().await.map(|()| Some(viewer))
    }
}
