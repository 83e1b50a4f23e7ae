//! Where the time of each turn went: a bar for each model call, tool call, step and wait.

mod bars;
mod handlers;
mod nodes;

use std::{borrow::Cow, collections::HashMap};

use self::bars::Bars;
use crate::{
    graph::Superstep,
    history::{History, Turn},
    id::{CallId, RouteKey},
    interrupt::{Decision, Interrupt},
    message::{Call, Lane, Message, Usage},
    run::Outcome,
    thread::Thread,
    time::Micros,
};

#[derive(Clone, Debug)]
pub struct Bar<'a> {
    pub kind: BarKind,
    /// Of the model, the tool, the subagent or the step. Work in flight may have none yet.
    pub name: Option<Cow<'a, str>>,
    pub lane: &'a Lane,
    pub start: Micros,
    /// `None` while it goes on.
    pub end: Option<Micros>,
    pub status: BarStatus,
    /// When a sleep or the pause before a retry is due to end.
    pub until: Option<Micros>,
    pub call: Option<&'a Call>,
    /// The model's reply, or the call's result.
    pub message: Option<&'a Message>,
    pub interrupt: Option<&'a Interrupt>,
    pub decision: Option<&'a Decision>,
    pub usage: Option<Usage>,
    /// Why a model call has failed.
    pub error: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarKind {
    Model,
    /// The pause before a model call is tried again.
    Retry,
    /// A model call that sums up a long conversation.
    Summary,
    Tool,
    /// It holds the bars of its lane, their waits included.
    Subagent,
    Approval,
    Question,
    /// The app's own code: a workflow's step, a graph's nodes or a handler.
    Step,
    Sleep,
    /// A workflow's wait for the runs that it has started.
    Children,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarStatus {
    Running,
    Waiting,
    Completed,
    Failed,
    Cancelled,
    Denied,
    /// It began, and nobody saw it end.
    Unknown,
}

/// The bars of one of `history`'s turns, in order of their starts, and each subagent's followed by those that it holds.
pub fn bars_of<'a>(
    turn: &Turn<'a>,
    history: &'a History,
    thread: &Thread,
    supersteps: &'a [Superstep],
) -> Vec<Bar<'a>> {
    let first = turn.entries[0].seq;
    let started = history.entries().iter().rev().filter(|entry| entry.seq <= first).find_map(|it| it.segment_start());
    let route = started.map(|start| &start.route).or(thread.route.as_ref());
    let goes_on = history.end() == thread.last_seq && thread.run.as_ref().is_some_and(|run| !run.status.is_over());
    let is_present = turn.is_latest && goes_on;

    let mut bars = Bars::new(route.is_some_and(RouteKey::is_code), route.is_some_and(RouteKey::is_graph));
    turn.own_entries().for_each(|entry| bars.take(entry));
    let mut bars = if is_present { bars.ongoing(thread) } else { bars.ended(turn.last_at()) };
    bars.extend(nodes::bars_of(turn, supersteps, is_present));
    bars.extend(handlers::bars_of(turn, history, goes_on));
    nested(bars)
}

fn nested(mut bars: Vec<Bar<'_>>) -> Vec<Bar<'_>> {
    bars.sort_by_key(|bar| bar.start);
    let holders = bars.iter().enumerate().filter(|(_, bar)| bar.kind == BarKind::Subagent);
    let holders = HashMap::<&CallId, usize>::from_iter(holders.filter_map(|(at, bar)| Some((&bar.call?.id, at))));
    // The places of a bar's holders, from the outermost in, and then its own.
    let path = |at: usize| {
        let holder = |at: &usize| holders.get(&bars[*at].lane.task()?.call).copied().filter(|holder| holder < at);
        let mut path = Vec::from_iter(std::iter::successors(Some(at), holder));
        path.reverse();
        path
    };
    let mut order = Vec::from_iter(0..bars.len());
    order.sort_by_cached_key(|at| path(*at));
    order.into_iter().map(|at| bars[at].clone()).collect()
}

impl<'a> Bar<'a> {
    fn new(kind: BarKind, name: Option<Cow<'a, str>>, lane: &'a Lane, start: Micros) -> Self {
        let is_wait =
            matches!(kind, BarKind::Retry | BarKind::Approval | BarKind::Question | BarKind::Sleep | BarKind::Children);
        let status = if is_wait { BarStatus::Waiting } else { BarStatus::Running };
        let (end, until, call, message, interrupt, decision, usage, error) = Default::default();
        Self { kind, name, lane, start, end, status, until, call, message, interrupt, decision, usage, error }
    }

    fn close(&mut self, at: Micros, status: BarStatus) -> &mut Self {
        (self.end, self.status) = (Some(at.max(self.start)), status);
        self
    }
}

impl BarStatus {
    /// Of what was still at work when a segment ended so.
    fn at_end(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Cancelled => Self::Cancelled,
            _ if outcome.error().is_some() => Self::Failed,
            _ => Self::Completed,
        }
    }
}
