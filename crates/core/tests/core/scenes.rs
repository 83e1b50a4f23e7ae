//! Builds threads with the rules themselves, and keeps the events that a viewer would get.

use std::sync::Arc;

use everthread_core::{event::*, history::*, id::*, interrupt::*, message::*, run::*, thread::*, time::*, user::*};

pub(crate) struct Scene {
    pub(crate) thread: Thread,
    pub(crate) history: History,
    pub(crate) events: Vec<Event>,
}

pub(crate) fn user(text: &str) -> Message {
    Message::from_text(Role::User, text)
}

pub(crate) fn reply(parts: Vec<Part>) -> Message {
    let usage = Some(Usage { input: 10, output: 5, ..Usage::default() });
    let reply =
        Reply { provider: "p".into(), model: "m".into(), started_at: Micros(0), finish: Finish::Complete, usage };
    Message { reply: Some(reply), ..Message::new(Role::Assistant, parts) }
}

pub(crate) fn call(name: &str, arguments: &str) -> Call {
    Call { id: CallId::generate(), name: name.into(), arguments: arguments.into() }
}

pub(crate) fn input(messages: impl IntoIterator<Item = Message>) -> RunInput {
    RunInput { messages: messages.into_iter().map(Arc::new).collect(), ..RunInput::new(RouteKey::agent("chat")) }
}

pub(crate) fn interrupt_for(open: &OpenCall) -> Arc<Interrupt> {
    Arc::new(Interrupt {
        id: InterruptId::generate(),
        call: open.call.id.clone(),
        within: open.lane.call().cloned(),
        topic: Topic::Consent(Subject::Tool { name: open.call.name.clone(), args_preview: String::new() }),
        rule: Some(Rule { key: RuleKey::Tool, pattern: open.call.name.clone() }),
        shares_turn: false,
        offers_always: true,
        rule_falls_short: false,
        by: Vec::new(),
        asked_at: Micros(0),
        expires_at: None,
        display: None,
        note: None,
    })
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self {
            thread: Thread::new("t".into(), User::local(), Micros(1)),
            history: History::default(),
            events: Vec::new(),
        }
    }

    /// Makes one change, and returns the rows that it writes.
    pub(crate) fn commit<T>(&mut self, make: impl FnOnce(&mut ThreadChange, &History) -> T) -> Vec<RowChange> {
        let mut change = ThreadChange::update(self.thread.clone(), self.thread.updated_at);
        make(&mut change, &self.history);
        change.apply_to(&mut self.history);
        self.events.append(&mut change.events);
        self.thread = change.thread;
        change.changes
    }

    pub(crate) fn start(&mut self, input: RunInput) -> Vec<RowChange> {
        self.commit(|change, history| {
            change.supersede_run(history);
            change.begin_run(input, &[], &"replica".into())
        })
    }

    /// Rewinds to the message in `opening`, and starts a run with `replacement`.
    pub(crate) fn redo(&mut self, opening: &Entry, replacement: Message) -> Vec<RowChange> {
        self.commit(|change, history| {
            change.rewind(opening, Some(&replacement), history);
            change.begin_run(input([replacement]), &[], &"replica".into())
        })
    }

    /// A copy up to the end of the turn of `until`.
    pub(crate) fn fork(&self, until: &Entry) -> Self {
        let kept = self.history.until_turn_end(until.seq);
        let change = ThreadChange::fork("fork".into(), &self.thread, &kept, &self.history, self.thread.updated_at);
        let mut history = History::default();
        change.apply_to(&mut history);
        Self { thread: change.thread, history, events: Vec::new() }
    }

    pub(crate) fn say(&mut self, message: Message) -> Vec<RowChange> {
        self.commit(|change, _| change.say(&Lane::ROOT, message))
    }

    pub(crate) fn settle(&mut self, outcome: Outcome) -> Vec<RowChange> {
        self.commit(|change, history| change.settle_run(outcome, history))
    }

    /// Parks on an interrupt for each call that has not started.
    pub(crate) fn park(&mut self) -> Vec<RowChange> {
        let open = self.history.open_calls();
        let interrupts = open.iter().filter(|open| open.started.is_none()).map(interrupt_for).collect();
        self.commit(|change, history| change.park_run(interrupts, history))
    }

    pub(crate) fn resume(&mut self) -> Vec<RowChange> {
        let decisions = self.thread.interrupts.iter().map(|it| it.denied(Decider::Expiry, Micros(0))).collect();
        self.commit(|change, history| change.resume_run(RouteKey::agent("chat"), decisions, &"replica".into(), history))
    }
}
