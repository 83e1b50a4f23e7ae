//! Runs a LangGraph graph or a LangChain chain in a worker, and takes in all that it says, in order.
//!
//! What the worker has said at one moment becomes one commit. A checkpoint's reply waits for that, so no node starts
//! before the checkpoint that leads to it is on disk.

mod models;
mod plan;
mod questions;
mod replies;
mod trial;

use std::sync::Arc;

use everthread_core::{
    event::Event,
    graph::{self, GraphOptions, view},
    history::History,
    message::Lane,
    run::{Cause, Outcome},
};
use everthread_workers::{Asker, CallError, RunnableCall, Said};
use futures_util::FutureExt;
use serde_json::Value;

use self::{
    models::ModelCalls,
    plan::Plan,
    questions::{Questions, Stop},
    replies::Replies,
    trial::TrialCalls,
};
use super::{
    Runner,
    lane::{LaneEnd, Pass, Wake},
    output::schema_of_run,
};
use crate::{
    catalog::Agent,
    error::{Error, Result},
    graph::{Op, Part, Recorder, Reflection, Reply, Request, Task},
    thread::Halt,
};

/// So many things that a worker has said are committed without a look at what follows.
const BATCH: usize = 256;

/// One call of the worker, from the run's input or from its latest checkpoint.
struct GraphPass<'a> {
    runner: &'a Runner,
    call: RunnableCall<'a>,
    options: GraphOptions,
    recorder: Recorder,
    questions: Questions,
    models: ModelCalls<'a>,
    replies: Replies<'a>,
    trial: TrialCalls<'a>,
    /// For viewers, with the next commit.
    events: Vec<Event>,
    /// Whom to reply to after that.
    writers: Vec<Asker>,
    /// That of the latest message in the stream.
    metadata: Option<Arc<Value>>,
}

impl Runner {
    pub(super) async fn pass_graph(&self, agent: &Agent) -> Result<Pass, Halt> {
        let is_graph = self.segment.route.is_graph();
        if is_graph {
            self.make_room(self.thread.extent.bytes).await?;
        }
        let read = self.with_fenced_tx(|mut tx| async move {
            let history = if is_graph { tx.whole_history().await? } else { tx.run_history().await? };
            Ok((history, if is_graph { tx.item("").await? } else { None }))
        });
        let (history, given) = read.await?;
        *self.heard.lock() = history.end();
        let before = if is_graph { &history } else { &History::default() };
        let mut recorder = Recorder::new(&self.replica, self.thread.owner.account(), before).await?;
        recorder.is_deaf = !agent.chats;
        let (questions, schema) = (Questions::of(agent, &history, &recorder.log), schema_of_run(agent, &history)?);
        let Plan { action, options, run } =
            self.plan(&history, given.unwrap_or_default(), &mut recorder, &questions).await;
        drop(history);
        if questions.is_refused() {
            return Ok(Pass::Ended(LaneEnd::bare(Outcome::Cancelled)));
        }

        let (thread, context) = (&self.thread, &self.thread.context);
        let task =
            Task { agent, thread: Some(&thread.id), run: Some(&run), user: &thread.owner, context, options: &options };
        let call = match task.begin(&self.catalog, action).await {
            Ok(call) => call,
            Err(error) => return Ok(Pass::failed(Cause::Other, error)),
        };
        let (models, replies, trial) = (ModelCalls::new(self, agent), Replies::new(self), TrialCalls::new(self, agent));
        let (events, writers, metadata) = Default::default();
        let mut pass = GraphPass {
            runner: self,
            call,
            options,
            recorder,
            questions,
            models,
            replies,
            trial,
            events,
            writers,
            metadata,
        };
        let answer = match pass.follow().await? {
            Ok(answer) => view(answer),
            Err(CallError::WorkerLost(reason)) => return Ok(Pass::Lost(reason)),
            Err(error) => return Ok(Pass::failed(Cause::Other, error)),
        };

        let output = match is_graph {
            true if let Some(stop) = Stop::read(&answer) => return pass.park(stop).await,
            true if schema.is_none() => Value::Null,
            true => pass.recorder.log.values().map_err(Error::from)?.unwrap_or_default(),
            false => answer["output"].clone(),
        };
        if let Some(Err(wrong)) = schema.map(|schema| schema.check(&output)) {
            return Ok(Pass::failed(Cause::InvalidOutput, format!("The output does not fit its schema: {wrong}")));
        }
        if is_graph { pass.complete().await } else { Ok(Pass::Ended(LaneEnd::Returned(output))) }
    }
}

