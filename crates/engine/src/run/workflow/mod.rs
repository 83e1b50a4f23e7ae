//! Durable workflows. The user's function runs from the top whenever its run starts or goes on, and each `ctx` call that the
//! journal already has is answered from there.
//!
//! A call that has to wait for a person or a timer is simply never answered. Once nothing else is moving, the
//! function is cancelled and the run parks or sleeps, so there is no exception that code could catch.

mod journal;
mod progress;

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use everthread_core::{
    history::{Journaled, Record},
    id::{CallId, MessageId},
    json::Object,
    message::{Branch, Call, CallStatus, Lane, Message, Part, Role},
    run::{Cause, Outcome},
    time::Micros,
};
use everthread_workers::{Ask, Host, Kind};
use serde_json::{Value, json};

use self::{
    journal::{Changed, Journal, Key},
    progress::{Progress, Wait},
};
use super::{Runner, lane::LaneEnd};
use crate::{
    catalog::Agent,
    ctx::{Ctx, Op},
    error::Result,
    thread::{Halt, ThreadTx},
};

/// What a `ctx` call gives the code: a value, or an error to raise.
type Answer = Result<Value, String>;

struct Workflow<'a> {
    runner: &'a Runner,
    agent: &'a Agent,
    /// Its calls are kept out of the thread's conversation.
    lane: Lane,
    journal: Journal,
    progress: Progress,
}

/// Why a call gets no answer.
enum Stall {
    Wait(Wait),
    End(Result<LaneEnd, Halt>),
}

impl From<Halt> for Stall {
    fn from(halt: Halt) -> Self {
        if matches!(halt, Halt::Draining) { Self::Wait(Wait::Drain) } else { Self::End(Err(halt)) }
    }
}

impl From<Changed> for Stall {
    fn from(changed: Changed) -> Self {
        Self::End(Ok(LaneEnd::bare(Outcome::failed(Cause::WorkflowChanged, changed.to_string()))))
    }
}

fn failed(message: impl Into<String>) -> LaneEnd {
    LaneEnd::bare(Outcome::failed(Cause::Other, message))
}

impl Runner {
    pub(super) async fn run_workflow(&self, agent: &Agent, file: &Path) -> Result<LaneEnd, Halt> {
        let history = self.history().await?;
        let Some(Record::SegmentStarted(start)) = history.current_run().first().map(|entry| &entry.record) else {
            return Ok(failed("The workflow's input is lost"));
        };
        let (input, name) = (start.input.clone().unwrap_or_default(), format!("workflow-{}", start.segment));
        let branch = Branch {
            call: name.as_str().into(),
            message: MessageId::from(name),
            outer_call: None,
            subagent: agent.definition.name.clone(),
            route_id: agent.route_id().into(),
            depth: 0,
        };
        let workflow = Workflow {
            runner: self,
            agent,
            lane: branch.into(),
            journal: Journal::of(&history),
            progress: Progress::default(),
        };
        drop(history);

        let identity = workflow.ctx().identity();
        tokio::select! {
            biased;
            end = workflow.progress.standstill(self.catalog.limits().tool_call) => end,
            returned = self.catalog.workers.run(Kind::Workflow, file, &input, &identity, &workflow) => {
                Ok(returned.map_or_else(|error| failed(error.to_string()), LaneEnd::Returned))
            }
        }
    }
}

#[async_trait]
impl Host for Workflow<'_> {
    async fn ask(&self, ask: Ask) -> Answer {
        let (op, _moving) = (Op::read(&ask)?, self.progress.moving());
        match self.answer(&ask, &op).await {
            Ok(answer) => return answer,
            Err(Stall::End(end)) => self.progress.end(end),
            Err(Stall::Wait(wait)) => {
                let _waiting = self.progress.waiting(&ask.scope, wait);
                std::future::pending().await
            }
        }
        std::future::pending().await
    }
}

