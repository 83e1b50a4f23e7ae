//! One step's tool calls: all their starts are stored, then they run side by side, each storing its own result.

use std::sync::Arc;

use everthread_core::{Call, CallStart, CallStatus, Lane, Message, Micros, OUTCOME_UNKNOWN, Object, OpenCall, Record};
use futures_util::future::try_join_all;
use serde_json::Value;

use super::{Halt, Runner, ending::is_stopping};
use crate::{Agent, CallContext, Tool, ToolError};

/// What to do about an open call.
enum Verdict<'a> {
    Run(&'a dyn Tool, Object),
    /// It gets this result without running.
    Answer(Arc<Message>),
}

impl Runner {
    pub(super) async fn run_calls(&self, agent: &Agent, lane: &Lane, open: Vec<OpenCall>) -> Result<(), Halt> {
        let verdicts: Vec<_> = open.iter().map(|open| (&open.call, judge(agent, open))).collect();
        self.write(|edit| {
            if is_stopping(edit) {
                return Err(Halt::Stopped);
            }
            for (call, verdict) in &verdicts {
                match verdict {
                    Verdict::Run(..) => edit.append(lane, Record::CallStarted(CallStart { call: call.id.clone() })),
                    Verdict::Answer(result) => edit.say(lane, result.clone()),
                };
            }
            Ok(())
        })
        .await?;

        let running = verdicts.into_iter().filter_map(|(call, verdict)| match verdict {
            Verdict::Run(tool, args) => Some(self.run_call(agent, lane, call, tool, args)),
            Verdict::Answer(_) => None,
        });
        try_join_all(running).await.map(drop)
    }

    async fn run_call(
        &self,
        agent: &Agent,
        lane: &Lane,
        call: &Call,
        tool: &dyn Tool,
        args: Object,
    ) -> Result<(), Halt> {
        let context = CallContext {
            thread: &self.thread.id,
            agent_id: &agent.definition.id,
            call: &call.id,
            user: &self.thread.owner,
        };
        let limit = self.catalog.limits().tool_call;
        let started_at = Micros::now();
        let returned = tokio::time::timeout(limit, tool.call(args, &context)).await.unwrap_or_else(|_| {
            Err(ToolError::OutcomeUnknown(format!("It was stopped after {limit:?} (limits.tool_call).")))
        });
        let result = match returned {
            Ok(Value::String(text)) => Message::result_of(call, CallStatus::Completed, text),
            Ok(value) => Message::result_of(call, CallStatus::Completed, value.to_string()),
            Err(ToolError::Failed(reason)) => failed(call, &reason),
            Err(ToolError::OutcomeUnknown(reason)) => {
                Message::result_of(call, CallStatus::Unknown, format!("{OUTCOME_UNKNOWN} {reason}"))
            }
        };
        let result = Arc::new(result.started(Some(started_at)));
        self.write(|edit| {
            edit.say(lane, result.clone());
            Ok(())
        })
        .await
    }
}

fn judge<'a>(agent: &'a Agent, OpenCall { call, started, .. }: &OpenCall) -> Verdict<'a> {
    match agent.tools.resolve(call) {
        Ok((tool, args)) if started.is_none() || tool.is_idempotent() => Verdict::Run(tool, args),
        Err(reason) if started.is_none() => Verdict::Answer(Arc::new(failed(call, &reason))),
        _ => {
            Verdict::Answer(Arc::new(Message::result_of(call, CallStatus::Unknown, OUTCOME_UNKNOWN).started(*started)))
        }
    }
}

fn failed(call: &Call, reason: &str) -> Message {
    Message::result_of(call, CallStatus::Failed, format!("Error: {reason}\n Please fix your mistakes."))
}
