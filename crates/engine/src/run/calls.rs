//! One step's tool calls: all their starts are stored, then they run side by side, each storing its own result.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, OpenCall, Record},
    id::ThreadId,
    interrupt::Interrupt,
    message::{Call, CallNotes, CallStart, CallStatus, Lane, Message, Part, SUBAGENT_FAILED},
    thread::OUTCOME_UNKNOWN,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};

use super::{
    Runner,
    ending::is_stopping,
    judge::{Cleared, Target, Verdict, approver, failed},
    lane::{LaneEnd, Speaker},
};
use crate::{
    catalog::{Agent, Output, ToolError, ToolKind},
    error::{Error, Result},
    hooks::ToolHooks,
    observe::{Invocation, ToolCall},
    thread::{Halt, ThreadTx},
    tools::{CallContext, task},
};

type Interrupts = Vec<Arc<Interrupt>>;

impl Runner {
    /// Returns, once nothing more can run, the interrupts on which the remaining calls wait.
    pub(super) async fn run_calls(&self, agent: &Agent, lane: &Lane, open: &[OpenCall]) -> Result<Interrupts, Halt> {
        let mut verdicts = Vec::new();
        for open in open {
            verdicts.push(self.judge(agent, open).await?);
        }
        if !verdicts.iter().all(|verdict| matches!(verdict, Verdict::Ask(_))) {
            self.write(|tx| {
                if is_stopping(tx) {
                    return Err(Halt::Stopped);
                }
                verdicts.iter().for_each(|verdict| record(tx, lane, verdict));
                Ok(())
            })
            .await?;
        }

        let running = verdicts.into_iter().map(|verdict| async move {
            match verdict {
                Verdict::Answer(_) => Ok(Vec::new()),
                Verdict::Ask(interrupt) => Ok(vec![interrupt]),
                Verdict::Run(cleared) => match cleared.target.clone() {
                    Target::Tool(tool) => self.run_tool(agent, &tool, *cleared).await.map(|()| Vec::new()),
                    Target::Subagent(subagent) => self.run_subagent(agent, subagent, *cleared).await,
                },
            }
        });
        // A subagent that halts for a drain must not cut its neighbours' calls short.
        Ok(join_all(running).await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    async fn run_tool(&self, agent: &Agent, tool: &ToolKind, cleared: Cleared<'_>) -> Result<(), Halt> {
        let Cleared { open, args, mut notes, subjects, .. } = cleared;
        let call = &open.call;
        let context = CallContext {
            call,
            agent,
            work: self,
            approved_by: approver(open),
            cleared: &subjects,
            answer: open.answer(),
        };
        let mut files = Vec::new();
        let result = match context.run(tool, args).await {
            Ok(output) => {
                (notes.plan, notes.structured) = (output.plan, output.structured);
                let mut result = Message::result_of(call, CallStatus::Completed, output.text);
                result.parts.extend(output.media.into_iter().map(Part::Media));
                for (attachment, file) in output.attachments {
                    files.push((attachment.path.clone(), file));
                    result.attachments.push(attachment);
                }
                result
            }
            Err(error) => error_result(call, error),
        };
        let write_files =
            |tx: &mut ThreadTx| files.iter().for_each(|(path, file)| tx.write_file(path.clone(), Some(file.clone())));
        self.store_result(open, result.noting(notes), write_files).await
    }

    /// Boxed, because the subagent's own calls come back here.
    fn run_subagent<'a>(
        &'a self,
        agent: &'a Agent,
        subagent: &'a Agent,
        cleared: Cleared<'a>,
    ) -> BoxFuture<'a, Result<Interrupts, Halt>> {
        async move {
            let Cleared { open, mut notes, args, brief, .. } = cleared;
            let hooks = ToolHooks { work: self, agent, call: &open.call, approved_by: approver(open) };
            let observed = ToolCall::begin(&self.catalog, &open.call, &args);
            let Some(lane) = notes.delegation.as_ref().map(|delegation| delegation.lane.clone()) else {
                let (entry, child) =
                    observed.origin().scope(self.start_child(subagent, open, task::input(&args), &notes)).await?;
                let result = hooks.after(&args, child.map(|child| child.as_str().into())).await;
                observed.end(result.as_ref().map(|output| &*output.text));
                if hooks.see_results() {
                    self.amend_result(&entry, &open.call, result, notes).await?;
                }
                return Ok(Vec::new());
            };
            let (invocation, origin) = Invocation::begin(observed.origin(), &subagent.definition.route);
            let speaker =
                Speaker { schema: brief.and_then(|brief| brief.schema), ..Speaker::assistant(subagent, &lane) };
            let (outcome, answer) = match origin.scope(self.drive(speaker)).await? {
                LaneEnd::Settled { outcome, answer } => (outcome, answer),
                LaneEnd::Parked(interrupts, _) => {
                    invocation.end(&self.catalog, None);
                    observed.park();
                    return Ok(interrupts);
                }
                LaneEnd::Returned(_) | LaneEnd::Asleep(_) => unreachable!("a subagent is no workflow"),
            };
            invocation.end(&self.catalog, Some(&outcome));
            let returned = match outcome.error() {
                Some(error) => Err(ToolError::Failed(error)),
                None => Ok(answer.as_ref().map_or_else(Output::default, |answer| answer.output().into())),
            };
            let returned = hooks.after(&args, returned).await;
            observed.end(returned.as_ref().map(|output| &*output.text));
            let result = match returned {
                Ok(output) => {
                    notes.structured = output.structured;
                    Message::result_of(&open.call, CallStatus::Completed, output.text)
                }
                Err(ToolError::Failed(error)) => {
                    Message::result_of(&open.call, CallStatus::Failed, format!("{SUBAGENT_FAILED}{error}"))
                        .because(error)
                }
                Err(error) => error_result(&open.call, error),
            };
            let last_words = |tx: &mut ThreadTx| self.keep_last_words(tx, Some(&lane), answer.as_ref(), &outcome);
            self.store_result(open, result.noting(notes), last_words).await.map(|()| Vec::new())
        }
        .boxed()
    }

