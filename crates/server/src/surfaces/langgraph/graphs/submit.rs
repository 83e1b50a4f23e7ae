//! Turns a request for a graph's run into a submission.

use everthread_app::{Agent, RouteInput};
use everthread_core::{graph::GraphOptions, interrupt::Answer, json::Object, run::RunStatus, thread::Thread};
use everthread_engine::{Dedupe, Error, IfBusy, Input, Submission};
use serde_json::Value;

use crate::{
    http::Fault,
    surfaces::langgraph::{
        Result,
        checkpoints::not_found,
        interrupts::SEVERAL,
        is_given,
        modes::Modes,
        readable,
        submit::{Command, NewRun, Submitter},
    },
};

/// Whether the text has the form that LangGraph gives an interrupt's id.
pub(in crate::surfaces::langgraph) fn is_interrupt_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Submitter<'_> {
    /// `thread` is the head, if the request may answer what that asks.
    pub(in crate::surfaces::langgraph) async fn take_graph_run(
        &mut self,
        graph: &Agent,
        thread: Option<&Thread>,
        mut run: NewRun,
        submission: &mut Submission,
    ) -> Result<()> {
        let limit = &run.config["recursion_limit"];
        if !limit.is_null() && limit.as_u64().is_none_or(|limit| limit == 0) {
            return Err(Fault::invalid("`config.recursion_limit` must be a whole number, 1 or more"));
        }
        let (checkpoint, Command { resume, update, goto }) =
            (self.earlier_checkpoint(&run).await?, run.command.take().unwrap_or_default());
        let mut command = Object::from_iter([("update".into(), update), ("goto".into(), goto)]);
        command.retain(|_, value| is_given(value));
        let goes_on = run.input.is_null() && command.is_empty();
        let answers = match thread.filter(|_| checkpoint.is_empty()) {
            Some(thread) if goes_on || !resume.is_null() => answers(thread, &resume)?,
            _ => None,
        };

        if answers.is_some() {
            submission.input.answers = answers;
        } else {
            command.extend(Some(("resume".into(), resume)).filter(|(_, resume)| !resume.is_null()));
            let mut input = Input::default();
            if !run.input.is_null() && command.is_empty() {
                let RouteInput { messages, value, params } =
                    graph.read_input(Some(run.input.take())).map_err(Fault::Invalid)?;
                self.caller.0.note_params(&params);
                input = Input { messages, value, params, ..input };
                input.redo = self.rollback(&run, &input).await?;
            }
            if input.redo.is_some() {
                submission.if_busy = IfBusy::Interrupt;
            }
            (submission.route, submission.input, submission.dedupe) = (Some(graph.route.clone()), input, Dedupe::None);
        }

        let given = |value: Value| if is_given(&value) { value } else { Value::Null };
        submission.options.graph = Some(Box::new(GraphOptions {
            modes: Modes::read(&run.stream_mode)?.unwrap_or_default().for_graph(),
            subgraphs: run.stream_subgraphs.unwrap_or_default(),
            config: given(run.config),
            context: given(run.context),
            interrupt_before: given(run.interrupt_before),
            interrupt_after: given(run.interrupt_after),
            command,
            checkpoint,
        }));
        Ok(())
    }

    /// The keys that name the run's checkpoint, unless that is the latest. LangGraph would take an unknown one for an empty state.
    async fn earlier_checkpoint(&self, run: &NewRun) -> Result<Object> {
        let keys = run.checkpoint_keys();
        let Some(id) = keys.get("checkpoint_id").and_then(Value::as_str) else { return Ok(Object::new()) };
        let log = readable(self.engine, self.caller, self.existing()?).await?.graph_log().await?;
        match log.latest() {
            Some(latest) if latest == id => Ok(Object::new()),
            _ if log.has_checkpoint(id) => Ok(keys),
            _ => Err(not_found(id)),
        }
    }
}

/// What `resume` says to the thread's questions. `None` if it is for the graph alone to judge, in a new run.
fn answers(thread: &Thread, resume: &Value) -> Result<Option<Vec<Answer>>> {
    let pending = thread.interrupts.iter().filter_map(|it| Some((&it.id, it.topic.graph_ask()?.id.as_ref())));
    let by_id = resume.as_object().filter(|by_id| !by_id.is_empty() && by_id.keys().all(|key| is_interrupt_id(key)));
    // A graph may still stand at an interrupt after a cancel or a failure, and in a copy of its thread.
    let may_be_asking =
        thread.run.as_ref().is_none_or(|run| matches!(run.status, RunStatus::Cancelled | RunStatus::Failed));
    Ok(match (&Vec::from_iter(pending)[..], by_id) {
        ([(pause, None)], _) => Some(vec![Answer::with_value((*pause).clone(), resume.clone())]),
        _ if resume.is_null() => None,
        ([], _) if may_be_asking => None,
        ([], _) => return Err(Error::NothingPending.into()),
        (pending, Some(by_id)) => {
            let answer = |(key, value): (&String, &Value)| {
                let (id, _) = pending.iter().find(|(_, id)| *id == Some(key)).ok_or(Error::NothingPending)?;
                Ok(Answer::with_value((*id).clone(), value.clone()))
            };
            Some(by_id.iter().map(answer).collect::<Result<_>>()?)
        }
        ([(only, _)], None) => Some(vec![Answer::with_value((*only).clone(), resume.clone())]),
        (_, None) => return Err(Fault::invalid(SEVERAL)),
    })
}
