//! Wakes the calls of a workflow that wait for what others write to its thread: answers, and the ends of its children.

use std::{collections::HashMap, convert::Infallible};

use everthread_core::{history::Record, id::RunId};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Workflow;
use crate::thread::{Halt, retry_until_stored};

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Awaited {
    /// To any interrupt.
    Answer,
    EndOf(RunId),
}

#[derive(Default)]
pub(super) struct Listeners(Mutex<HashMap<Awaited, watch::Sender<()>>>);

impl Listeners {
    /// Changes when that next happens. Take it before looking whether it has happened, so that nothing is missed.
    pub(super) fn listen_for(&self, awaited: Awaited) -> watch::Receiver<()> {
        self.0.lock().entry(awaited).or_default().subscribe()
    }

    fn tell(&self, awaited: &Awaited) {
        self.0.lock().get(awaited).into_iter().for_each(|listeners| listeners.send_replace(()));
    }
}

impl Workflow<'_> {
    /// It reads from the store, and so holds no lock while the pass leaves it unpolled.
    pub(super) async fn pass_on_news(&self) -> Result<Infallible, Halt> {
        let (runner, mut news) = (self.runner, self.runner.news.clone());
        loop {
            let heard = *runner.heard.lock();
            let latest = *news.wait_for(|latest| *latest > heard).await.map_err(|_| Halt::Fenced)?;
            let threads = runner.replica.store().threads();
            for entry in
                retry_until_stored(|| async { Ok(threads.entries(&runner.thread, heard, latest).await?) }).await?
            {
                match entry.record {
                    Record::Decided(_) => self.listeners.tell(&Awaited::Answer),
                    Record::ChildEnded(run) => self.listeners.tell(&Awaited::EndOf(run)),
                    _ => {}
                }
            }
            self.progress.note_news();
            *runner.heard.lock() = latest;
        }
    }
}
