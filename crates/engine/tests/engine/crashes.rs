//! The promises, over random sequences of messages, approvals, subagents, compactions, cancels, failures and crashes
//! at any write.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use everthread_core::{
    event::Event,
    history::{Entry, History},
    id::{CallId, MessageId},
    interrupt::{Answer, Choice},
    message::{Message, Role},
    run::Outcome,
};
use everthread_engine::{Engine, Error, IfBusy, Input, Rejoined, Submission, Supersedes, Viewer};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::{
    faults::{Fault, Faulty},
    world::{Move, World, followed, for_read, for_update, send, submit},
};

#[derive(Clone, Debug)]
enum Op {
    Send,
    /// Sends a message that waits if it must.
    Queue,
    Cancel,
    /// Answers the pending interrupts, in turn with these choices.
    Answer([Choice; 2]),
    /// Lets the run go on until it ends or hangs.
    Watch,
    /// Sets a fault for the write after this many more.
    Arm(Fault, usize),
    Kill,
    Drain,
}

fn op() -> impl Strategy<Value = Op> {
    let fault = select(&[Fault::DieBefore, Fault::DieAfter, Fault::DieBefore, Fault::DieAfter, Fault::Refuse]);
    prop_oneof![
        4 => Just(Op::Send),
        3 => Just(Op::Queue),
        8 => Just(Op::Watch),
        2 => Just(Op::Cancel),
        5 => prop::array::uniform2(select(&[Choice::Once, Choice::Once, Choice::Deny])).prop_map(Op::Answer),
        4 => (fault, 0..6_usize).prop_map(|(fault, writes)| Op::Arm(fault, writes)),
        1 => Just(Op::Kill),
        1 => Just(Op::Drain),
    ]
}

