//! Tools and steps that are tried again after they have thrown.

use super::*;

scenarios!(with sync_python: a_tool_is_tried_again_under_one_call_id_but_not_after_an_unknown_outcome, a_steps_tries_are_counted_across_a_crash);

async fn a_tool_is_tried_again_under_one_call_id_but_not_after_an_unknown_outcome(language: Language) {
    let app = app().written_in(language).agent("chat", "tools: [flaky]").code(
        "tools/flaky",
        "retry_on_error = 2
async def flaky(ctx, label: str):
    '''A tool.'''
    await trace(label)
    await trace(ctx.call_id)
    if label == 'dies': os._exit(1)
    if label == 'never' or open('trace.log').read().split().count(label) < 2: raise ValueError('busy')
    return 'done'",
        "export const description = 'A tool.', retryOnError = 2;
        export const parameters = { type: 'object', properties: { label: { type: 'string' } } };
        export default async ({ label }, ctx) => {
          await trace(label);
          await trace(ctx.callId);
          if (label === 'dies') process.kill(process.pid, 'SIGKILL');
          const tries = fs.readFileSync('trace.log', 'utf8').split('\\n').filter((line) => line === label).length;
          if (label === 'never' || tries < 2) throw new Error('busy');
          return 'done';
        };",
    );
    let (app, thread) = started(app, "chat").await;
    for (label, tries, told) in [("second", 2, "done"), ("never", 3, "busy"), ("dies", 1, "outcome unknown")] {
        let id = format!("call-{label}");
        let script = app.script([raw_calls([(&*id, "flaky", json!({ "label": label }).to_string())]), say("Done")]);
        thread.turn(&script).await;
        assert!(script.results().last().unwrap().contains(told), "{:?}", script.results());
        assert_eq!([app.starts(label), app.starts(&id)], [tries; 2], "{label}");
    }
}

async fn a_steps_tries_are_counted_across_a_crash(language: Language) {
    let app = app_in(language).workflow(
        "flow",
        "",
        "async def fails():
    await trace('try')
    raise ValueError('busy')
await ctx.step('call', fails, retries=2)",
        "await ctx.step('call', async () => { await trace('try'); throw new Error('busy'); }, { retries: 2 });",
    );
    let mut app = app.with_users().start().await;
    let run = submit_flow(&app, json!({})).await;
    app.until_started("try").await;
    eventually("it pauses, or is over", async || run.status().await != "running").await;
    app.crash().await;
    let over = run.through(&app.user("alice")).rested().await;
    assert!(over["error"]["message"].as_str().unwrap().contains("busy"), "{over}");
    // The crash may have cut one try off, which then ran again.
    assert!((3..=4).contains(&app.starts("try")), "{}", app.starts("try"));
}

#[tokio::test]
async fn a_released_tool_that_has_the_name_for_something_else_still_loads() {
    needs!("python3");
    let tool = "retry_on_error = 'always'\ndef old():\n    'A tool.'";
    let app = app().file("agents/chat/tools/old.py", tool).start().await;
    assert!(app.folder.succeeds("check").await.contains("`retry_on_error` is no count, so it is ignored"));
}
