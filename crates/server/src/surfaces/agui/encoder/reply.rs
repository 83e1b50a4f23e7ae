//! A message's reasoning, text and calls, from its first delta to its end.

use everthread_core::{
    id::{CallId, MessageId},
    message::{Channel, Delta, Lane, Message, Role, Writing},
};

use super::{Encoder, Out, is_plan, subagent_of};
use crate::surfaces::agui::{client_tools::bare_name, events::Kind};

/// What is open of a message.
pub(super) struct OpenReply {
    id: MessageId,
    subagent: Option<CallId>,
    reasoning: bool,
    text: bool,
    calls: Vec<CallId>,
}

impl Encoder {
    pub(super) fn delta(&mut self, writing: &Writing, Delta { channel, text }: &Delta, out: &mut Out<'_>) {
        let mut reply = self.take_reply(&writing.id, &writing.lane);
        match channel {
            Channel::Reasoning => reply.reason(text, out),
            Channel::Text => reply.say(writing.role, text, out),
            Channel::Arguments { tool, .. } if is_plan(&writing.lane, tool) => {}
            Channel::Arguments { call, tool } => reply.argue(call, self.name_of(tool), text, out),
        }
        self.replies.push(reply);
    }

    /// Tells what no delta has told of a stored message, and closes it.
    pub(super) fn message(&mut self, lane: &Lane, message: &Message, out: &mut Out<'_>) {
        let mut reply = self.take_reply(&message.id, lane);
        if let Some(text) = Some(message.text()).filter(|text| !reply.text && !text.is_empty()) {
            reply.say(message.role, &text, out);
        }
        for call in message.calls().filter(|call| !is_plan(lane, &call.name)) {
            if !reply.calls.contains(&call.id) {
                let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
                reply.argue(&call.id, self.name_of(&call.name), arguments, out);
            }
            self.calls.push(call.id.clone());
        }
        reply.close(out);
    }

    fn take_reply(&mut self, id: &MessageId, lane: &Lane) -> OpenReply {
        match self.replies.iter().position(|reply| reply.id == *id) {
            Some(index) => self.replies.swap_remove(index),
            None => {
                let subagent = subagent_of(lane).cloned();
                OpenReply { id: id.clone(), subagent, reasoning: false, text: false, calls: Vec::new() }
            }
        }
    }

    fn name_of<'a>(&self, tool: &'a str) -> &'a str {
        self.agent.as_ref().map_or(tool, |agent| bare_name(agent, tool))
    }
}

impl OpenReply {
    pub(super) fn close(mut self, out: &mut Out<'_>) {
        self.stop_reasoning(out);
        if self.text {
            self.send(Kind::TextMessageEnd { message_id: &self.id }, out);
        }
        self.calls.iter().for_each(|call| self.send(Kind::ToolCallEnd { tool_call_id: call }, out));
    }

    fn reason(&mut self, delta: &str, out: &mut Out<'_>) {
        if !std::mem::replace(&mut self.reasoning, true) {
            self.send(Kind::ReasoningStart { message_id: self.span_id() }, out);
            self.send(Kind::ReasoningMessageStart { message_id: self.reasoning_id(), role: "reasoning" }, out);
        }
        self.send(Kind::ReasoningMessageContent { message_id: self.reasoning_id(), delta }, out);
    }

    fn stop_reasoning(&mut self, out: &mut Out<'_>) {
        if std::mem::take(&mut self.reasoning) {
            self.send(Kind::ReasoningMessageEnd { message_id: self.reasoning_id() }, out);
            self.send(Kind::ReasoningEnd { message_id: self.span_id() }, out);
        }
    }

    fn say(&mut self, role: Role, delta: &str, out: &mut Out<'_>) {
        self.stop_reasoning(out);
        if !std::mem::replace(&mut self.text, true) {
            let role = if role == Role::User { "user" } else { "assistant" };
            self.send(Kind::TextMessageStart { message_id: &self.id, role }, out);
        }
        self.send(Kind::TextMessageContent { message_id: &self.id, delta }, out);
    }

    fn argue(&mut self, call: &CallId, name: &str, delta: &str, out: &mut Out<'_>) {
        self.stop_reasoning(out);
        if !self.calls.contains(call) {
            self.calls.push(call.clone());
            self.send(
                Kind::ToolCallStart { tool_call_id: call, tool_call_name: name, parent_message_id: &self.id },
                out,
            );
        }
        self.send(Kind::ToolCallArgs { tool_call_id: call, delta }, out);
    }

    fn send(&self, kind: Kind<'_>, out: &mut Out<'_>) {
        out.send(self.subagent.as_ref(), kind);
    }

    fn span_id(&self) -> String {
        format!("rspan:{}", self.id)
    }

    fn reasoning_id(&self) -> String {
        format!("rsn:{}", self.id)
    }
}