impl GraphPass<'_> {
    /// Serves the call until it ends.
    async fn follow(&mut self) -> Result<Result<Value, CallError>, Halt> {
        let limit = self.runner.catalog.limits().tool_call;
        loop {
            let has_room = self.events.len() + self.writers.len() < BATCH;
            let said = match has_room.then(|| self.call.next().now_or_never()).flatten() {
                Some(said) => said,
                None => {
                    self.commit(None).await?;
                    let silent = |_| {
                        Said::End(Err(CallError::Threw(format!(
                            "The code said nothing for {limit:?} (limits.tool_call)"
                        ))))
                    };
                    tokio::time::timeout(limit, self.call.next()).await.unwrap_or_else(silent)
                }
            };
            let (ask, asker) = match said {
                Said::Ask(ask, asker) => (ask, asker),
                Said::End(end) => {
                    self.models.spend();
                    return self.commit(None).await.map(|()| end);
                }
            };
            match ask.and_then(Op::read) {
                Ok(op) => self.take(op, asker).await?,
                Err(reason) => return Ok(Err(CallError::Threw(format!("The state cannot be stored: {reason}")))),
            }
        }
    }

    async fn take(&mut self, op: Op, asker: Option<Asker>) -> Result<(), Halt> {
        let reply = match op {
            Op::Request(request) => self.serve(request).await?,
            Op::Part(part) => return self.show(part).await,
            Op::ModelStarted(started) => {
                self.models.spend();
                if asker.is_some() {
                    self.commit(None).await?;
                    // The budget must know of the calls before this one.
                    self.runner.with_fenced_tx(|tx| async move { Ok(tx.commit_if_changed().await?) }).await?;
                    self.runner.check_budgets().await?;
                }
                self.models.start(started)?;
                Ok(Reply::Value(Value::Null))
            }
            Op::Trial(op) => Ok(Reply::Value(Box::pin(self.trial.take(op)).await.map_err(Error::Code)?)),
            Op::ModelEnded(ended) => {
                self.models.end(ended);
                Ok(Reply::Value(Value::Null))
            }
        };
        match (asker, reply) {
            (Some(asker), Ok(Reply::Written)) => self.writers.push(asker),
            (Some(asker), reply) => self.call.reply(asker, reply),
            (None, _) => {}
        }
        Ok(())
    }

    async fn serve(&mut self, mut request: Request) -> Result<Result<Reply, String>, Halt> {
        self.questions.note(&mut request, &self.recorder.log)?;
        // A server that stops leaves the run between two steps, so that no node has to run again.
        let leaves = matches!(request, Request::PutCheckpoint(_)) && self.runner.replica.draining.is_cancelled();
        let reply = self.recorder.serve(request).await?;
        if leaves {
            self.models.spend();
            return self.commit(None).await.and(Err(Halt::Draining));
        }
        Ok(reply)
    }

    async fn show(&mut self, Part { ns, mode, data, metadata, reply, shared, hidden }: Part) -> Result<(), Halt> {
        let (reflection, data) = match mode.as_str() {
            graph::Part::VALUES if ns.is_empty() => {
                self.recorder.log.put_hidden(hidden);
                let (reflection, shown) = self.recorder.take_values(data, self.replies.streamed().as_ref());
                (Some(reflection), shown)
            }
            _ => {
                let shown = view(data);
                // A subgraph's messages must not cut into a reply from another branch. Its next values bring them again.
                let is_due = shared && !self.models.are_under_way();
                (is_due.then(|| self.recorder.take_subgraphs_values(&shown, self.replies.streamed().as_ref())), shown)
            }
        };
        let is_message = mode == graph::Part::MESSAGES;
        self.metadata = metadata.map(|metadata| Arc::new(view(metadata))).or(self.metadata.take());
        if let Some(reply) = reply {
            if self.replies.is_new(&reply) {
                self.replies.begin(&reply, &self.models, self.recorder.messages());
                // Viewers hear of all that came before a reply first.
                self.commit(None).await?;
            }
            self.replies.write(&reply, &data);
        }
        if (ns.is_empty() || self.options.subgraphs) && (!is_message || self.options.modes.contains(&mode)) {
            let metadata = self.metadata.clone().filter(|_| is_message);
            self.events.push(Event::Part(Arc::new(graph::Part { ns, mode, data, metadata })));
        }
        if reflection.is_some() { self.commit(reflection).await } else { Ok(()) }
    }

    /// Stores all that has been said, tells the viewers, and replies to those who have written something.
    async fn commit(&mut self, reflection: Option<Reflection>) -> Result<(), Halt> {
        let is_step = self.recorder.has_changes();
        let writes = is_step || reflection.is_some() || self.models.has_changes() || self.replies.earlier.is_some();
        if !writes && self.events.is_empty() {
            return Ok(());
        }
        let (pass, reflection) = (&*self, reflection.as_ref());
        let committed = self.runner.with_fenced_tx(|mut tx| async move {
            let (mut chunk_at, mut attached) = (None, Vec::new());
            if writes && pass.runner.segment.route.is_graph() {
                let history = tx.whole_history().await?;
                pass.questions.close_used(&mut tx);
                pass.replies.earlier.iter().for_each(|earlier| _ = tx.say(&Lane::ROOT, earlier.clone()));
                if let Some(reflection) = reflection {
                    let mut new = reflection.apply(&mut tx, &history);
                    attached = pass.models.attach(&mut new);
                    pass.replies.store(&mut tx, new);
                }
                chunk_at = pass.recorder.write(&mut tx, &history)?;
            }
            pass.models.write(&mut tx);
            if is_step {
                tx.note_progress();
            }
            tx.events.extend(pass.events.iter().cloned());
            tx.commit_if_changed().await?;
            Ok((chunk_at, attached))
        });
        let (chunk_at, attached) = committed.await?;
        if writes {
            self.recorder.committed(chunk_at);
            self.questions.committed();
        }
        self.models.committed(&attached);
        self.replies.earlier = None;
        self.events.clear();
        self.writers.drain(..).for_each(|asker| self.call.reply(asker, Ok(Reply::Written)));
        Ok(())
    }

    async fn park(&self, stop: Stop) -> Result<Pass, Halt> {
        let questions = &stop.questions()?;
        let raised = self.runner.with_fenced_tx(|mut tx| async move {
            let history = tx.run_history().await?;
            let interrupts = self.questions.raise(questions, &mut tx, &history);
            Ok(tx.commit_if_changed().await.map(|()| interrupts)?)
        });
        Ok(Pass::Ended(LaneEnd::Parked(raised.await?, Wake::default())))
    }

    async fn complete(&self) -> Result<Pass, Halt> {
        let tidied = self.runner.with_fenced_tx(|mut tx| async move {
            let (history, anchor) = (tx.whole_history().await?, tx.thread.run_anchor);
            self.questions.raise(&[], &mut tx, &history);
            self.replies.streamed().into_iter().for_each(|left| _ = tx.say(&Lane::ROOT, left));
            Reflection::drop_leftovers(self.recorder.messages(), anchor, &mut tx, &history);
            Ok(tx.commit_if_changed().await?)
        });
        tidied.await.map(|()| Pass::Ended(LaneEnd::bare(Outcome::Completed)))
    }
}