    /// The child and the result that names it are one commit, so a crash makes neither two children nor none.
    async fn start_child(
        &self,
        subagent: &Agent,
        open: &OpenCall,
        input: &str,
        notes: &CallNotes,
    ) -> Result<(Arc<Entry>, Result<ThreadId, ToolError>), Halt> {
        self.with_fenced_tx(|mut tx| async move {
            let (result, child) = match tx.spawn(subagent, input).await {
                Ok(child) => {
                    let started = Message::result_of(&open.call, CallStatus::Completed, child.thread.as_str());
                    let thread = child.thread.clone();
                    (Message { child: Some(Box::new(child)), ..started }, Ok(thread))
                }
                Err(error @ Error::Store(_)) => return Err(error.into()),
                Err(error) => (failed(&open.call, &error.to_string()), Err(ToolError::failed(error))),
            };
            let entry = tx.say(&open.lane, result.noting(notes.clone()));
            tx.commit().await?;
            Ok((entry, child))
        })
        .await
    }

    /// Puts what `after_tool` made of a child's id in the place of that. The id is not known before it is stored.
    async fn amend_result(
        &self,
        stored: &Entry,
        call: &Call,
        amended: Result<Output, ToolError>,
        notes: CallNotes,
    ) -> Result<(), Halt> {
        let amended = &match amended {
            Ok(Output { text, structured, .. }) => {
                Message::result_of(call, CallStatus::Completed, text).noting(CallNotes { structured, ..notes })
            }
            Err(error) => error_result(call, error).noting(notes),
        };
        self.with_fenced_tx(|mut tx| async move {
            let history = tx.run_history().await?;
            if let Some(entry) = history.get(stored.seq)
                && let Some(old) = entry.message().filter(|old| old.parts != amended.parts)
            {
                let (parts, result) = (amended.parts.clone(), amended.result.clone());
                tx.update_message(entry, Message { parts, result, ..Message::clone(old) });
            }
            Ok(tx.commit_if_changed().await?)
        })
        .await
    }

    /// Stores the result after what `first` adds, unless the call's message has been deleted meanwhile.
    async fn store_result(
        &self,
        open: &OpenCall,
        mut result: Message,
        first: impl Fn(&mut ThreadTx),
    ) -> Result<(), Halt> {
        let copy = &if open.lane.is_workflows() { None } else { self.copy_if_long(&mut result).await };
        let (result, first) = (&Arc::new(result), &first);
        self.with_fenced_tx(|mut tx| async move {
            if tx.run_history().await?.has_message_at(open.seq) {
                first(&mut tx);
                copy.iter().for_each(|(path, file)| tx.write_file(path.clone(), Some(file.clone())));
                tx.say(&open.lane, result.clone());
            }
            Ok(tx.commit_if_changed().await?)
        })
        .await
    }
}

/// What the model is told of a call that started, and gave no result.
fn error_result(call: &Call, error: ToolError) -> Message {
    match error {
        ToolError::Failed(reason) => failed(call, &reason),
        ToolError::OutcomeUnknown(reason) => {
            Message::error_of(call, CallStatus::Unknown, format!("{OUTCOME_UNKNOWN} {reason}"))
        }
        ToolError::Withheld(reason) => Message::error_of(call, CallStatus::Failed, reason),
    }
}

fn record(tx: &mut ThreadTx, lane: &Lane, verdict: &Verdict<'_>) {
    match verdict {
        Verdict::Ask(_) => {}
        Verdict::Answer(result) => _ = tx.say(lane, result.clone()),
        Verdict::Run(cleared) => {
            let Cleared { open, notes, brief, .. } = &**cleared;
            tx.forget_interrupts_about(&open.call.id);
            let start = CallStart { call: open.call.id.clone(), tool: open.call.name.clone(), notes: notes.clone() };
            tx.append(lane, Record::CallStarted(start));
            if let (Some(delegation), Some(brief), None) = (&notes.delegation, brief, &open.started) {
                tx.say(&delegation.lane, brief.message.clone());
            }
        }
    }
}
