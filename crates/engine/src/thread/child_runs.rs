//! The runs that a workflow starts. What their ends and their parent's cancel call for is found in each commit, so no way
//! of ending a run can forget it.

use everthread_core::{
    file::{File, FilePath},
    job::{Job, Task},
    run::{RunRecord, RunStatus},
    thread::{ChildRun, RowChange, RunInput},
};
use everthread_store::JobWrite;

use super::tx::ThreadTx;
use crate::error::{Error, Result};

impl ThreadTx {
    /// Makes a child thread that has `files`, and starts a run on it. That waits if its owner has no permit free.
    pub(crate) async fn start_child_run(&mut self, input: RunInput, files: &[(FilePath, File)]) -> Result<()> {
        if self.thread.nesting >= ChildRun::MAX_NESTING {
            return Err(Error::BadArguments(format!("Started runs may nest {} deep", ChildRun::MAX_NESTING)));
        }
        let mut child = self.new_child(&input.route).await?;
        let parent = self.thread.run.as_mut().ok_or(Error::RunNotFound)?;
        parent.has_children = true;
        child.thread.child_run = Some(ChildRun { id: input.id.clone(), started_by: parent.id.clone() });
        child.thread.nesting += 1;
        files.iter().for_each(|(path, file)| child.write_file(path.clone(), Some(file.clone())));
        child.start_run(input).await?;
        child.check_size()?;
        self.linked.push(child);
        Ok(())
    }

    /// Tells the parent's workflow if this transaction ends the run that it started here, or begins to delete that.
    pub(super) async fn tell_starter(&mut self) -> Result<()> {
        let Some(ChildRun { id, .. }) = self.thread.child_run.clone() else { return Ok(()) };
        let is_deleted = self.thread.deleting && self.lock.head().is_some_and(|found| !found.deleting);
        if is_deleted || self.written_runs().any(|run| run.id == id && run.status.is_over()) {
            self.link_parent().await?.into_iter().for_each(|parent| parent.note_child_ended(&id));
        }
        Ok(())
    }

    /// Adds the job that cancels a run's children, if this transaction cancels that run.
    pub(super) fn cancel_children(&mut self) {
        let cancelled = self.written_runs().filter(|run| run.has_children && run.status == RunStatus::Cancelled);
        let job = |run: &RunRecord| Job::new(Task::Cancellation(self.thread.id.clone(), run.id.clone()), self.now());
        let jobs = Vec::from_iter(cancelled.filter(|_| !self.thread.deleting).map(job).map(JobWrite::Insert));
        self.extra_writes.jobs.extend(jobs);
    }

    pub(super) fn written_runs(&self) -> impl Iterator<Item = &RunRecord> {
        self.changes.iter().filter_map(|change| if let RowChange::Run(run) = change { Some(&**run) } else { None })
    }
}
