//! What regenerating or editing the last turn writes and takes, against a plain turn on the same thread.

use std::{collections::HashSet, time::Instant};

use serde_json::{Value, json};

use crate::{
    Result,
    figures::with_server,
    load::{self, new_thread},
    report::{Readings, Row, Target, Unit, thousands},
    rig::Rig,
    script::{ANSWER, Script},
    servers::{
        Contender,
        everthread::{Caller, Store, User},
    },
};

const TARGET: f64 = 1.5;
/// The plain turn is first, and the others redo it.
const ROUND: [Action; 3] = [Action::Turn, Action::Regenerate, Action::Edit];

#[derive(Clone, Copy)]
enum Action {
    Turn,
    Regenerate,
    Edit,
}

#[derive(Default)]
struct Cost {
    /// New or changed entries of the thread's history.
    entries: usize,
    /// Of all the new or changed lines of a backup.
    bytes: usize,
    times: Vec<f64>,
}

struct Conversation<'a> {
    owner: Caller<'a>,
    thread: String,
    turns: usize,
}

pub(super) async fn measure(rig: &Rig, store: Store) -> Result<Vec<Row>> {
    let few = rig.size(100, 10);
    with_server(rig, Contender::Everthread(store), Script::Burst, async |server| {
        let owner = Caller { server, user: User::Busy };
        let (mut conversation, mut rows) = (Conversation { owner, thread: new_thread(), turns: 0 }, Vec::new());
        for turns in [few, few * 10] {
            while conversation.turns < turns {
                conversation.time(Action::Turn).await?;
            }
            let [turn, regenerate, edit] = conversation.costs(rig).await?;
            for (name, cost) in [("A regenerate", regenerate), ("An edit", edit)] {
                rows.extend(cost.against(&turn, &format!("{name} after {} turns, {store}", thousands(turns))));
            }
        }
        Ok(rows)
    })
    .await
}

impl Cost {
    fn against(&self, turn: &Self, label: &str) -> [Row; 3] {
        let row = |what: &str, unit, reading, target: Target| {
            Row::new(format!("{label}: {what}"), unit, Readings::alone(reading), [target])
        };
        let one_more = Target::Excess { over: turn.entries as f64, margin: 1.0 };
        let near = |from| Target::Growth { from, factor: TARGET };
        [
            row("entries written", Unit::Count, self.entries as f64, one_more),
            row("bytes written", Unit::Bytes, self.bytes as f64, near(turn.bytes as f64)),
            row("time", Unit::Seconds, load::median(self.times.clone()), near(load::median(turn.times.clone()))),
        ]
    }
}

impl Conversation<'_> {
    /// The actions take turns, so that a change in the machine's speed falls on all alike.
    async fn costs(&mut self, rig: &Rig) -> Result<[Cost; ROUND.len()]> {
        let mut costs = ROUND.map(|_| Cost::default());
        let mut before = self.owner.server.export(rig)?;
        for (action, cost) in ROUND.into_iter().zip(&mut costs) {
            self.time(action).await?;
            let after = self.owner.server.export(rig)?;
            let written = written_between(&before, &after);
            cost.entries = written.iter().filter(|line| line["entry"].is_object()).count();
            cost.bytes = written.iter().map(|line| line.to_string().len()).sum();
            before = after;
        }
        for _ in 0..rig.size(21, 5) {
            for (action, cost) in ROUND.into_iter().zip(&mut costs) {
                cost.times.push(self.time(action).await?);
            }
        }
        Ok(costs)
    }

    /// The seconds until the action's run has completed. Only a plain turn may make the thread longer.
    async fn time(&mut self, action: Action) -> Result<f64> {
        let redo = match action {
            Action::Turn => None,
            Action::Regenerate => Some((self.last_question().await? + "/regenerate", json!({}))),
            Action::Edit => Some((self.last_question().await? + "/edit", json!({"content": "Where is my box?"}))),
        };
        self.turns += usize::from(redo.is_none());
        let start = Instant::now();
        let run = match redo {
            None => self.owner.run_turn(&self.thread).await?,
            Some((path, body)) => self.owner.start_run(&path, body, "completed").await?,
        };
        let time = start.elapsed();
        let messages = self.last_turn().await?["total"].take();
        if run["output"] != *ANSWER || messages != self.turns * 2 {
            return Err(format!("{} turns have {messages} messages, after {run}", self.turns).into());
        }
        Ok(time.as_secs_f64())
    }

    /// The path of the user's last message.
    async fn last_question(&self) -> Result<String> {
        let page = self.last_turn().await?;
        let id = page["messages"][0]["id"].as_str().ok_or("a message has no id")?;
        Ok(format!("/api/threads/{}/messages/{id}", self.thread))
    }

    async fn last_turn(&self) -> Result<Value> {
        self.owner.get(&format!("/api/threads/{}/messages?limit=2", self.thread)).await
    }
}

/// The lines that are new or changed in the later backup, without its first and last, which are not from the store.
fn written_between<'a>(earlier: &[Value], later: &'a [Value]) -> Vec<&'a Value> {
    let known: HashSet<_> = earlier.iter().collect();
    later[1..later.len() - 1].iter().filter(|line| !known.contains(line)).collect()
}
