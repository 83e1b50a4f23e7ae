//! Interrupts and the answers to them, in the shapes that all surfaces share.

use std::sync::Arc;

use everthread_core::{
    display::StepDisplay,
    id::{CallId, InterruptId, ThreadId},
    interrupt::{Answer, Choice, Interrupt, Subject},
    json::Object,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::http::Fault;
pub(crate) use everthread_views::choice_name;

/// An interrupt as an `interrupt` frame shows it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Interrupt)]
pub(crate) struct InterruptView<'a> {
    #[schema(value_type = String)]
    pub(crate) interrupt_id: &'a InterruptId,
    r#type: &'static str,
    pub(crate) kind: &'static str,
    #[schema(value_type = Object)]
    pub(crate) detail: Detail<'a>,
    #[schema(value_type = String)]
    tool_call_id: &'a CallId,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    call_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    thread_id: Option<&'a ThreadId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<DisplayView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allow_always: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    #[schema(required = false)]
    by: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Detail<'a> {
    #[serde(flatten)]
    about: About<'a>,
    suggested_pattern: &'a str,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum About<'a> {
    Command { command: &'a str },
    Path { operation: &'static str, path: &'a str },
    Tool { tool_name: &'a str, args_preview: &'a str },
    Subagent { parent_route_id: &'a str, subagent_name: &'a str, subagent_route_id: &'a str, input_preview: &'a str },
    Memory { namespace: &'a str, identity: &'a str, old_id: &'a str, old_content: &'a str, new_content: &'a str },
}

/// A step's icon and label.
#[derive(Clone, Copy, Default, Serialize, ToSchema)]
#[schema(as = Shown)]
pub(crate) struct DisplayView<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    icon: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
}

/// An interrupt as a list of those that are pending shows it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pending<'a> {
    #[schema(value_type = String)]
    interrupt_id: &'a InterruptId,
    resume_key: String,
    value: InterruptView<'a>,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "it only describes the body")]
pub(crate) struct AnswerShape {
    interrupt_id: String,
    #[schema(pattern = "^(resolved|cancelled)$")]
    status: String,
    #[schema(pattern = "^(once|always|deny)$")]
    payload: Option<String>,
    /// Only on `/api`. The model is told it on a denial.
    reason: Option<String>,
    /// Only on `/api`. They replace the call's arguments.
    #[schema(value_type = Option<Object>)]
    args: Option<Object>,
}

/// What becomes of an answer's keys beyond the Agent Protocol's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extra {
    Refused,
    /// Except `reason` and `args`, which count.
    Ignored,
}

impl<'a> InterruptView<'a> {
    pub(crate) fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        let (kind, about) = match &interrupt.subject {
            Subject::Command { command } => ("command", About::Command { command }),
            Subject::Path { operation, path } => ("path", About::Path { operation: operation.rule_key().name(), path }),
            Subject::Tool { name, args_preview } => ("tool", About::Tool { tool_name: name, args_preview }),
            Subject::Subagent { parent_route_id, name, route_id, input_preview } => (
                "subagent",
                About::Subagent { parent_route_id, subagent_name: name, subagent_route_id: route_id, input_preview },
            ),
            Subject::Memory { namespace, identity, old_id, old_content, new_content } => {
                ("memory", About::Memory { namespace, identity, old_id, old_content, new_content })
            }
        };
        Self {
            interrupt_id: &interrupt.id,
            r#type: "permission-request",
            kind,
            thread_id: matches!(about, About::Subagent { .. }).then_some(thread),
            detail: Detail { about, suggested_pattern: &interrupt.rule.pattern },
            tool_call_id: &interrupt.call,
            call_id: interrupt.within.as_ref(),
            step: interrupt.display.as_ref().map(DisplayView::from),
            allow_always: (!interrupt.offers_always).then_some(false),
            message: interrupt.note.as_deref(),
            by: &interrupt.by,
            expires_at: interrupt.expires_at.map(|at| at.iso()),
        }
    }
}

impl<'a> From<&'a StepDisplay> for DisplayView<'a> {
    fn from(display: &'a StepDisplay) -> Self {
        Self { icon: display.icon.as_deref(), label: display.label.as_deref() }
    }
}

impl<'a> Pending<'a> {
    pub(crate) fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        Self {
            interrupt_id: &interrupt.id,
            resume_key: resume_key(&interrupt.id),
            value: InterruptView::new(thread, interrupt),
        }
    }

    pub(crate) fn all(thread: &'a ThreadId, interrupts: &'a [Arc<Interrupt>]) -> Vec<Self> {
        interrupts.iter().map(|interrupt| Self::new(thread, interrupt)).collect()
    }
}

/// The 32 hex digits of the id's UUID.
pub(crate) fn resume_key(id: &InterruptId) -> String {
    id.as_str().split('-').skip(1).collect()
}

pub(crate) fn choice_named(name: &str) -> Option<Choice> {
    [Choice::Once, Choice::Always, Choice::Deny].into_iter().find(|choice| choice_name(*choice) == name)
}

/// Reads the list under `resume`.
pub(crate) fn answers(resume: &Value, extra: Extra) -> Result<Vec<Answer>, Fault> {
    let entries = resume
        .as_array()
        .ok_or_else(|| Fault::invalid("`resume` must be an array with an entry for each interrupt"))?;
    let read = |(index, entry): (usize, &Value)| {
        let entry = entry.as_object().ok_or_else(|| Fault::invalid(format!("`resume[{index}]` must be an object")))?;
        answer(entry, extra).map_err(|(key, wrong)| Fault::invalid(format!("`resume[{index}].{key}` {wrong}")))
    };
    entries.iter().enumerate().map(read).collect()
}

/// The error is a key, and what is wrong with it.
fn answer(entry: &Object, extra: Extra) -> Result<Answer, (&str, &'static str)> {
    let is_known = |key: &str| ["interruptId", "status", "payload", "grant"].contains(&key) || extra == Extra::Ignored;
    if let Some(key) = entry.keys().find(|key| !is_known(key)) {
        return Err((key, "is not a field of an answer"));
    }
    let text = |key| entry.get(key).map(|value| value.as_str().ok_or((key, "must be a string"))).transpose();
    let interrupt = text("interruptId")?.ok_or(("interruptId", "is missing"))?.into();
    let choice = match (text("status")?, text("payload")) {
        (Some("resolved"), Ok(Some(name))) if let Some(choice) = choice_named(name) => choice,
        (Some("cancelled"), Ok(None)) => Choice::Deny,
        (Some("resolved"), _) => return Err(("payload", r#"must be "once", "always" or "deny""#)),
        (Some("cancelled"), _) => return Err(("payload", "must be left out of a cancelled entry")),
        _ => return Err(("status", r#"must be "resolved" or "cancelled""#)),
    };
    let args = match (entry.get("args"), choice) {
        (None, _) => None,
        (Some(Value::Object(args)), Choice::Once) => Some(args.clone()),
        (Some(Value::Object(_)), _) => return Err(("args", r#"goes only with the payload "once""#)),
        (Some(_), _) => return Err(("args", "must be an object")),
    };
    text("grant")?;
    Ok(Answer {
        interrupt,
        choice,
        reason: text("reason")?.filter(|reason| !reason.trim().is_empty()).map(Into::into),
        args,
    })
}
