//! What listings select, and what of a thread or entry they select by.

use std::iter;

use everthread_core::{
    history::Entry,
    id::ThreadId,
    run::Outcome,
    thread::{State, Thread},
    time::Micros,
    user::Owners,
};
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use unicase::UniCase;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many there are on all pages.
    pub total: usize,
}

/// Selects among the threads that have a route, most recently active first.
#[derive(Clone, Debug, Default)]
pub struct ThreadFilter {
    pub agent: Option<String>,
    pub parent: Option<ThreadId>,
    pub phase: Option<Phase>,
    pub tag: Option<String>,
    /// Part of the id, of the title, of a tag or of a preview, in any letter case.
    pub part: Option<String>,
    /// Those last active before this time.
    pub before: Option<Micros>,
    pub limit: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Idle,
    Running,
    Parked,
    Failed,
}

/// Selects among a thread's messages, those that wait included. A page is always in the thread's own order.
#[derive(Clone, Copy, Debug)]
pub struct MessageFilter {
    pub max_depth: u32,
    pub include_silent: bool,
    /// Whether `offset` counts from the newest.
    pub from_end: bool,
    pub limit: usize,
    pub offset: usize,
}

impl ThreadFilter {
    /// Whether it selects by nothing but the tenant and the agent, by which the store keeps count of the threads.
    pub(crate) fn is_counted(&self, owners: &Owners) -> bool {
        let Self { agent: _, parent, phase, tag, part, before, limit: _, offset: _ } = self;
        owners.user.is_none()
            && parent.is_none()
            && phase.is_none()
            && tag.is_none()
            && part.is_none()
            && before.is_none()
    }
}

impl<T> Page<T> {
    /// Whether anything lies beyond this page, which starts at `offset`.
    pub fn has_more(&self, offset: usize) -> bool {
        offset.saturating_add(self.items.len()) < self.total
    }
}

impl Phase {
    pub(crate) fn of(thread: &Thread) -> Self {
        match thread.state {
            State::Running(_) => Self::Running,
            State::Settled(Outcome::Parked(_)) => Self::Parked,
            State::Settled(Outcome::Failed(_)) => Self::Failed,
            State::Fresh | State::Settled(_) => Self::Idle,
        }
    }

    /// The condition for a thread in this phase. It has no parameter, so that a partial index can serve it.
    pub(crate) fn condition(self) -> &'static str {
        match self {
            Self::Idle => "phase = 'idle'",
            Self::Running => "phase = 'running'",
            Self::Parked => "phase = 'parked'",
            Self::Failed => "phase = 'failed'",
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Running => "running",
            Self::Parked => "parked",
            Self::Failed => "failed",
        }
    }
}

/// The replica that holds the run: empty if the run is released, and `None` if there is none or it sleeps.
pub(crate) fn holder(thread: &Thread) -> Option<&str> {
    let awake = thread.segment().filter(|segment| segment.sleeps_until.is_none());
    awake.map(|segment| segment.lease.as_ref().map_or("", |lease| lease.replica.as_str()))
}

/// Text in the form in which it is searched: the same in any letter case, and however its accents are encoded.
pub(crate) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase().replace('\0', " ");
    }
    let caseless = UniCase::unicode(DecomposingNormalizerBorrowed::new_nfd().normalize(text)).to_folded_case();
    ComposingNormalizerBorrowed::new_nfc().normalize(&caseless).replace('\0', " ")
}

/// What [`ThreadFilter::part`] is looked for in.
pub(crate) fn search_text(thread: &Thread) -> String {
    let preview = thread.opening.iter().chain(&thread.preview).map(|preview| &preview.text);
    let texts = thread.title.iter().chain(&thread.tags).chain(preview).map(String::as_str);
    folded(&iter::once(thread.id.as_str()).chain(texts).collect::<Vec<_>>().join("\n"))
}

/// A tag in the form in which it is looked for. JSON holds no raw line break, so it matches only a whole tag.
pub(crate) fn tag_line(tag: &str) -> String {
    format!("\n{}\n", serde_json::Value::from(tag))
}

/// The depth and silence of an entry that is a message.
pub(crate) fn visibility(entry: &Entry) -> (Option<u32>, bool) {
    (entry.message().map(|_| entry.lane.depth()), entry.message().is_some_and(|message| message.silent))
}
