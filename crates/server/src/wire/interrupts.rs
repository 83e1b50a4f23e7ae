//! The answers to interrupts, in the shape that all surfaces share.

use everthread_core::{
    id::InterruptId,
    interrupt::{Answer, Choice},
    json::Object,
};
use everthread_views::choice_name;
use serde_json::Value;
use utoipa::ToSchema;

use crate::http::Fault;

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "it only describes the body")]
pub(crate) struct AnswerShape {
    interrupt_id: String,
    #[schema(pattern = "^(resolved|cancelled)$")]
    status: String,
    /// `once`, `always` or `deny`, or the answer to a question.
    payload: Option<Value>,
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
    let interrupt = InterruptId::from(text("interruptId")?.ok_or(("interruptId", "is missing"))?);
    let mut value = None;
    let choice = match (text("status")?, text("payload")) {
        (Some("resolved"), _) if interrupt.is_question() => {
            value = Some(entry.get("payload").ok_or(("payload", "must hold the answer"))?.clone());
            Choice::Once
        }
        (Some("resolved"), Ok(Some(name))) if let Some(choice) = choice_named(name) => choice,
        (Some("cancelled"), Ok(None)) => Choice::Deny,
        (Some("resolved"), _) => return Err(("payload", r#"must be "once", "always" or "deny""#)),
        (Some("cancelled"), _) => return Err(("payload", "must be left out of a cancelled entry")),
        _ => return Err(("status", r#"must be "resolved" or "cancelled""#)),
    };
    let args = match (entry.get("args"), choice) {
        (None, _) => None,
        (Some(_), _) if interrupt.is_question() => return Err(("args", "is not for a question")),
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
        value,
    })
}
