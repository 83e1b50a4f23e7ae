//! Brings the models and the tools that a graph or a chain calls by itself before a trial's stand-in.

use std::sync::Arc;

use everthread_app::{Schema, langchain};
use everthread_core::{
    graph::view,
    id::MessageId,
    message::{Finish, Message, ModelName, Role, ToolSpec},
};
use everthread_models::{Completion, Error, ErrorKind, Request, Sampling, Unwatched};
use serde_json::{Value, json};

use super::models::named;
use crate::{
    catalog::Agent,
    graph::{ProposedCall, TrialOp},
    run::Runner,
    thread::{ModelRequest, StandIn},
};

pub(super) struct TrialCalls<'a> {
    runner: &'a Runner,
    agent: &'a Agent,
    /// Those that were left to the graph's own models.
    passed_on: Vec<Call>,
}

/// One of LangChain's model calls, in our own terms.
struct Call {
    model: ModelName,
    system: String,
    messages: Vec<Arc<Message>>,
    tools: Vec<ToolSpec>,
    output: Option<Schema>,
}

impl<'a> TrialCalls<'a> {
    pub(super) fn new(runner: &'a Runner, agent: &'a Agent) -> Self {
        Self { runner, agent, passed_on: Vec::new() }
    }

    /// The error ends the run. Raised in the graph, it could be swallowed there.
    pub(super) async fn take(&mut self, op: TrialOp) -> Result<Value, String> {
        let stand_in = self.runner.replica.stand_in().ok_or("No case is being tried")?;
        match op {
            TrialOp::ModelCall(call) => self.answer(stand_in, Call::read(call)?).await,
            TrialOp::ModelHeard { call, message, error, is_outage } => {
                let call = self.passed_on.get(call).ok_or("There is no such call")?;
                let result = call.result(error.map_or_else(|| Ok(view(message)), Err), is_outage);
                stand_in.overhear(&self.describe(call, &call.request()), &result);
                Ok(Value::Null)
            }
            TrialOp::ToolCall { name, args } => {
                Ok(match stand_in.mock(&name, &view(args).as_object().cloned().unwrap_or_default()) {
                    Some(Ok(result)) => json!({ "result": result }),
                    Some(Err(error)) => json!({ "error": error }),
                    None => Value::Null,
                })
            }
        }
    }

    async fn answer(&mut self, stand_in: &dyn StandIn, call: Call) -> Result<Value, String> {
        let request = call.request();
        let answer = match &self.runner.catalog.replacement {
            Some(models) => Some(self.runner.call_model_aside(self.agent, models, &request).await),
            None => stand_in.answer(&self.describe(&call, &request), &mut Unwatched).await,
        };
        let Some(answer) = answer else {
            self.passed_on.push(call);
            return Ok(json!({ "call": self.passed_on.len() - 1 }));
        };
        let written =
            langchain::write(&Message::new(Role::Assistant, answer.map_err(|error| error.to_string())?.parts));
        let calls = written.get("tool_calls").cloned().unwrap_or_else(|| json!([]));
        Ok(json!({ "message": { "content": written["content"], "tool_calls": calls } }))
    }

    fn describe<'b>(&'b self, call: &Call, request: &'b Request<'b>) -> ModelRequest<'b> {
        ModelRequest { agent: &self.agent.definition.id, models: vec![call.model.clone()], request }
    }
}

impl Call {
    fn read(ProposedCall { provider, model, messages, tools, output }: ProposedCall) -> Result<Self, String> {
        let read = |message| langchain::read(MessageId::generate(), &view(message)).map(Arc::new);
        let mut messages = Vec::from_iter(messages.into_iter().filter_map(read));
        let prompt = messages.drain(..messages.iter().take_while(|message| message.role == Role::System).count());
        let system = Vec::from_iter(prompt.map(|message| message.text().into_owned())).join("\n\n");
        Ok(Self {
            model: named(provider, model),
            system,
            messages,
            tools,
            output: output.map(Schema::new).transpose()?,
        })
    }

    fn request(&self) -> Request<'_> {
        let Self { system, messages, tools, output, .. } = self;
        Request { system, messages, tools, sampling: Sampling::default(), output: output.as_ref() }
    }

    fn result(&self, reply: Result<Value, String>, is_outage: bool) -> Result<Completion, Error> {
        let ModelName { provider, model } = self.model.clone();
        match reply {
            Ok(reply) => {
                let parts = langchain::read(MessageId::generate(), &reply).map(|it| it.parts).unwrap_or_default();
                Ok(Completion { provider, model, parts, usage: None, finish: Finish::Complete })
            }
            Err(message) => {
                let kind = if is_outage { ErrorKind::Outage } else { ErrorKind::BadRequest };
                Err(Error { kind, provider, model, message })
            }
        }
    }
}
