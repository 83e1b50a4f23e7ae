//! What a case has a tool give, in the place of running it.

use everthread_core::json::Object;
use serde_json::Value;

use super::{expectation::CallPattern, subject::Scope};
use crate::files::{Field, Table};

#[derive(Clone, Debug)]
pub struct Mock {
    pub call: CallPattern,
    /// The result, or the error that the tool raises.
    pub outcome: Result<Value, String>,
}

/// `{tool: result}`, or a list of `{tool, args, result}` and `{tool, args, error}`.
pub(super) fn read(field: Field<'_>, scope: &Scope<'_>) -> Option<Vec<Mock>> {
    if field.is_list() {
        return field.list(|item| item.table(|table| listed(table, item, scope))?);
    }
    let mock = |entry: Field<'_>| {
        let call = CallPattern { tool: mocked(entry.key(), entry, scope)?, args: Object::new() };
        Some(Mock { call, outcome: Ok(entry.json()?) })
    };
    Some(field.entries()?.into_iter().filter_map(mock).collect())
}

fn listed(table: &mut Table<'_>, item: Field<'_>, scope: &Scope<'_>) -> Option<Mock> {
    table.require("tool", "write `tool: NAME` beside its `result`");
    let tool = table.read("tool", |field| mocked(&field.filled("name a tool")?, field, scope));
    let args = table.read("args", |field| scope.args(tool.as_deref()?, field)).unwrap_or_default();
    let outcome = match (table.get_even_if_empty("result"), table.get("error")) {
        (Some(result), None) => Ok(result.json()?),
        (None, Some(error)) => Err(error.text()?),
        (None, None) if table.may_have_lost("result") => return None,
        _ => return item.reject("a mock has either a `result` or an `error`", "give it one of the two"),
    };
    Some(Mock { call: CallPattern { tool: tool?, args }, outcome })
}

fn mocked(name: &str, field: Field<'_>, scope: &Scope<'_>) -> Option<String> {
    scope.check_tool(name, field)?;
    if scope.is_beyond_mocks(name) {
        let help =
            "a subagent's replies go in `model`, a question's in `answer`, and a server's tools are mocked one by one";
        return field.reject_key(format!("`{name}` cannot be mocked"), help);
    }
    Some(name.into())
}
