//! The `ctx` calls that a workflow made before, and which of them its replay has come to.
//!
//! Answers are handed out in the order in which they were recorded, and new ones only after all of those. So parallel
//! branches interleave as they did before, and a race has the same winner.

use std::collections::{HashMap, HashSet, VecDeque};

use everthread_core::{
    history::{History, JournalEntry, Journaled},
    id::{CallId, Seq},
};
use everthread_workers::Ask;
use parking_lot::Mutex;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::{
    Answer,
    line::{Line, Ticket},
    progress::Progress,
};
use crate::error::Result;

/// How far a sleep is looked for among those that began together, which keeps a wide fan-out linear.
const TOGETHER: usize = 64;
const SLEEP: &str = "sleep";
const START: &str = "start";

#[derive(Debug, thiserror::Error)]
#[error(
    "workflow_changed: {0} was called with other arguments than before; put what varies into a ctx.step of its own, \
     or after a deploy put the code back or use ctx.version, and then retry the run"
)]
pub(super) struct Changed(String);

pub(super) struct Key {
    name: String,
    /// Of the arguments. A sleep's goes on with `:CHECKSUM:LINE`, its place in the workflow's file.
    hash: String,
    nested: bool,
    /// Another hash under this name means that the code has changed.
    strict: bool,
}

#[derive(Default)]
pub(super) struct Journal {
    /// By name.
    unclaimed: Mutex<HashMap<String, Unclaimed>>,
    /// The calls outside steps that are yet to get their answers, by position in the history. New calls come last.
    order: Line<Seq>,
    /// How often each step has begun.
    steps: Mutex<HashMap<String, usize>>,
    /// What `ctx.version` has been told, by name. That holds for the whole run, and so has no place in the order.
    versions: Mutex<HashMap<String, bool>>,
    /// How often the replay has given up on recorded calls. It also changes when an awaited call is claimed.
    skips: watch::Sender<usize>,
}

/// The recorded calls of one name that the replay has not come to.
#[derive(Default)]
struct Unclaimed {
    /// By [`bucket`], in order of occurrence.
    calls: HashMap<String, VecDeque<Recorded>>,
    /// How many of them the code must come to.
    required: usize,
    /// How many of them are [awaited](Recorded::is_awaited).
    awaited: usize,
}

struct Recorded {
    seq: Seq,
    hash: String,
    answer: Answer,
    is_optional: bool,
    /// A step has started a child with it, or it waits for a person. Any other call in a step is made anew if its
    /// arguments differ. With this one, each wait would then lead to the next.
    is_awaited: bool,
    /// The place that is kept for it, unless the other calls need not wait for this one.
    ticket: Option<Ticket<Seq>>,
}

impl Key {
    pub(super) fn of(ask: &Ask) -> Self {
        let tool = ask.args.get("name").and_then(|name| name.as_str()).filter(|_| ask.method == "call_tool");
        let name = tool.map_or_else(|| ask.method.clone(), |tool| format!("tools.{tool}"));
        let target = ask.thread.as_ref().map_or("", |thread| thread.as_str());
        let mut args = ask.args.clone();
        let (is_sleep, place) = (ask.method == SLEEP, args.shift_remove("place"));
        let mut args = Value::from(args);
        args.sort_all_objects();
        let digest = Sha256::digest(format!("{target} {args}"));
        let mut hash: String = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        hash.extend(place.as_ref().and_then(Value::as_str).into_iter().flat_map(|place| [":", place]));
        let nested = !ask.scope.is_empty();
        Self { name: format!("{}{name}", ask.scope), hash, nested, strict: !nested && !is_sleep }
    }

    /// For the step `name`, which lies within `scope`.
    pub(super) fn step(scope: &str, name: &str) -> Self {
        Self { name: name.into(), hash: String::new(), nested: !scope.is_empty(), strict: false }
    }

    pub(super) fn version(name: &str) -> Self {
        Self { name: Journaled::VERSION.into(), hash: name.into(), nested: false, strict: false }
    }

    /// For the end of a call that takes time, whose beginning is recorded under this key with `token`.
    pub(super) fn ending(&self, token: impl ToString) -> Self {
        Self { name: format!("{} ended", self.name), hash: token.to_string(), nested: self.nested, strict: false }
    }

    pub(super) fn answered(&self, answer: Answer) -> Journaled {
        Journaled { name: self.name.clone(), hash: self.hash.clone(), answer, nested: self.nested, step: None }
    }
}

impl Journal {
    pub(super) fn of(history: &History) -> Self {
        let mut journal = Self::default();
        let open = history.open_calls();
        let asking = open.iter().filter(|open| open.interrupt.is_some() || !open.decisions.is_empty());
        let asking = HashSet::<_>::from_iter(asking.flat_map(|open| [Some(&open.call.id), open.lane.call()]).flatten());
        let asks = |answer: &Answer| {
            answer.as_ref().ok().and_then(Value::as_str).is_some_and(|id| asking.contains(&CallId::from(id)))
        };
        for JournalEntry { seq, journaled, is_optional } in history.journal() {
            let Journaled { name, hash, answer, nested, .. } = journaled.clone();
            if name == Journaled::VERSION {
                journal.versions.get_mut().insert(hash, answer == Ok(Value::Bool(true)));
                continue;
            }
            let ticket = (!nested && !is_optional).then(|| journal.order.hold(seq));
            let is_awaited = nested && !is_optional && ((method(&name) == START && answer.is_ok()) || asks(&answer));
            let bucket = bucket(&name, &hash).to_owned();
            let unclaimed = journal.unclaimed.get_mut().entry(name).or_default();
            unclaimed.calls.entry(bucket).or_default().push_back(Recorded {
                seq,
                hash,
                answer,
                is_optional,
                is_awaited,
                ticket,
            });
            unclaimed.awaited += usize::from(is_awaited);
            unclaimed.required += usize::from(!is_optional);
        }
        journal
    }

