//! What a request says: the `messages` of a chat completion, or the `input` of a response.

use std::{collections::HashMap, sync::Arc};

use everthread_app::content_parts;
use everthread_core::{
    id::{CallId, MessageId, RunId},
    interrupt::{Answer, Choice},
    message::{Call, CallStatus, Message, Part, Role},
    thread::{ClientResult, ClientSide, Thread},
};
use everthread_engine::Input;
use serde_json::Value;

use super::{fields::Ignored, ids::Asked};
use crate::http::Fault;

type Result<T> = std::result::Result<T, Fault>;

#[derive(Default)]
pub(super) struct Transcript(Vec<Said>);

enum Said {
    Message(Role, Vec<Part>),
    /// A call to one of the client's tools, with the run that made it if that was one of ours.
    Call(Option<RunId>, Call),
    Result(CallId, Vec<Part>),
    Approval(Option<RunId>, Answer),
}

/// An element of a request's list, with the path by which a refusal names it.
struct Element<'a> {
    value: &'a Value,
    list: &'a str,
    index: usize,
}

impl Transcript {
    /// Reads a chat completion's `messages`. The texts of its system messages are returned apart.
    pub(super) fn of_messages(messages: &[Value]) -> Result<(Self, Vec<String>)> {
        let (mut said, mut instructions) = (Vec::new(), Vec::new());
        for message in Element::each(messages, "messages") {
            if message.value["role"] == "tool" {
                let call = Asked::Call.split(message.text("/tool_call_id")?).1;
                said.push(Said::Result(call.into(), message.parts("content")?));
                continue;
            }
            match (message.role()?, message.parts("content")?) {
                (Role::System, parts) => instructions.push(message.only_text(parts)?),
                (role, parts) => said.push(Said::Message(role, parts)),
            }
            if let Some(calls) = message.value["tool_calls"].as_array() {
                for call in Element::each(calls, &format!("messages[{}].tool_calls", message.index)) {
                    let (run, id) = Asked::Call.split(call.text("/id")?);
                    said.push(Said::call(run, id, call.text("/function/name")?, call.text("/function/arguments")?));
                }
            }
        }
        instructions.retain(|text| !text.is_empty());
        Ok((Self(said), instructions))
    }

    /// Reads a response's `input`.
    pub(super) fn of_input(input: Value, ignored: &mut Ignored) -> Result<Self> {
        let items = match input {
            Value::String(text) if text.is_empty() => return Ok(Self::default()),
            Value::String(text) => return Ok(Self(vec![Said::Message(Role::User, vec![Part::Text(text)])])),
            Value::Array(items) => items,
            _ => return Err(Fault::invalid("`input` must be a string or an array of items")),
        };
        let read = |item: Element<'_>| item.as_item(ignored).transpose();
        Element::each(&items, "input").filter_map(read).collect::<Result<_>>().map(Self)
    }

    /// Whether it holds a result or an approval.
    pub(super) fn has_answers(&self) -> bool {
        self.0.iter().any(Said::is_answer)
    }

    /// The run whose requests it ends by answering.
    pub(super) fn answered_run(&self) -> Option<RunId> {
        let run_of = |answer: &Said| match answer {
            Said::Approval(run, _) => run.clone(),
            Said::Result(id, _) => self.0.iter().rev().find_map(|said| match said {
                Said::Call(run, call) if call.id == *id => run.clone(),
                _ => None,
            }),
            _ => None,
        };
        self.last_answers().iter().rev().find_map(run_of)
    }

    pub(super) fn ends_with_approval(&self) -> bool {
        self.last_answers().iter().any(|said| matches!(said, Said::Approval(..)))
    }

    /// Whether `thread` awaits one of the results that it ends with.
    pub(super) fn is_awaited_by(&self, thread: &Thread) -> bool {
        self.last_answers().iter().any(|said| matches!(said, Said::Result(call, _) if thread.awaits_client_for(call)))
    }

    /// Keeps only the answers that it ends with, for a thread that has all the rest.
    pub(super) fn keep_last_answers(&mut self) {
        self.0.drain(..self.0.len() - self.last_answers().len());
    }

    /// For a new thread, to which the approvals of earlier turns mean nothing.
    pub(super) fn drop_approvals(&mut self, ignored: &mut Ignored) {
        if self.0.extract_if(.., |said| matches!(said, Said::Approval(..))).count() > 0 {
            ignored.add("input.mcp_approval_response");
        }
    }

    fn last_answers(&self) -> &[Said] {
        self.0.rsplit(|said| !said.is_answer()).next().unwrap_or_default()
    }