impl Workflow<'_> {
    fn ctx(&self) -> Ctx<'_> {
        Ctx { work: self.runner, agent: Some(self.agent) }
    }

    async fn answer(&self, ask: &Ask, op: &Op) -> Result<Answer, Stall> {
        let key = Key::of(ask);
        match op {
            // Secrets stay out of the journal.
            Op::Env { .. } => {
                return Ok(self
                    .ctx()
                    .answer(op, ask.thread.as_ref(), &|_, _| {})
                    .await
                    .map_err(|halt| halt.to_string()));
            }
            Op::StepEnd { key, value, error } => {
                let answer = error.clone().map_or_else(|| Ok(value.clone().unwrap_or_default()), Err);
                let _raised_by_the_shim = self.record(&Key::step(&ask.scope, key), answer, None).await?;
                self.progress.close_step(key);
                return Ok(Ok(Value::Null));
            }
            _ if self.runner.replica.draining.is_cancelled() && ask.scope.is_empty() => {
                return Err(Halt::Draining.into());
            }
            Op::StepBegin { name } => return self.begin_step(&ask.scope, name).await,
            _ => {}
        }
        let recorded = self.journal.take(&key).await?;
        match (op, ask.thread.is_some()) {
            (Op::CallTool { name, args }, false) => {
                self.call(&key, recorded, name, json!(args.clone().unwrap_or_default())).await
            }
            (Op::Agent { id, text }, false) => {
                self.call(&key, recorded, Call::TASK, json!({ "subagent": id, "input": text })).await
            }
            (Op::Sleep { seconds }, false) => self.sleep(ask, &key, recorded, *seconds).await,
            _ => match recorded {
                Some(answer) => Ok(answer),
                None => self.perform(&key, ask, op).await,
            },
        }
    }

    /// Carries out an ordinary `ctx` call, and journals it in the same commit.
    async fn perform(&self, key: &Key, ask: &Ask, op: &Op) -> Result<Answer, Stall> {
        let note = |tx: &mut ThreadTx, value: &Value| tx.note_journaled(&self.lane, key.answered(Ok(value.clone())));
        match self.ctx().answer(op, ask.thread.as_ref(), &note).await {
            Ok(value) => Ok(Ok(value)),
            Err(Halt::Engine(error)) => self.record(key, Err(error.to_string()), None).await,
            Err(halt) => Err(halt.into()),
        }
    }

    async fn begin_step(&self, scope: &str, name: &str) -> Result<Result<Value, String>, Stall> {
        let step = self.journal.name_step(scope, name);
        Ok(match self.journal.take(&Key::step(scope, &step)).await? {
            Some(answer) => answer.map(|value| json!({ "done": true, "value": value })),
            None => {
                self.progress.open_step(&step);
                Ok(json!({ "done": false, "scope": step }))
            }
        })
    }

    async fn sleep(&self, ask: &Ask, key: &Key, recorded: Option<Answer>, seconds: f64) -> Result<Answer, Stall> {
        let until = match (recorded, Duration::try_from_secs_f64(seconds.max(0.0))) {
            (Some(answer), _) => answer,
            (None, Ok(span)) => self.record(key, Ok(json!(Micros::now() + span)), None).await?,
            (None, Err(error)) => self.record(key, Err(format!("sleep: {error}")), None).await?,
        };
        let Ok(Some(until)) = until.as_ref().map(Value::as_i64) else { return Ok(until) };
        let (timer, ending) = (self.journal.timer(Micros(until)), key.ending(until));
        if let Some(answer) = self.journal.take(&ending).await? {
            return Ok(answer);
        }
        if timer.until > Micros::now() {
            // If other calls keep the workflow going that long, a sleep ends where it is.
            let _waiting = self.progress.waiting(&ask.scope, Wait::Timer(timer.until));
            tokio::time::sleep(timer.until.since(Micros::now())).await;
        }
        timer.turn().await;
        self.record(&ending, Ok(Value::Null), None).await
    }

    /// Between the journal's notes of its id and of its answer, it is a call like a model's, under the same rules.
    async fn call(&self, key: &Key, recorded: Option<Answer>, tool: &str, args: Value) -> Result<Answer, Stall> {
        let id = match recorded {
            Some(id) => id,
            None => {
                let call = Call { id: CallId::generate(), name: tool.into(), arguments: args.to_string() };
                self.record(key, Ok(json!(call.id)), Some(Message::new(Role::Assistant, vec![Part::Call(call)])))
                    .await?
            }
        };
        let id = CallId::from(id.unwrap_or_default().as_str().unwrap_or_default());
        let ending = key.ending(&id);
        if let Some(answer) = self.journal.take(&ending).await? {
            return Ok(answer);
        }
        loop {
            let history = self.runner.history().await?;
            if let Some(answer) = history.messages(&self.lane).rev().find_map(|message| returned(message, &id)) {
                return self.record(&ending, answer, None).await;
            }
            let Some(open) = history.open_calls().into_iter().find(|open| open.call.id == id) else {
                return Ok(Err(format!("The call to {tool} was deleted")));
            };
            drop(history);
            let interrupts = self.runner.run_calls(self.agent, &self.lane, &[open]).await?;
            if !interrupts.is_empty() {
                return Err(Stall::Wait(Wait::Interrupts(interrupts)));
            }
        }
    }

    async fn record(&self, key: &Key, answer: Answer, with: Option<Message>) -> Result<Answer, Stall> {
        let journaled: Journaled = key.answered(answer);
        let written = self.runner.write(|tx| {
            tx.note_journaled(&self.lane, journaled.clone());
            with.iter().for_each(|message| _ = tx.say(&self.lane, message.clone()));
            Ok(())
        });
        written.await?;
        Ok(journaled.answer)
    }
}

/// What the code gets for `call`, if this message is its result.
fn returned(message: &Message, call: &CallId) -> Option<Answer> {
    let (result, text) = (message.result.as_ref().filter(|result| result.call == *call)?, message.text());
    Some(match result.status {
        CallStatus::Completed if result.notes.structured => {
            serde_json::from_str(&text).map_err(|error| error.to_string())
        }
        CallStatus::Completed => Ok(text.into()),
        // Code tells a subagent's failure by the words before its cause.
        CallStatus::Failed if result.notes.delegation.is_some() => Err(text.into()),
        _ => Err(message.cause().into()),
    })
}

/// Arguments in a form that does not depend on the order of their keys.
fn canonical(args: &Object) -> String {
    let mut args = Value::from(args.clone());
    args.sort_all_objects();
    args.to_string()
}
