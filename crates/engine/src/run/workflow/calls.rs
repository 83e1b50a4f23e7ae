//! Answers a workflow's `ctx` calls: from the journal if they were made before, and else by making them.

use std::{slice, time::Duration};

use everthread_core::{
    history::{CallState, Journaled, TimedStep},
    id::CallId,
    json::Object,
    message::{Call, CallStatus, Message, Part, Role},
    run::{Cause, Outcome},
    time::Micros,
};
use everthread_workers::Ask;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Answer, Workflow,
    journal::{Changed, Key},
    news::Awaited,
    progress::Wait,
};
use crate::{
    ctx::{Ctx, NO_NOTE, Op, SleepEnd},
    error::{Error, Result},
    run::lane::LaneEnd,
    thread::{Halt, ThreadTx},
};

/// Why a call gets no answer.
pub(super) enum Stall {
    Wait(Wait),
    End(Result<LaneEnd, Halt>),
}

impl From<Halt> for Stall {
    fn from(halt: Halt) -> Self {
        if matches!(halt, Halt::Draining) { Self::Wait(Wait::Halt) } else { Self::End(Err(halt)) }
    }
}

impl From<Changed> for Stall {
    fn from(changed: Changed) -> Self {
        Self::End(Ok(LaneEnd::bare(Outcome::failed(Cause::WorkflowChanged, changed.to_string()))))
    }
}

