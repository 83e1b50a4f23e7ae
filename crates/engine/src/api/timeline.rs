//! Reads what a page of a thread's timeline is made from.

use everthread_core::{
    graph::Superstep,
    history::{History, Turn},
    id::{RunId, Seq},
    time::Micros,
};

use super::handle::{ForActivity, ThreadHandle};
use crate::{
    error::{Error, Result},
    graph::read_log,
};

/// How many entries are read, and then read instead while they hold too few turns. A longer turn is split among pages.
const READS: [usize; 3] = [128, 512, 2_048];

pub struct TimelineQuery {
    /// With `None`, all of the thread's.
    pub run: Option<RunId>,
    /// Where the page ends. With `None`, at the newest entry.
    pub until: Option<Seq>,
    pub turns: usize,
}

pub struct TimelinePage {
    pub history: History,
    /// Of the thread's graph, if it has one.
    pub supersteps: Vec<Superstep>,
    pub now: Micros,
    /// The page and those before it reach back to the entry after this one.
    floor: Seq,
    limit: usize,
}

impl ThreadHandle<ForActivity> {
    pub async fn timeline(&self, TimelineQuery { run, until, turns }: &TimelineQuery) -> Result<TimelinePage> {
        let Self { engine, caller, thread, .. } = self;
        let (floor, end) = match run {
            None => (Seq::default(), thread.last_seq),
            Some(id) => {
                let run = Some(engine.readable_run(caller, id).await?).filter(|run| run.thread.is_same(thread));
                let entries = run.ok_or(Error::RunNotFound)?.record.entries;
                entries.map(|(first, last)| (first.previous(), last.min(thread.last_seq))).unwrap_or_default()
            }
        };
        let until = until.map_or(end, |until| until.min(end));
        self.take_turn_if_large().await;

        let mut page = TimelinePage {
            history: History::default(),
            supersteps: Vec::new(),
            now: engine.replica.now(),
            floor,
            limit: *turns,
        };
        for count in READS {
            let read = engine.replica.read_last(thread, until, count).await?;
            page.history = read.after(floor).iter().cloned().collect();
            if page.history.start() <= floor || page.history.turns().len() > *turns {
                break;
            }
        }
        if thread.routes.iter().any(|route| route.is_graph()) {
            page.supersteps = read_log(self.history().await?).await?.supersteps()?;
        }
        Ok(page)
    }
}

impl TimelinePage {
    /// Its turns, oldest first, and where the page before it ends.
    pub fn turns(&self) -> (Vec<Turn<'_>>, Option<Seq>) {
        let mut turns = self.history.turns();
        let has_earlier = turns.len() > self.limit || self.history.start() > self.floor;
        turns.drain(..turns.len().saturating_sub(self.limit));
        let before = turns.first().filter(|_| has_earlier).map(|turn| turn.entries[0].first_seq().previous());
        (turns, before)
    }
}
