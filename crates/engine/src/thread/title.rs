//! Sets a thread's title, and asks for one when the thread's first run starts.

use everthread_core::{
    event::Event,
    job::{Job, Task},
    thread::RowChange,
};
use everthread_store::JobWrite;
use serde_json::json;

use super::tx::ThreadTx;

impl ThreadTx {
    pub(crate) fn set_title(&mut self, title: Option<String>) {
        if self.thread.title != title {
            let event = Event::emitted("title_changed", json!({ "title": title }), self.now());
            self.events.push(event);
            self.thread.title = title;
        }
    }

    /// Adds the job that names the thread, if this transaction starts its first run with a user's message.
    pub(super) fn request_title(&mut self) {
        let is_first_run = self.thread.run.is_some() && self.lock.head().is_none_or(|found| found.run.is_none());
        let wants_title = is_first_run && self.thread.title.is_none() && self.thread.parent.is_none();
        let opens_turn = |change: &RowChange| matches!(change, RowChange::Append(entry) if entry.opens_turn());
        if wants_title && self.replica().catalog().titles.is_some() && self.changes.iter().any(opens_turn) {
            let job = Job::new(Task::Title(self.thread.id.clone(), self.thread.owner.account()), self.now());
            self.extra_writes.jobs.push(JobWrite::Insert(job));
        }
    }
}