    /// A name for this occurrence of a step, which the names of the calls inside it begin with.
    pub(super) fn name_step(&self, scope: &str, name: &str) -> String {
        let name = format!("{scope}step {name:?}");
        let occurrence = *self.steps.lock().entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        format!("{name} {occurrence}/")
    }

    /// What `ctx.version` is told, and whether that is yet to be recorded. A run that has calls left to replay, there
    /// or in the step `scope`, has been past this place before.
    pub(super) fn version(&self, scope: &str, name: &str) -> (bool, bool) {
        let mut versions = self.versions.lock();
        if let Some(known) = versions.get(name) {
            return (*known, false);
        }
        let is_left_in_step = |(name, left): (&String, &Unclaimed)| name.starts_with(scope) && left.required > 0;
        let has_passed = self.order.has_any_before(Seq::MAX)
            || (!scope.is_empty() && self.unclaimed.lock().iter().any(is_left_in_step));
        versions.insert(name.into(), !has_passed);
        (!has_passed, true)
    }

    /// The recorded answer, or `None` for a call that is new, once it is that call's turn.
    pub(super) async fn take(&self, key: &Key, progress: &Progress) -> Result<Option<Answer>, Changed> {
        let recorded = self.claim(key);
        if recorded.as_ref().is_some_and(|recorded| recorded.is_awaited) {
            self.skips.send_modify(|_| {});
        }
        if !key.nested {
            let place = match &recorded {
                Some(Recorded { ticket: Some(ticket), .. }) => self.order.take_up(*ticket),
                Some(Recorded { seq, .. }) => self.order.join(*seq),
                None => self.order.join(Seq::MAX),
            };
            place.until_first(progress).await;
        }
        let is_missed = || self.unclaimed.lock().get(&key.name).is_some_and(|unclaimed| unclaimed.required > 0);
        match recorded {
            None if key.strict && is_missed() => Err(Changed(key.name.clone())),
            None if key.nested && self.misses_awaited(key, progress).await => Err(Changed(key.name.clone())),
            recorded => Ok(recorded.map(|recorded| recorded.answer)),
        }
    }

    /// Whether a new call stands in the place of an awaited one. Calls in a step have no order, so another branch gets
    /// its time to come to that.
    async fn misses_awaited(&self, key: &Key, progress: &Progress) -> bool {
        let is_missed = || self.unclaimed.lock().get(&key.name).is_some_and(|unclaimed| unclaimed.awaited > 0);
        if !is_missed() {
            return false;
        }
        let (_held_up, before) = (progress.held_up(), *self.skips.borrow());
        let _ = self.skips.subscribe().wait_for(|skips| *skips > before || !is_missed()).await;
        is_missed()
    }

    /// Stops waiting for the recorded calls that the code has not come to.
    pub(super) fn skip_unclaimed(&self) {
        self.skips.send_modify(|skips| *skips += 1);
        let mut unclaimed = self.unclaimed.lock();
        let calls = unclaimed.values_mut().flat_map(|unclaimed| unclaimed.calls.values_mut()).flatten();
        calls.filter_map(|call| call.ticket.take()).for_each(|ticket| drop(self.order.take_up(ticket)));
    }

    fn claim(&self, key: &Key) -> Option<Recorded> {
        let mut unclaimed = self.unclaimed.lock();
        let Unclaimed { calls, required, awaited } = unclaimed.get_mut(&key.name)?;
        let calls = calls.get_mut(bucket(&key.name, &key.hash))?;
        // Sleeps that began together may have been recorded in any order, so among those the length still tells.
        let from = calls.iter().position(|call| !is_other_line(&call.hash, &key.hash))?;
        let in_a_row = calls.range(from..).zip(calls[from].seq.0..).take_while(|(call, seq)| call.seq.0 == *seq);
        let at = from + in_a_row.take(TOGETHER).position(|(call, _)| call.hash == key.hash).unwrap_or(0);
        let recorded = calls.remove(at)?;
        *required -= usize::from(!recorded.is_optional);
        *awaited -= usize::from(recorded.is_awaited);
        Some(recorded)
    }
}

/// A call must repeat its arguments. A sleep need not: it keeps its recorded end, whatever length the code computes.
fn bucket<'a>(name: &str, hash: &'a str) -> &'a str {
    if method(name) == SLEEP { "" } else { hash }
}

/// A call's name without the steps that it lies in.
fn method(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, method)| method)
}

/// Whether two sleeps stand on different lines of the same code. Code that sleeps only while time is left passes its
/// sleep by in a replay, and the next one must not take that one's end. After an edit, lines say nothing.
fn is_other_line(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|hash| hash.split_once(':')?.1.split_once(':'));
    one.zip(other).is_some_and(|((code, line), (other_code, other_line))| code == other_code && line != other_line)
}
