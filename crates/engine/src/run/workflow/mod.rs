//! Durable workflows. The user's function runs from the top whenever its run starts or goes on, and each `ctx` call
//! that the journal already has is answered from there.
//!
//! A call that has to wait for a person, a timer or a child is simply not answered. Once the worker says that the code has
//! nothing else to do, the function is cancelled and the run parks or sleeps. So there is no exception to catch.

mod calls;
mod children;
mod doze;
mod journal;
mod line;
mod news;
mod progress;

use std::{collections::HashMap, future::pending, path::Path, pin::pin};

use async_trait::async_trait;
use everthread_core::{
    history::{CallIndex, History, TimedStep},
    message::Lane,
    run::{Cause, Outcome},
    time::Micros,
};
use everthread_workers::{Ask, CallError, Host, Kind};
use futures_util::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use self::{
    calls::Stall,
    journal::Journal,
    line::Line,
    news::Listeners,
    progress::{Noted, Progress, Standstill},
};
use super::{
    Runner,
    lane::{LaneEnd, Pass},
    output::schema_of_run,
};
use crate::{
    catalog::Agent,
    ctx::Op,
    error::{Error, Result},
    thread::Halt,
};

/// What a `ctx` call gives the code: a value, or an error to raise.
type Answer = Result<Value, String>;

/// One pass of a workflow's function, from its top.
struct Workflow<'a> {
    runner: &'a Runner,
    agent: &'a Agent,
    input: Value,
    /// Its calls are kept out of the thread's conversation.
    lane: Lane,
    journal: Journal,
    calls: Mutex<CallIndex>,
    /// The steps that have begun and not ended, by their names in the journal.
    steps: Mutex<HashMap<String, TimedStep>>,
    /// The sleeps that are not over, by their ends.
    timers: Line<Micros>,
    listeners: Listeners,
    progress: Progress,
    /// A budget's refusal. The run fails with it once the calls that have begun are done.
    refusal: Mutex<Option<Error>>,
}

/// Passes the worker's calls on to the workflow. A call is so carried out to its end even if the worker is lost.
struct Relay<'a> {
    progress: &'a Progress,
    asked: mpsc::UnboundedSender<Asked<'a>>,
}

/// A `ctx` call on its way. It counts as unanswered until the relay has its answer.
struct Asked<'a> {
    ask: Ask,
    op: Op,
    unanswered: Noted<'a>,
    answer: oneshot::Sender<(Answer, Noted<'a>)>,
}

impl Runner {
    pub(super) async fn pass_workflow(&self, agent: &Agent, file: &Path) -> Result<Pass, Halt> {
        let history = self.run_history().await?;
        let Some(workflow) = Workflow::new(self, agent, &history) else {
            return Ok(Pass::failed(Cause::Other, "The workflow's input is lost"));
        };
        let schema = schema_of_run(agent, &history)?;
        // The pass begins with all that has been written for it so far.
        *self.heard.lock() = history.end();
        drop(history);
        Ok(match workflow.run(file).await? {
            Pass::Ended(LaneEnd::Returned(output)) if let Some(Err(wrong)) = schema.map(|it| it.check(&output)) => {
                Pass::failed(Cause::InvalidOutput, format!("The workflow's value does not fit its schema: {wrong}"))
            }
            pass => pass,
        })
    }
}

impl<'a> Workflow<'a> {
    fn new(runner: &'a Runner, agent: &'a Agent, history: &History) -> Option<Self> {
        let start = history.current_run().first()?.segment_start()?;

        Some(Self {
            runner,
            agent,
            input: start.input.clone().unwrap_or_default(),
            lane: Lane::of_code(&start.segment, &agent.definition.name, agent.route_id()),
            journal: Journal::of(history),
            calls: Mutex::default(),
            steps: Mutex::default(),
            timers: Line::default(),
            listeners: Listeners::default(),
            progress: Progress::default(),
            refusal: Mutex::default(),
        })
    }

    async fn run(&self, file: &Path) -> Result<Pass, Halt> {
        let (catalog, identity) = (&self.runner.catalog, self.ctx().identity());
        let (sender, mut asked) = mpsc::unbounded_channel();
        let relay = Relay { progress: &self.progress, asked: sender };
        let mut code = pin!(catalog.workers.run(Kind::Workflow, file, &self.input, &identity, &relay));
        let mut hearing = pin!(self.pass_on_news());
        let (mut serving, mut lost, limit) = (FuturesUnordered::new(), None, catalog.limits().tool_call);
        let end = loop {
            tokio::select! {
                biased;
                Some(served) = serving.next() => if let Some(end) = served {
                    break end?;
                },
                Some(asked) = asked.recv() => serving.push(self.serve(asked)),
                Err(halt) = &mut hearing => return Err(halt),
                returned = &mut code, if lost.is_none() => match returned {
                    Ok(output) => break LaneEnd::Returned(output),
                    Err(CallError::WorkerLost(reason)) => lost = Some(reason),
                    Err(error) => break failed(Cause::Other, error.to_string()),
                },
                // Dropping a tool call that runs on another worker would leave its outcome unknown.
                () = self.progress.no_call_works(), if lost.is_some() => return Ok(Pass::Lost(lost.unwrap_or_default())),
                standstill = self.progress.standstill(limit), if lost.is_none() => match standstill {
                    Standstill::Halts => return Err(self.refusal.lock().take().map_or(Halt::Draining, Halt::Engine)),
                    Standstill::Parks(interrupts, wake) => break LaneEnd::Parked(interrupts, wake),
                    Standstill::Sleeps(wake) => if !self.runner.doze(wake).await? {
                        break LaneEnd::Asleep(wake);
                    },
                    Standstill::MissesCall => self.journal.skip_unclaimed(),
                    Standstill::Silent => {
                        break failed(Cause::Other, format!("The workflow made no ctx call for {limit:?} (limits.tool_call)"));
                    }
                },
            }
        };
        Ok(Pass::Ended(end))
    }

    /// Returns how the run ends, if this call ends it.
    async fn serve(&self, Asked { ask, op, unanswered, answer }: Asked<'_>) -> Option<Result<LaneEnd, Halt>> {
        match self.answer(&ask, &op).await {
            Ok(given) => {
                let _ = answer.send((given, unanswered));
                None
            }
            Err(Stall::End(end)) => Some(end),
            Err(Stall::Wait(wait)) => {
                let _waiting = self.progress.waiting(&ask.scope, wait);
                pending().await
            }
        }
    }
}

#[async_trait]
impl Host for Relay<'_> {
    async fn ask(&self, ask: Ask) -> Answer {
        let (unanswered, (answer, answered)) = (self.progress.unanswered(), oneshot::channel());
        let _ = self.asked.send(Asked { op: Op::read(&ask)?, ask, unanswered, answer });
        match answered.await {
            Ok((answer, _unanswered)) => answer,
            // The pass is at its end, and the code must not go on.
            Err(_) => pending().await,
        }
    }

    fn idle(&self) {
        self.progress.note_idle();
    }
}

fn failed(cause: Cause, message: impl Into<String>) -> LaneEnd {
    LaneEnd::bare(Outcome::failed(cause, message))
}
