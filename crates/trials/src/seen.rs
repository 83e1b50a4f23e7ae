//! What has happened in one turn, as expectations and checks see it.

use everthread_app::{
    McpServer,
    cases::{AskPattern, CallPattern},
};
use everthread_core::{
    interrupt::{Choice, Decision, Interrupt},
    json::Object,
    message::{Call, CallStatus, Message},
};
use serde::Serialize;
use serde_json::Value;

/// A check gets this as its argument.
#[derive(Serialize)]
pub(crate) struct Seen {
    #[serde(flatten)]
    pub(crate) ending: Ending,
    /// The last reply. Where one cannot chat, it is the output as text.
    pub(crate) text: String,
    pub(crate) calls: Vec<Called>,
    pub(crate) asks: Vec<Asked>,
    pub(crate) messages: Vec<Said>,
}

#[derive(Serialize)]
pub(crate) struct Ending {
    /// That of the thread's latest run, or [`Self::REFUSED`].
    pub(crate) status: &'static str,
    pub(crate) error: Option<String>,
    pub(crate) output: Value,
}

#[derive(Clone, Serialize)]
pub(crate) struct Called {
    pub(crate) name: String,
    /// As the model or the workflow has given them.
    pub(crate) args: Object,
    /// What the tool or its mock has got, if it has run. A hook or an approver may have changed the arguments.
    pub(crate) ran_with: Option<Object>,
    /// Both are `None` unless the thread has a result.
    pub(crate) status: Option<CallStatus>,
    pub(crate) result: Option<Value>,
}

#[derive(Clone, Serialize)]
#[serde(into = "String")]
pub(crate) struct Asked {
    call: Option<Called>,
    question: Option<String>,
    is_graphs: bool,
}

#[derive(Serialize)]
pub(crate) struct Said {
    pub(crate) role: &'static str,
    pub(crate) text: String,
}

impl Ending {
    /// The status of a turn whose input the engine has not taken.
    pub(crate) const REFUSED: &'static str = "refused";

    pub(crate) fn refused(error: String) -> Self {
        Self { status: Self::REFUSED, error: Some(error), output: Value::Null }
    }
}

impl Called {
    pub(crate) fn new(name: &str, args: Object) -> Self {
        Self { name: name.into(), args, ran_with: None, status: None, result: None }
    }

    pub(crate) fn of(call: &Call) -> Self {
        Self::new(&call.name, call.args().unwrap_or_default())
    }

    pub(crate) fn fits(&self, pattern: &CallPattern) -> bool {
        self.is_to(&pattern.tool) && self.ran_with.iter().chain([&self.args]).any(|args| pattern.fits_args(args))
    }

    /// A call is known by its tool, by its subagent, and by its tool's MCP server.
    fn is_to(&self, name: &str) -> bool {
        let is_to_subagent = self.name == Call::TASK && self.args.get("subagent").is_some_and(|it| it == name);
        self.name == name || is_to_subagent || McpServer::split(&self.name).is_some_and(|(server, _)| server == name)
    }
}

impl Asked {
    pub(crate) fn new(interrupt: &Interrupt, call: Option<&Call>) -> Self {
        let of_graph = interrupt.topic.graph_ask().map(|ask| as_text(&ask.value));
        let text = interrupt.topic.question().map(|question| question.text.clone());
        Self { call: call.map(Called::of), is_graphs: of_graph.is_some(), question: of_graph.or(text) }
    }

    /// A question that only mentions a tool is no request for consent, except in a graph, which has no other kind.
    pub(crate) fn fits(&self, AskPattern { text, is_tool }: &AskPattern) -> bool {
        let is_in_question = self.question.as_ref().is_some_and(|question| question.contains(text));
        self.call.as_ref().is_some_and(|call| call.is_to(text)) || (is_in_question && (self.is_graphs || !is_tool))
    }
}

/// The question, or else the tool that needs consent.
impl From<Asked> for String {
    fn from(Asked { call, question, .. }: Asked) -> Self {
        question.or(call.map(|call| call.name)).unwrap_or_default()
    }
}

/// What a tool has returned.
pub(crate) fn value_of(result: &Message) -> Value {
    let is_json = result.result.as_ref().is_some_and(|result| result.notes.structured);
    is_json.then(|| serde_json::from_str(&result.text()).ok()).flatten().unwrap_or_else(|| result.text().into())
}

/// As a case writes it.
pub(crate) fn answer_of(decision: &Decision) -> Value {
    decision.answer.value.clone().unwrap_or_else(|| match decision.answer.choice {
        Choice::Once => "once".into(),
        Choice::Always => "always".into(),
        Choice::Deny => "deny".into(),
    })
}

pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
