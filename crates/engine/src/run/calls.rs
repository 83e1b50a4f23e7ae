//! One step's tool calls: all their starts are stored, then they run side by side, each storing its own result.

use std::sync::Arc;

use everthread_core::{
    CallNotes, CallStart, CallStatus, Lane, Message, OUTCOME_UNKNOWN, OpenCall, Outcome, Prompt, Record, Role,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};

use super::{
    Halt, LaneEnd, Runner,
    ending::is_stopping,
    gate::{Cleared, Verdict, Work, approver, failed},
};
use crate::{Agent, CallContext, Tool, ToolError, edit::Edit, tools::task};

type Prompts = Vec<Arc<Prompt>>;

impl Runner {
    /// Returns, once nothing more can run, the prompts on which the remaining calls wait.
    pub(super) async fn run_calls(&self, agent: &Agent, lane: &Lane, open: &[OpenCall]) -> Result<Prompts, Halt> {
        let mut verdicts = Vec::new();
        for open in open {
            verdicts.push(self.judge(agent, open).await?);
        }
        if !verdicts.iter().all(|verdict| matches!(verdict, Verdict::Ask(_))) {
            self.write(|edit| {
                if is_stopping(edit) {
                    return Err(Halt::Stopped);
                }
                verdicts.iter().for_each(|verdict| record(edit, lane, verdict));
                Ok(())
            })
            .await?;
        }

        let running = verdicts.into_iter().map(|verdict| async move {
            match verdict {
                Verdict::Answer(_) => Ok(Vec::new()),
                Verdict::Ask(prompt) => Ok(vec![prompt]),
                Verdict::Run(cleared) => match cleared.work {
                    Work::Tool(tool) => self.run_tool(agent, tool, *cleared).await.map(|()| Vec::new()),
                    Work::Subagent(subagent) => self.run_subagent(subagent, *cleared).await,
                },
            }
        });
        // A subagent that halts for a drain must not cut its neighbours' calls short.
        Ok(join_all(running).await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    async fn run_tool(&self, agent: &Agent, tool: &dyn Tool, cleared: Cleared<'_>) -> Result<(), Halt> {
        let Cleared { open, args, mut notes, subjects, .. } = cleared;
        let call = &open.call;
        let context =
            CallContext { call: &call.id, agent, runner: self, approved_by: approver(open), cleared: &subjects };
        let limit = self.catalog.limits().tool_call;
        let returned = tokio::time::timeout(limit, tool.call(args, &context)).await.unwrap_or_else(|_| {
            Err(ToolError::OutcomeUnknown(format!("It was stopped after {limit:?} (limits.tool_call).")))
        });
        let result = match returned {
            Ok(output) => {
                notes.plan = output.plan;
                Message::result_of(call, CallStatus::Completed, output.text)
            }
            Err(ToolError::Failed(reason)) => failed(call, &reason),
            Err(ToolError::OutcomeUnknown(reason)) => {
                Message::result_of(call, CallStatus::Unknown, format!("{OUTCOME_UNKNOWN} {reason}"))
            }
        };
        self.say(&open.lane, result.noting(notes)).await
    }

    /// Boxed, because the subagent's own calls come back here.
    fn run_subagent<'a>(&'a self, subagent: &'a Agent, cleared: Cleared<'a>) -> BoxFuture<'a, Result<Prompts, Halt>> {
        async move {
            let Cleared { open, notes, .. } = cleared;
            let lane = inner_lane(&notes).clone();
            let (outcome, answer) = match self.drive(subagent, &lane).await? {
                LaneEnd::Parked(prompts) => return Ok(prompts),
                LaneEnd::Settled { outcome, answer } => (outcome, answer),
            };
            let result = match outcome.error() {
                Some(error) => Message::result_of(&open.call, CallStatus::Failed, format!("subagent_failed: {error}")),
                None => {
                    let text = answer.as_ref().map(|answer| answer.text()).unwrap_or_default();
                    Message::result_of(&open.call, CallStatus::Completed, text)
                }
            };
            let result = Arc::new(result.noting(notes));
            self.write(|edit| {
                self.keep_last_words(edit, Some(&lane), answer.as_ref(), &Outcome::Completed);
                edit.say(&open.lane, result.clone());
                Ok(())
            })
            .await?;
            Ok(Vec::new())
        }
        .boxed()
    }
}

fn record(edit: &mut Edit, lane: &Lane, verdict: &Verdict<'_>) {
    match verdict {
        Verdict::Ask(_) => {}
        Verdict::Answer(result) => _ = edit.say(lane, result.clone()),
        Verdict::Run(cleared) => {
            let Cleared { open, work, args, notes, .. } = &**cleared;
            edit.append(lane, Record::CallStarted(CallStart { call: open.call.id.clone(), tool: open.call.name.clone(), notes: notes.clone() }));
            if matches!(work, Work::Subagent(_)) && open.started.is_none() {
                edit.say(inner_lane(notes), Message::from_text(Role::User, task::input(args)));
            }
        }
    }
}

fn inner_lane(notes: &CallNotes) -> &Lane {
    &notes.delegation.as_ref().expect("a subagent is cleared with its lane").lane
}
