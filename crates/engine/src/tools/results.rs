//! Results that are too long to show a model whole: their copy among the thread's files, and `readResult`.

use everthread_core::{
    context::reading_on,
    file::{File, FilePath},
    json::Object,
    message::{Call, Message, ToolSpec},
    text,
};
use everthread_tools::check_writable;
use serde_json::{Value, json};

use super::{CallContext, spec};
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind, text_arg},
    error::Result,
    work::WorkContext,
};

/// Every agent has it, but its model is offered it only once there is something to read.
pub(super) fn tool() -> CheckedTool {
    CheckedTool::builtin(read_result_spec(), ToolKind::ReadResult)
}

pub(crate) fn read_result_spec() -> ToolSpec {
    let offset = json!({ "type": "integer", "minimum": 0, "description": "How many characters to skip." });
    let properties = json!({ "call_id": { "type": "string" }, "offset": offset });
    spec(Call::READ_RESULT, "Read on in a tool result that was cut short.", properties, &["call_id", "offset"])
}

pub(super) async fn read(args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let (call, work) = (text_arg(&args, "call_id").into(), context.work);
    let offset = args.get("offset").and_then(Value::as_f64).unwrap_or_default() as usize;
    let history =
        work.with_fenced_tx(|mut tx| async move { Ok(tx.history().await?) }).await.map_err(ToolError::failed)?;
    let mut messages = history.entries().iter().filter_map(|entry| entry.message());
    let result = messages.find(|message| message.result.as_ref().is_some_and(|result| result.call == call));
    let whole = result.ok_or_else(|| ToolError::failed(format!("There is no result of a call {call}")))?.text();
    let rest = &whole[text::head(&whole, offset).len()..];
    if rest.is_empty() {
        return Err(ToolError::failed(format!("The result has only {} characters", whole.chars().count())));
    }
    let chars = work.catalog.limits().tool_result_chars.min(context.agent.budget("", &[]).result_chars() / 2);
    let page = text::head(rest, chars);
    Ok(match rest[page.len()..].chars().count() {
        0 => page.into(),
        left => (page.to_owned() + &reading_on(&call, offset + chars, left)).into(),
    })
}

impl WorkContext {
    /// The file in which to keep a copy of `result`, if that is long. The result is told of it.
    pub(crate) async fn copy_if_long(&self, result: &mut Message) -> Option<(FilePath, File)> {
        let whole = result.text();
        let is_page = result.result.as_ref()?.tool == Call::READ_RESULT;
        if is_page || text::head(&whole, self.catalog.limits().tool_result_chars).len() == whole.len() {
            return None;
        }
        let path = FilePath::parse(&format!("/tool-results/{}.txt", result.id)).ok()?;
        check_writable(self, &path).await.ok()?;
        let file = File { mime_type: "text/plain".into(), bytes: whole.as_bytes().into() };
        result.result.as_mut()?.notes.file = Some(path.clone());
        Some((path, file))
    }
}
