//! Calls and their results, as tool parts.

use everthread_core::{
    activity::ProjectedCall,
    id::InterruptId,
    interrupt::Choice,
    message::{Call, CallResult, Message},
};
use serde_json::Value;

use super::{Origin, Out, Translator};
use crate::surfaces::ai_sdk::{chunks::Chunk, known::KnownCall};

impl Translator {
    pub(super) fn start_call(&mut self, call: &ProjectedCall, out: &mut Out<'_>) {
        if self.lacks(call) && !self.reader.is_client_tool(&call.call.name) {
            self.announce(call, KnownCall::Open, out);
        }
    }

    /// Makes the call's part, or updates it if it is in the last step.
    pub(super) fn announce(&mut self, call: &ProjectedCall, state: KnownCall, out: &mut Out<'_>) {
        self.begin(out);
        out(Chunk::ToolInputAvailable {
            tool_call_id: &call.call.id,
            tool_name: self.reader.tool_name(&call.call.name),
            input: call.args(),
            provider_executed: state != KnownCall::Lent,
        });
        self.known.add(&call.call.id, state);
    }

    /// The client's own results are confirmed too. That marks them as taken, so that it does not send them again.
    pub(super) fn end_call(&mut self, call: &ProjectedCall, message: &Message, result: &CallResult, out: &mut Out<'_>) {
        if self.skip.is_none() && self.lacks(call) {
            self.announce(call, KnownCall::Open, out);
        }
        let (tool_call_id, provider_executed) = (&call.call.id, true);
        let given = match self.known.calls.get_mut(tool_call_id).map(|known| std::mem::replace(known, KnownCall::Done))
        {
            None | Some(KnownCall::Done) => return,
            Some(KnownCall::Answered(output)) => Some(output),
            Some(KnownCall::Open | KnownCall::Lent) => None,
        };
        self.begin(out);
        if let Some(approval_id) = self.denied_approval(result) {
            out(Chunk::ToolOutputDenied { tool_call_id, approval_id });
        } else if !result.status.is_success() {
            out(Chunk::ToolOutputError { tool_call_id, error_text: &message.cause(), provider_executed });
        } else if let Some(output) = given {
            out(Chunk::ToolOutputAvailable { tool_call_id, output, provider_executed });
        } else {
            out(Chunk::ToolOutputAvailable {
                tool_call_id,
                output: self.output_of(message, result),
                provider_executed,
            });
            message.media().for_each(|media| out(Chunk::File(media.into())));
        }
    }

    /// Whether the call belongs in the message and is not there yet. A subagent's work is left out, a workflow's
    /// question is put in words, and a call from before the stream began is part of an earlier message.
    fn lacks(&self, call: &ProjectedCall) -> bool {
        let belongs = call.lane.task().is_none() && call.call.name != Call::ASK && !call.resumed;
        belongs && !self.known.calls.contains_key(&call.call.id)
    }

    /// A part can be denied only if it has an approval. Any other refusal is shown as an error.
    fn denied_approval<'a>(&self, result: &'a CallResult) -> Option<&'a InterruptId> {
        let mut consents = result.notes.decisions.iter().filter(|decision| decision.topic.subject().is_some());
        let denial = consents.find(|decision| decision.answer.choice == Choice::Deny)?;
        let id = &denial.answer.interrupt;
        let has_approval = self.origin == Origin::Stored || self.known.approvals.contains(id);
        (has_approval && self.reader.has_approvals()).then_some(id)
    }

    fn output_of(&self, message: &Message, result: &CallResult) -> Value {
        let text = message.text();
        let is_clients_json = self.reader.is_client_tool(&result.tool) && text.starts_with(['{', '[']);
        let value = (result.notes.structured || is_clients_json).then(|| serde_json::from_str(&text).ok());
        value.flatten().unwrap_or_else(|| text.into())
    }
}
