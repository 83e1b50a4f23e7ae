//! Hooks around model calls and tool calls.

mod after_tool;
mod asking;
mod before_model;
mod before_tool;
mod faults;
mod loading;

use super::*;

/// An app whose agent `chat` has the tools of [`app_in`].
fn chat_in(language: Language) -> AppBuilder {
    app_in(language).agent("chat", TOOLS)
}

/// Writes a hooks file in `folder`, which is empty or ends with a slash, with one hook that has this body.
fn with_hook(app: AppBuilder, folder: &str, hook: &str, python: &str, javascript: &str) -> AppBuilder {
    let (camel_name, inputs) = match hook {
        "before_model" => ("beforeModel", "request"),
        "before_tool" => ("beforeTool", "call"),
        _ => ("afterTool", "call, result"),
    };
    app.code(
        &format!("{folder}hooks"),
        &format!("async def {hook}({inputs}, ctx):\n{}", indented(python, 4)),
        &format!("export async function {camel_name}({inputs}, ctx) {{\n{javascript}\n}}"),
    )
}

fn labelled<'a>(tool: &'a str, label: &str) -> (&'a str, Value) {
    (tool, json!({ "label": label }))
}

/// The results of one step of calls, as the model gets them.
async fn results_of<const N: usize>(app: &TestApp, thread: &ApiThread, step: [(&str, Value); N]) -> Vec<String> {
    let script = app.script([calls(step)]);
    assert_eq!(thread.turn(&script).await, "idle stop_on_response");
    script.results()
}
