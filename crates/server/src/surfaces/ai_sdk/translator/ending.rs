//! How a message ends: with its answer, with an error, or with what its run waits for.
//!
//! A client sends by itself when all tool parts of the last step are settled, and one of them by the client. So the last
//! step must allow that as soon as the user has answered, and never when there is nothing to send.

use everthread_core::{
    activity::{Ending, ProjectedCall, RunEnd},
    interrupt::Interrupt,
    message::Finish,
    run::Outcome,
};
use everthread_views::InterruptView;
use serde_json::json;

use super::{Origin, Out, Progress, Translator};
use crate::{
    http::Fault,
    surfaces::ai_sdk::{
        chunks::{Chunk, Data, FinishReason, Metadata},
        known::{HELD_UP, KnownCall},
    },
    wire::{chat, client_tools},
};

const NO_APPROVALS: &str = "\nThis chat cannot give that approval. It has to be given elsewhere.";

impl Translator {
    pub(super) fn end(&mut self, end: RunEnd<'_>, out: &mut Out<'_>) {
        let (outcome, returned) = match end.ending {
            Ending::Settled { outcome, output, .. } => (outcome, output),
            // A stream that only closed would read as a success.
            Ending::Detached(why) => return self.fail(&Fault::from(why).told_as_text().2, out),
        };
        if let Some(error) = outcome.error() {
            return self.fail(&error, out);
        }
        let waits = self.show_waiting(&end, out);
        if let Some(returned) = returned {
            self.say("output", &chat::output_text(returned), out);
        }
        if self.progress == Progress::NotBegun {
            out(Chunk::Start { message_id: (self.origin == Origin::Continued).then_some(&self.message_id) });
        }
        // Metadata alone would make an empty message.
        let has_message = self.progress != Progress::NotBegun;
        self.finish_step(out);
        let finish_reason = match self.finish {
            _ if *outcome == Outcome::Cancelled => return out(Chunk::Abort),
            _ if waits => FinishReason::ToolCalls,
            Some(Finish::Length) => FinishReason::Length,
            Some(Finish::Filtered) => FinishReason::ContentFilter,
            _ => FinishReason::Stop,
        };
        let usage = (!end.usage.is_empty()).then(|| chat::usage(&end).into());
        let message_metadata = has_message.then_some(Metadata { usage, output: returned.or(self.output.as_ref()) });
        out(Chunk::Finish { finish_reason, message_metadata });
    }

    fn fail(&mut self, error_text: &str, out: &mut Out<'_>) {
        self.begin(out);
        self.finish_step(out);
        out(Chunk::Error { error_text });
    }

    /// A question for the reader is part of the conversation, and their next message answers it.
    pub(super) fn ask_question(&mut self, interrupt: &Interrupt, out: &mut Out<'_>) {
        if let Some(question) = interrupt.topic.question().filter(|_| interrupt.by.is_empty()) {
            self.put_in_words(interrupt, &question.text, out);
        }
    }

    /// Shows what the run waits for. False if that is nothing.
    fn show_waiting(&mut self, end: &RunEnd<'_>, out: &mut Out<'_>) -> bool {
        let lent = client_tools::awaited(&self.reader.agent, end);
        for (call, _) in &lent {
            if matches!(self.known.calls.get(&call.call.id), None | Some(KnownCall::Open)) {
                self.announce(call, KnownCall::Lent, out);
            }
        }

        let (approvals, others): (Vec<_>, Vec<_>) = end.asks().partition(|(it, _)| self.reader.can_approve(it));
        if !approvals.is_empty() {
            self.request_approvals(&approvals, out);
        } else if lent.is_empty() && self.origin == Origin::Continued && !self.known.last_step.is_empty() {
            self.start_step(out);
        }
        for (interrupt, call) in others {
            let lacks_approvals = interrupt.topic.subject().is_some() && self.reader.is_asked(interrupt);
            let words = chat::ask_in_words(interrupt, &call.args()) + if lacks_approvals { NO_APPROVALS } else { "" };
            self.put_in_words(interrupt, &words, out);
        }
        !lent.is_empty() || !end.interrupts.is_empty()
    }

    fn request_approvals(&mut self, approvals: &[(&Interrupt, &ProjectedCall)], out: &mut Out<'_>) {
        // A subagent's calls get a step of their own, away from its `task` call, which has no result yet.
        if !approvals.iter().any(|(_, call)| self.known.last_step.contains(&call.call.id)) {
            self.start_step(out);
        }
        for (interrupt, call) in approvals {
            let tool_call_id = &call.call.id;
            if !self.known.approvals.insert(interrupt.id.clone()) {
                continue;
            }
            // A hook may have changed the arguments since they were shown.
            if self.known.last_step.contains(tool_call_id) || !self.known.calls.contains_key(tool_call_id) {
                self.announce(call, KnownCall::Open, out);
            }
            out(Chunk::ToolApprovalRequest {
                approval_id: &interrupt.id,
                tool_call_id,
                reason: chat::ask_in_words(interrupt, &call.args()),
                approval_descriptor: json!(InterruptView::new(&self.reader.chat, interrupt)),
            });
        }
        self.begin(out);
        let is_open = |call| self.known.calls.get(call) == Some(&KnownCall::Open);
        for tool_call_id in &self.known.last_step {
            if is_open(tool_call_id) && approvals.iter().all(|(_, call)| call.call.id != *tool_call_id) {
                out(Chunk::ToolOutputError { tool_call_id, error_text: HELD_UP, provider_executed: true });
            }
        }
    }

    fn put_in_words(&mut self, interrupt: &Interrupt, words: &str, out: &mut Out<'_>) {
        if self.known.in_words.insert(interrupt.id.clone()) {
            let id = interrupt.id.as_str();
            self.say(id, words, out);
            out(Chunk::Data(Data::part(Data::INTERRUPT, id, json!(InterruptView::new(&self.reader.chat, interrupt)))));
        }
    }
}
