//! Plays random steps on a thread: replies in pieces, calls, subagents, parks, crashes, cancels and deletions.

use std::{collections::VecDeque, sync::Arc};

use everthread_core::{event::Event, history::*, message::*, run::*, time::Micros};
use proptest::{collection::vec, prelude::*, sample::select};

use crate::scenes::{Scene, call, input, reply, user};

#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    Start,
    BeginReply,
    Write,
    StoreReply,
    RunCall,
    AnswerCall,
    Park,
    Resume,
    Settle,
    Lose,
    Delete,
}

/// Each move has a number, which picks what it acts on.
pub(super) fn moves() -> impl Strategy<Value = Vec<(Move, usize)>> {
    use Move::*;
    let usual =
        select(&[Start, BeginReply, BeginReply, Write, Write, StoreReply, StoreReply, RunCall, RunCall, Resume]);
    let rare = select(&[AnswerCall, AnswerCall, AnswerCall, Park, Park, Settle, Lose, Delete]);
    vec((prop_oneof![4 => usual, 1 => rare], 0..1000_usize), 20..120)
}

struct Unfinished {
    writing: Arc<Writing>,
    message: Message,
    unsent: VecDeque<ReplyDelta>,
}

/// The scene, and after each move how many events it had and its history then.
pub(super) fn play(moves: &[(Move, usize)]) -> (Scene, Vec<(usize, History)>) {
    let (mut scene, mut replies, mut moments) = (Scene::new(), Vec::new(), vec![(0, History::default())]);
    for &(next, n) in moves {
        make(&mut scene, &mut replies, next, n);
        moments.push((scene.events.len(), scene.history.clone()));
    }
    (scene, moments)
}

/// The events of a scene in which the root does one thing at a time, as a real run's does.
pub(super) fn play_in_turn(moves: &[(Move, usize)]) -> Vec<Event> {
    let (mut scene, mut replies) = (Scene::new(), Vec::<Unfinished>::new());
    for &(next, n) in moves {
        make(&mut scene, &mut replies, next, n);
        let is_roots = |reply: &Unfinished| reply.writing.lane.is_root();
        let is_busy = !scene.history.open_calls().is_empty() || replies.iter().filter(|it| is_roots(it)).count() > 1;
        replies.pop_if(|reply| is_busy && is_roots(reply));
    }
    scene.events
}

fn make(scene: &mut Scene, replies: &mut Vec<Unfinished>, next: Move, n: usize) {
    let (is_running, open) = (scene.thread.segment().is_some(), scene.history.open_calls());
    let pick = |count: usize| (count > 0).then(|| n % count);
    match next {
        Move::Start if !is_running => _ = scene.start(input([user("hello")])),
        Move::Resume if scene.thread.is_parked() => _ = scene.resume(),
        Move::Delete => {
            let ids: Vec<_> =
                scene.history.entries().iter().filter_map(|entry| Some(entry.message()?.id.clone())).collect();
            pick(ids.len()).map(|at| scene.commit(|change, history| change.delete_message(&ids[at], history)));
        }
        _ if !is_running => {}
        Move::BeginReply => {
            let subagents = open.iter().filter_map(|open| Some(open.started.clone()?.delegation?.lane));
            let lanes: Vec<_> = subagents.chain([Lane::ROOT]).collect();
            replies.push(begin_reply(lanes[n % lanes.len()].clone(), n));
        }
        Move::Write => {
            let delta = pick(replies.len()).and_then(|at| replies[at].unsent.pop_front());
            scene.events.extend(delta.map(Event::Delta));
        }
        Move::StoreReply if let Some(at) = pick(replies.len()) => {
            let Unfinished { writing, message, .. } = replies.remove(at);
            scene.commit(|change, _| change.say(&writing.lane, message));
        }
        Move::RunCall if let Some(at) = pick(open.len()) => {
            scene.commit(|change, _| change.append(&open[at].lane, Record::CallStarted(start_of(&open[at]))));
        }
        Move::AnswerCall if let Some(at) = pick(open.len()) => {
            let status = [CallStatus::Completed, CallStatus::Failed][n % 2];
            let result = Message::result_of(&open[at].call, status, "result").noting(open[at].notes());
            scene.commit(|change, _| change.say(&open[at].lane, result));
        }
        Move::Park => (_, *replies) = (scene.park(), Vec::new()),
        Move::Settle => {
            let outcome =
                [Outcome::Completed, Outcome::Cancelled, Outcome::failed(Cause::Model, "down")][n % 3].clone();
            (_, *replies) = (scene.settle(outcome), Vec::new());
        }
        Move::Lose => (_, *replies) = (scene.commit(|change, _| change.claim_run(&"next".into())), Vec::new()),
        _ => {}
    }
}

fn begin_reply(lane: Lane, n: usize) -> Unfinished {
    let parts = [
        Part::Reasoning("hm, é".into()),
        Part::Text("so 🧵".into()),
        Part::Reasoning("more".into()),
        Part::Call(call(Call::TASK, "{}")),
        Part::Text(" on".into()),
        Part::Call(call("tool", "")),
        Part::Call(call("tool", r#"{"a":1}"#)),
    ];
    let message =
        reply(parts.into_iter().enumerate().filter(|(bit, _)| n >> bit & 1 == 1).map(|(_, part)| part).collect());
    let (id, role, provider, model) = (message.id.clone(), message.role, "p".into(), "m".into());
    let writing = Arc::new(Writing { id, role, lane, started_at: Micros(0), provider, model });
    let mut unsent = VecDeque::new();
    for (channel, start, text) in message.pieces() {
        unsent.extend(text.char_indices().map(|(at, letter)| {
            let delta = Delta { channel: channel.clone(), text: letter.into() };
            ReplyDelta { writing: writing.clone(), offset: start + at, delta }
        }));
    }
    Unfinished { writing, message, unsent }
}

fn start_of(open: &OpenCall) -> CallStart {
    let branch = Branch {
        call: open.call.id.clone(),
        message: open.message.clone(),
        outer_call: open.lane.call().cloned(),
        subagent: "clerk".into(),
        route_id: "/clerk".into(),
        depth: open.lane.depth() + 1,
    };
    let delegation = (open.call.name == Call::TASK).then(|| Delegation { lane: branch.into(), description: None });
    CallStart {
        call: open.call.id.clone(),
        tool: open.call.name.clone(),
        notes: CallNotes { delegation, ..CallNotes::default() },
    }
}