    /// A result goes to the call that `thread` awaits, or else joins the history with the call that came before it here.
    pub(super) fn into_input(self, thread: Option<&Thread>) -> Result<Input> {
        let is_awaited = |call: &CallId| thread.is_some_and(|thread| thread.awaits_client_for(call));
        let (mut input, mut messages, mut open) = (Input::default(), Vec::<Message>::new(), HashMap::new());
        for said in self.0 {
            match said {
                Said::Message(_, parts) if parts.is_empty() => {}
                Said::Message(role, parts) => messages.push(Message::new(role, parts)),
                Said::Call(_, call) if is_awaited(&call.id) => {}
                Said::Call(_, call) => {
                    // A client's ids may repeat, or be too long for the agent's provider.
                    let stored = Call { id: CallId::generate(), ..call };
                    match messages.last_mut().filter(|last| last.role == Role::Assistant) {
                        Some(last) => last.parts.push(Part::Call(stored.clone())),
                        None => messages.push(Message::new(Role::Assistant, vec![Part::Call(stored.clone())])),
                    }
                    open.insert(call.id, stored);
                }
                Said::Result(call, parts) if is_awaited(&call) => {
                    input.results.push(ClientResult { id: MessageId::generate(), call, parts, failed: false });
                }
                Said::Result(call, parts) => {
                    let stray = || Fault::invalid(format!("No tool call {call} is waiting for a result"));
                    let result = Message::result_of(&open.remove(&call).ok_or_else(stray)?, CallStatus::Completed, "");
                    messages.push(Message { parts, ..result });
                }
                Said::Approval(_, answer) => input.answers.get_or_insert_default().push(answer),
            }
        }
        match open.keys().min() {
            Some(call) => Err(Fault::invalid(format!("The tool call {call} has no result"))),
            None => Ok(Input { messages: messages.into_iter().map(Arc::new).collect(), ..input }),
        }
    }
}

impl Said {
    fn call(run: Option<RunId>, id: &str, name: &str, arguments: &str) -> Self {
        let name = format!("{}{name}", ClientSide::PREFIX);
        Self::Call(run, Call { id: id.into(), name, arguments: arguments.into() })
    }

    fn is_answer(&self) -> bool {
        matches!(self, Self::Result(..) | Self::Approval(..))
    }
}

impl<'a> Element<'a> {
    fn each(values: &'a [Value], list: &'a str) -> impl Iterator<Item = Self> {
        values.iter().enumerate().map(move |(index, value)| Self { value, list, index })
    }

    /// `None` for the output of an earlier response that only the server may put into a history.
    fn as_item(&self, ignored: &mut Ignored) -> Result<Option<Said>> {
        let left_out = match self.value["type"].as_str().unwrap_or("message") {
            "message" => return Ok(Some(Said::Message(self.role()?, self.parts("content")?))),
            "function_call" => {
                let run = self.value["id"].as_str().and_then(|id| Asked::Call.split(id).0);
                return Ok(Some(Said::call(
                    run,
                    self.text("/call_id")?,
                    self.text("/name")?,
                    self.text("/arguments")?,
                )));
            }
            "function_call_output" => {
                return Ok(Some(Said::Result(self.text("/call_id")?.into(), self.parts("output")?)));
            }
            "mcp_approval_response" => return self.as_approval().map(Some),
            "reasoning" => "input.reasoning",
            "mcp_call" => "input.mcp_call",
            "mcp_approval_request" => "input.mcp_approval_request",
            "item_reference" => {
                return Err(self.wrong("type", "is not supported: send the item itself, or `previous_response_id`"));
            }
            _ => {
                let known = "must be message, function_call, function_call_output or mcp_approval_response";
                return Err(self.wrong("type", known));
            }
        };
        ignored.add(left_out);
        Ok(None)
    }

    fn as_approval(&self) -> Result<Said> {
        let (run, interrupt) = Asked::Approval.split(self.text("/approval_request_id")?);
        let approves = self.value["approve"].as_bool().ok_or_else(|| self.wrong("approve", "must be a boolean"))?;
        let answer = Answer::new(interrupt.into(), if approves { Choice::Once } else { Choice::Deny });
        Ok(Said::Approval(run, Answer { reason: self.value["reason"].as_str().map(Into::into), ..answer }))
    }

    fn role(&self) -> Result<Role> {
        match self.text("/role")? {
            "user" => Ok(Role::User),
            "assistant" => Ok(Role::Assistant),
            "system" | "developer" => Ok(Role::System),
            _ => Err(self.wrong("role", "must be user, assistant, system or developer")),
        }
    }

    /// Empty texts are left out, since providers refuse them.
    fn parts(&self, key: &str) -> Result<Vec<Part>> {
        let mut parts = match &self.value[key] {
            Value::Null if self.value["role"] == "assistant" => Vec::new(),
            Value::Array(parts) if self.value["role"] == "assistant" => {
                let text = |part: &Value| Some(Part::Text(part["text"].as_str().or(part["refusal"].as_str())?.into()));
                parts.iter().map(text).collect::<Option<_>>().ok_or_else(|| self.wrong(key, "may hold only text"))?
            }
            Value::Array(parts)
                if parts.iter().any(|part| part["file_id"].is_string() || part["file"]["file_id"].is_string()) =>
            {
                return Err(self.wrong(key, "has a `file_id`, which is not supported: send the file's data or its URL"));
            }
            content => content_parts(content).map_err(|wrong| self.wrong(key, &wrong))?,
        };
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Ok(parts)
    }

    fn only_text(&self, parts: Vec<Part>) -> Result<String> {
        let text = |part| if let Part::Text(text) = part { Some(text) } else { None };
        parts.into_iter().map(text).collect::<Option<_>>().ok_or_else(|| self.wrong("content", "may hold only text"))
    }

    fn text(&self, pointer: &str) -> Result<&'a str> {
        let found = self.value.pointer(pointer).and_then(Value::as_str);
        found.ok_or_else(|| self.wrong(&pointer[1..].replace('/', "."), "must be a string"))
    }

    fn wrong(&self, key: &str, wrong: &str) -> Fault {
        Fault::invalid(format!("`{}[{}].{key}` {wrong}", self.list, self.index))
    }
}
