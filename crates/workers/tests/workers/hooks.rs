//! Loading and calling hooks.

use everthread_core::hook::Hook;
use everthread_workers::CallError;
use serde_json::{Value, json};

use crate::app::{App, Echo, IDENTITY, Language};

const PYTHON: &str = "
async def on_event(event, ctx):
    if event['type'] == 'run.failed': raise ValueError('not now')
    await ctx.set_value('seen', event['id'])
    with open('heard', 'w') as heard: heard.write(f\"{event['id']} {ctx.thread_id}\")
    return object()

def after_tool(call, result): return {'result': [call, result]}
";
const NODE: &str = "
import fs from 'node:fs';
export async function onEvent(event, ctx) {
  if (event.type === 'run.failed') throw new Error('not now');
  await ctx.setValue('seen', event.id);
  fs.writeFileSync('heard', `${event.id} ${ctx.threadId}`);
  return () => {};
}
export const after_tool = (call, result) => ({ result: [call, result] });
";

#[tokio::test]
async fn a_file_lists_its_hooks_and_each_gets_its_arguments_and_a_ctx() {
    for language in Language::all() {
        let app = App::new();
        let file = app.write(language.pick("hooks.py", "hooks.mjs"), language.pick(PYTHON, NODE));
        assert_eq!(app.workers.describe_hooks(&file).await, Ok(vec![Hook::AfterTool, Hook::OnEvent]));
        let run = async |hook, args: &[Value]| app.workers.run_hook(&file, hook, args, &IDENTITY, &Echo).await;

        assert_eq!(run(Hook::AfterTool, &[json!(1), json!(2)]).await, Ok(json!({ "result": [1, 2] })));
        assert_eq!(run(Hook::OnEvent, &[json!({ "id": "e-1", "type": "run.completed" })]).await, Ok(Value::Null));
        assert_eq!(std::fs::read_to_string(app.path("heard")).unwrap(), "e-1 t-1");
        let thrown = run(Hook::OnEvent, &[json!({ "id": "e-2", "type": "run.failed" })]).await;
        assert!(matches!(&thrown, Err(CallError::Threw(message)) if message.contains("not now")), "{thrown:?}");
        let missing = run(Hook::BeforeTool, &[json!({})]).await;
        assert_eq!(missing, Err(CallError::Threw("this file has no `before_tool`".into())));
    }
}

#[tokio::test]
async fn a_file_may_have_no_hook_but_a_hook_must_be_a_function() {
    for language in Language::all() {
        let app = App::new();
        let describe = async |folder: &str, name: &str| {
            let source = language.pick(format!("{name} = 1"), format!("export const {name} = 1;"));
            let file = app.write(&format!("{folder}/hooks.{}", language.pick("py", "mjs")), &source);
            app.workers.describe_hooks(&file).await
        };
        assert_eq!(describe("plain", "helper").await, Ok(Vec::new()));
        assert!(describe("wrong", "on_event").await.unwrap_err().message.contains("is not a function"));
    }
}

#[tokio::test]
async fn a_javascript_refusal_never_turns_into_an_empty_object() {
    let cases = [("new Response('No')", json!(false)), ("({ deny: undefined })", json!({ "deny": null }))];
    let app = App::new();
    for (n, (returned, expected)) in cases.into_iter().enumerate().filter(|_| Language::Node.is_installed()) {
        let file = app.write(&format!("{n}/hooks.mjs"), &format!("export const beforeTool = () => {returned};"));
        assert_eq!(app.workers.run_hook(&file, Hook::BeforeTool, &[json!({})], &IDENTITY, &Echo).await, Ok(expected));
    }
}