impl Workflow<'_> {
    pub(super) fn ctx(&self) -> Ctx<'_> {
        Ctx { work: self.runner, agent: Some(self.agent) }
    }

    pub(super) async fn answer(&self, ask: &Ask, op: &Op) -> Result<Answer, Stall> {
        let key = Key::of(ask);
        match op {
            // Secrets stay out of the journal.
            Op::Env { .. } | Op::InstanceEnv { .. } => {
                return match self.ctx().answer(op, ask.thread.as_ref(), NO_NOTE).await {
                    Ok(value) => Ok(Ok(value)),
                    Err(Halt::Engine(error)) => Ok(Err(error.to_string())),
                    Err(halt) => Err(halt.into()),
                };
            }
            Op::StepEnd { key, value, error } => {
                let answer = error.clone().map_or_else(|| Ok(value.clone().unwrap_or_default()), Err);
                let step = self.steps.lock().remove(key).map(Box::new);
                let _raised_by_the_shim =
                    self.store(Journaled { step, ..Key::step(&ask.scope, key).answered(answer) }, None).await?;
                self.progress.close_step(key);
                return Ok(Ok(Value::Null));
            }
            _ if self.is_halting() && ask.scope.is_empty() => return Err(Stall::Wait(Wait::Halt)),
            Op::StepBegin { name } => return self.begin_step(&ask.scope, name).await,
            Op::Version { name } => return self.version(&ask.scope, name).await,
            _ => {}
        }
        let (recorded, scope) = (self.recorded_beginning(&key).await?, &*ask.scope);
        match (ask.thread.is_none().then_some(op), recorded) {
            (Some(Op::CallTool { name, args }), recorded) => {
                self.call(scope, &key, recorded, name, json!(args.clone().unwrap_or_default())).await
            }
            (Some(Op::Agent { id, text, schema, files }), recorded) => {
                let mut args = Object::from_iter([("subagent".into(), json!(id)), ("input".into(), json!(text))]);
                args.extend(schema.clone().map(|schema| ("schema".into(), schema)));
                args.extend(files.as_ref().map(|files| ("files".into(), json!(files))));
                self.call(scope, &key, recorded, Call::TASK, args.into()).await
            }
            (Some(Op::Ask(args)), recorded) => self.call(scope, &key, recorded, Call::ASK, json!(args)).await,
            (Some(Op::Sleep(end)), recorded) => self.sleep(scope, &key, recorded, *end).await,
            (_, Some(answer)) => Ok(answer),
            (Some(Op::Start(new)), None) => Box::pin(self.start(&key, new)).await,
            (Some(Op::Result { run_id }), None) => self.result(scope, &key, run_id).await,
            (Some(Op::Now {}), None) => self.record(&key, Ok(json!(self.runner.replica.now())), None).await,
            (_, None) => self.perform(&key, ask, op).await,
        }
    }

    fn is_halting(&self) -> bool {
        self.runner.replica.draining.is_cancelled() || self.refusal.lock().is_some()
    }

    async fn recorded(&self, key: &Key) -> Result<Option<Answer>, Changed> {
        self.journal.take(key, &self.progress).await
    }

    /// A thread that has outgrown its limit begins nothing new. What has begun is stored whatever its size.
    async fn recorded_beginning(&self, key: &Key) -> Result<Option<Answer>, Stall> {
        let recorded = self.recorded(key).await?;
        if recorded.is_none() {
            self.runner.with_fenced_tx(|tx| async move { Ok(tx.check_size()?) }).await?;
        }
        Ok(recorded)
    }

    /// Carries out an ordinary `ctx` call, and journals it in the same commit.
    async fn perform(&self, key: &Key, ask: &Ask, op: &Op) -> Result<Answer, Stall> {
        let note = |tx: &mut ThreadTx, value: &Value| {
            tx.note_journaled(&self.lane, key.answered(Ok(value.clone())));
            Ok(())
        };
        self.unless_refused(key, self.ctx().answer(op, ask.thread.as_ref(), &note).await).await
    }

    /// The answer to a call that has journaled itself, unless it was refused. The refusal is journaled here.
    pub(super) async fn unless_refused(&self, key: &Key, performed: Result<Value, Halt>) -> Result<Answer, Stall> {
        match performed {
            Ok(value) => Ok(Ok(value)),
            Err(Halt::Engine(error)) => self.record(key, Err(error.to_string()), None).await,
            Err(halt) => Err(halt.into()),
        }
    }

    async fn begin_step(&self, scope: &str, name: &str) -> Result<Answer, Stall> {
        let step = self.journal.name_step(scope, name);
        Ok(match self.recorded_beginning(&Key::step(scope, &step)).await? {
            Some(answer) => answer.map(|value| json!({ "done": true, "value": value })),
            None => {
                self.progress.open_step(&step);
                let timed = TimedStep { name: name.into(), started_at: self.runner.replica.now() };
                self.steps.lock().insert(step.clone(), timed);
                Ok(json!({ "done": false, "scope": step }))
            }
        })
    }

    async fn version(&self, scope: &str, name: &str) -> Result<Answer, Stall> {
        match self.journal.version(scope, name) {
            (is_current, true) => self.record(&Key::version(name), Ok(is_current.into()), None).await,
            (is_current, false) => Ok(Ok(is_current.into())),
        }
    }

    async fn sleep(&self, scope: &str, key: &Key, recorded: Option<Answer>, end: SleepEnd) -> Result<Answer, Stall> {
        let end = match end {
            SleepEnd::At { until } => Ok(until),
            SleepEnd::After { seconds } => {
                Duration::try_from_secs_f64(seconds.max(0.0)).map(|span| self.runner.replica.now() + span)
            }
        };
        let until = match recorded {
            Some(answer) => answer,
            None => {
                self.record(key, end.map(|end| json!(end)).map_err(|error| format!("sleep: {error}")), None).await?
            }
        };
        let Ok(Some(until)) = until.as_ref().map(|until| until.as_i64().map(Micros)) else { return Ok(until) };
        let (timer, ending) = (self.timers.join(until), key.ending(until.0));
        if let Some(answer) = self.recorded(&ending).await? {
            return Ok(answer);
        }
        if until > self.runner.replica.now() {
            // If other calls keep the workflow going that long, a sleep ends where it is.
            let _waiting = self.progress.waiting(scope, Wait::Timer(until));
            self.runner.replica.clock.sleep_until(until).await;
        }
        // Sleeps that all ended while the run was away still end in the order of their times.
        timer.until_first(&self.progress).await;
        self.record(&ending, Ok(Value::Null), None).await
    }

    /// Between the journal's notes of its id and of its answer, it is a call like a model's, under the same rules.
    async fn call(
        &self,
        scope: &str,
        key: &Key,
        recorded: Option<Answer>,
        tool: &str,
        args: Value,
    ) -> Result<Answer, Stall> {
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
        if let Some(answer) = self.recorded(&ending).await? {
            return Ok(answer);
        }
        let mut answered = self.listeners.listen_for(Awaited::Answer);
        loop {
            let history = self.runner.run_history().await?;
            let state = self.calls.lock().look_up(&history, &id);
            drop(history);
            let interrupts = match state {
                CallState::Open(open) if self.runner.screen(self.agent, slice::from_ref(&open)).await? => continue,
                CallState::Open(open) => match self.runner.run_calls(self.agent, &self.lane, &[*open]).await {
                    Err(Halt::Engine(refusal @ Error::BudgetExceeded { .. })) => {
                        *self.refusal.lock() = Some(refusal);
                        return Err(Stall::Wait(Wait::Halt));
                    }
                    interrupts => interrupts?,
                },
                CallState::Answered(result) => return self.record(&ending, returned(&result), None).await,
                CallState::Deleted => return Ok(Err(format!("The call to {tool} was deleted"))),
            };
            if !interrupts.is_empty() {
                // If other calls keep the workflow going that long, the answer is acted on here.
                let _waiting = self.progress.waiting(scope, Wait::Interrupts(interrupts));
                answered.changed().await.map_err(|_| Halt::Fenced)?;
                if self.is_halting() {
                    return Err(Stall::Wait(Wait::Halt));
                }
            }
        }
    }

    pub(super) async fn record(&self, key: &Key, answer: Answer, with: Option<Message>) -> Result<Answer, Stall> {
        self.store(key.answered(answer), with).await
    }

    async fn store(&self, journaled: Journaled, with: Option<Message>) -> Result<Answer, Stall> {
        let written = self.runner.write(|tx| {
            tx.note_journaled(&self.lane, journaled.clone());
            with.iter().for_each(|message| _ = tx.say(&self.lane, message.clone()));
            Ok(())
        });
        written.await?;
        Ok(journaled.answer)
    }
}

/// What the code gets for the result of a call.
fn returned(message: &Message) -> Answer {
    let text = message.text();
    match message.result.as_ref().map(|result| (result.status, &result.notes)) {
        Some((CallStatus::Completed, notes)) if notes.structured => {
            // An MCP tool's remarks may follow its value.
            Value::deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(|error| error.to_string())
        }
        Some((CallStatus::Completed, _)) => Ok(text.into()),
        // Code tells a subagent's failure by the words before its cause.
        Some((CallStatus::Failed, notes)) if notes.delegation.is_some() => Err(text.into()),
        _ => Err(message.cause().into()),
    }
}