fn model_move() -> impl Strategy<Value = Move> {
    let tool = select(&["once", "once", "once", "again", "again", "gated", "gated", "throw", "hang", "unknown"]);
    let task = ("task", r#"{"subagent":"helper","input":"go"}"#);
    let arguments = select(&["{}", "{}", "{}", "", r#"{"cut":"of"#]);
    prop_oneof![
        2 => Just(Move::Say),
        8 => vec(prop_oneof![4 => (tool, arguments), 1 => Just(task)], 1..4).prop_map(Move::Call),
        1 => select(&[Move::Fail, Move::FailMidway]),
        1 => Just(Move::HangMidway),
        2 => Just(Move::Overflow),
    ]
}

/// What the client has been told is stored.
#[derive(Default)]
struct Told {
    accepted: Vec<MessageId>,
    entries: Vec<Arc<Entry>>,
    /// The calls that it said yes to, whether or not it heard back.
    approved: HashSet<CallId>,
}

/// One server process's life.
struct Life<'a> {
    world: &'a World,
    told: &'a mut Told,
    store: Arc<Faulty>,
    engine: Engine,
    viewer: Option<Viewer>,
}

impl Life<'_> {
    /// Returns the final history, unless the process ends first.
    async fn live(mut self, ops: &mut VecDeque<Op>) -> Option<History> {
        while let Some(op) = ops.pop_front() {
            match op {
                Op::Send => self.send().await,
                Op::Queue => self.queue().await,
                Op::Cancel => self.cancel().await,
                Op::Answer(choices) => self.answer(choices).await,
                Op::Watch => _ = self.watch().await,
                Op::Arm(fault, writes) => self.store.arm(Some((fault, writes))),
                Op::Kill => return None,
                Op::Drain => {
                    self.engine.drain(Duration::ZERO).await;
                    return None;
                }
            }
        }
        self.store.arm(None);
        self.cancel().await;
        self.world.trace.lock().moves.clear();
        let viewer =
            send(&self.engine, Message::from_text(Role::User, "last")).await.expect("a thread takes its next message");
        let (end, history) = viewer.settled().await.unwrap();
        assert_eq!(end.outcome, Outcome::Completed);
        let stored = for_read(&self.engine).await.unwrap().history().await.unwrap();
        assert_eq!(history, stored, "what the run held in memory is what is on disk");
        Some(stored)
    }

    async fn send(&mut self) {
        let message = Message::from_text(Role::User, "hello");
        match send(&self.engine, message.clone()).await {
            Ok(viewer) => {
                self.told.accepted.push(message.id);
                self.viewer = Some(viewer);
            }
            Err(error) => assert!(matches!(error, Error::RunInFlight) || error.is_outage(), "{error}"),
        }
    }

    async fn queue(&mut self) {
        let Ok(thread) = for_update(&self.engine).await else { return };
        let input = Input { messages: vec![Message::from_text(Role::User, "more").into()], ..Input::default() };
        let joining = Submission {
            input,
            if_busy: IfBusy::Join,
            supersedes: Supersedes::OwnersInterrupts,
            ..Submission::default()
        };
        match thread.submit(joining).await {
            Ok(accepted) => self.told.accepted.extend(accepted.message),
            Err(error) => assert!(error.is_outage(), "{error}"),
        }
    }

    async fn answer(&mut self, choices: [Choice; 2]) {
        let Ok(thread) = for_update(&self.engine).await else { return };
        let mut answers = Vec::new();
        for (interrupt, choice) in thread.head().interrupts.iter().zip(choices.into_iter().cycle()) {
            answers.push(Answer::new(interrupt.id.clone(), choice));
            self.told.approved.extend((choice == Choice::Once).then(|| interrupt.call.clone()));
        }
        if !answers.is_empty() {
            let input = Input { answers: Some(answers), ..Input::default() };
            match submit(&self.engine, Submission { input, ..followed() }).await {
                Ok(accepted) => self.viewer = accepted.stream.map(|stream| stream.viewer),
                Err(error) => assert!(error.is_outage(), "{error}"),
            }
        }
    }

    async fn cancel(&mut self) {
        match async { for_update(&self.engine).await?.cancel().await }.await {
            Ok(()) => assert_eq!(*self.world.hanging.borrow(), 0, "cancel stops the model and the tools"),
            Err(error) => assert!(matches!(error, Error::NoRunInFlight | Error::ThreadNotFound) || error.is_outage()),
        }
    }

    async fn watch(&mut self) -> Option<()> {
        let mut viewer = match self.viewer.take() {
            Some(viewer) => viewer,
            None => match for_read(&self.engine).await.ok()?.for_activity().await.unwrap().attach().await.unwrap() {
                Rejoined::Live(live) => live.viewer,
                _ => return None,
            },
        };
        loop {
            let events = tokio::select! {
                biased;
                events = viewer.next() => events.unwrap(),
                () = self.world.until_hanging(|count| count > 0) => return None,
            };
            for event in events {
                match event {
                    Event::Stored(entry) if !entry.is_queued() => self.told.entries.push(entry),
                    Event::Settled(..) => return None,
                    _ => {}
                }
            }
        }
    }
}

/// Dropping a runtime ends all its tasks where they stand, as the death of a process does.
fn play(world: &World, told: &mut Told, mut ops: VecDeque<Op>) -> History {
    loop {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let store = world.open_store();
        // A fault that is next in line may strike recovery itself.
        if let Some(Op::Arm(fault @ (Fault::DieBefore | Fault::DieAfter), writes)) = ops.front() {
            store.arm(Some((*fault, *writes)));
            ops.pop_front();
        }
        let life = async {
            let engine = Engine::start(store.clone(), world.catalog()).await.unwrap();
            let life = Life { world, told, store: store.clone(), engine, viewer: None }.live(&mut ops);
            tokio::time::timeout(Duration::from_secs(60), life).await.expect("the thread is stuck")
        };
        if let Some(Some(history)) = runtime.block_on(store.died.run_until_cancelled(life)) {
            return history;
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn requests_stay_valid_nothing_told_is_lost_and_no_tool_starts_twice(
        ops in vec(op(), 5..40),
        moves in vec(model_move(), 0..40),
    ) {
        let (world, mut told) = (World::new(moves), Told::default());
        let history = play(&world, &mut told, ops.into());
        let trace = world.trace.lock();
        let messages: Vec<_> = history.entries().iter().filter_map(|entry| entry.message()).collect();

        prop_assert_eq!(&trace.invalid_requests, &[""; 0]);

        let kept: Vec<_> = messages.iter().map(|message| message.id.clone()).filter(|id| told.accepted.contains(id)).collect();
        prop_assert_eq!(kept, told.accepted);
        prop_assert!(told.entries.iter().all(|entry| history.entries().contains(entry)));
        prop_assert!(history.entries().is_sorted_by(|a, b| a.seq.next() == b.seq && a.at < b.at));
        prop_assert_eq!(messages.iter().map(|message| &message.id).collect::<HashSet<_>>().len(), messages.len());

        let mut started = HashSet::new();
        prop_assert!(trace.starts.iter().all(|(tool, call)| tool == "again" || started.insert(call)), "{:?}", trace.starts);

        prop_assert!(trace.starts.iter().all(|(tool, call)| tool != "gated" || told.approved.contains(call)));

        let mut calls: Vec<_> = history.call_ids().collect();
        let mut results: Vec<_> = messages.iter().filter_map(|message| Some(&message.result.as_ref()?.call)).collect();
        calls.sort();
        results.sort();
        prop_assert_eq!(calls, results, "each call has exactly one stored result");
    }
}
