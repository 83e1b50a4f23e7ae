//! `after_tool`.

use super::*;
use crate::observability::collector::Collector;

scenarios![
    with sync_python:
    the_hooks_get_the_value_in_turn_and_a_workflow_gets_theirs,
];
scenarios![
    nothing_keeps_what_the_hook_took_out,
    the_model_is_told_that_a_call_did_run_when_the_hook_fails,
    a_subagents_answer_and_a_childs_id_pass_the_hook,
    a_file_stays_only_while_the_result_names_it,
];

/// Only a tool's code can put this together, so it is in no call's arguments.
const SECRET: &str = "card-4111";

fn leaking(language: Language) -> AppBuilder {
    app_in(language).agent("chat", "tools: [leak]").tool(
        "leak",
        "await trace(label)\nif label == 'throw': raise ValueError('card-4111')\nreturn 'card-4111 ' * int(label)",
        "await trace(label);\nif (label === 'throw') throw new Error('card-4111');\nreturn 'card-4111 '.repeat(label);",
    )
}

async fn the_hooks_get_the_value_in_turn_and_a_workflow_gets_theirs(language: Language) {
    let body = ["return await ctx.tools.work(label='a')", "return ctx.tools.work({ label: 'a' });"];
    let app = with_hook(
        app_in(language).workflow("flow", TOOLS, body[0], body[1]),
        "",
        "after_tool",
        "return {'result': [call['name'], call['args'], result]}",
        "return { result: [call.name, call.args, result] };",
    );
    let reversed = ["return {'result': result[::-1]}", "return { result: result.reverse() };"];
    let app = with_hook(app, "agents/flow/", "after_tool", reversed[0], reversed[1]).start().await;
    let output = app.using_workflow("flow").wait_with("t", json!({})).await.ok();
    assert_eq!(output, json!(["did a", { "label": "a" }, "work"]));
}

async fn nothing_keeps_what_the_hook_took_out(language: Language) {
    let collector = Collector::start().await;
    let app = with_hook(
        leaking(language).on_sqlite().config("[limits]\ntool_result_chars = 1000"),
        "",
        "after_tool",
        "return {'result': result.replace('4111', 'failed' if call.get('failed') else '****')}",
        "return { result: result.replaceAll('4111', call.failed ? 'failed' : '****') };",
    );
    let app = app.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
    let mut app = app.env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true").start().await;
    let script = app.script([calls(["1", "500", "throw"].map(|label| labelled("leak", label)))]);
    let frames = json!(app.stream("t", &script).await.finish().await.frames).to_string();
    let results = script.results();
    assert_eq!(results[0], "card-**** ");
    assert_says(&json!(results[1]), "The whole result is in the thread's file");
    assert!(results[2].starts_with("Error: ") && results[2].contains("card-failed"), "{results:?}");
    assert!(frames.contains("card-****") && !frames.contains(SECRET));

    app.process.signal(Signal::TERM);
    app.process.exited().await;
    assert!(collector.has_heard("card-****") && !collector.has_heard(SECRET));
    let files = std::fs::read_dir(app.folder.path().join(".everthread")).unwrap();
    let stored = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok()).collect::<Vec<_>>().concat();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("card-****") && !stored.contains(SECRET));
}

async fn the_model_is_told_that_a_call_did_run_when_the_hook_fails(language: Language) {
    let app = with_hook(
        leaking(language),
        "",
        "after_tool",
        "if call['args']['label'] == '1': raise ValueError(result)\nreturn result",
        "if (call.args.label === '1') throw new Error(result);\nreturn result;",
    );
    let (app, thread) = started(app, "chat").await;
    let results = results_of(&app, &thread, [labelled("leak", "1"), labelled("leak", "2")]).await;
    let told = "Error: The call did run, but its result is withheld. The after_tool hook failed";
    assert_eq!(results, [told.to_owned(), format!("{told}: it must return nothing or {{result}}")]);
    assert_eq!((app.starts("1"), app.starts("2")), (1, 1));
    app.process.printed(SECRET, 1).await;
}

async fn a_subagents_answer_and_a_childs_id_pass_the_hook(language: Language) {
    let app = with_hook(
        chat_in(language).agent("chat/subagents/clerk", "").agent("chat/subagents/scout", "background: true"),
        "",
        "after_tool",
        "return {'result': f\"{call['args']['subagent']}: {result}\"}",
        "return { result: `${call.args.subagent}: ${result}` };",
    );
    let (app, thread) = started(app, "chat").await;
    let tasks = ["clerk", "scout"].map(|name| ("task", json!({ "subagent": name, "input": "Go." })));
    let script = app.script([calls(tasks)]);
    thread.turn(&script).await;
    assert_eq!(script.results(), ["clerk: ok".to_owned(), format!("scout: {}", thread.children().await[0].id)]);
}

async fn a_file_stays_only_while_the_result_names_it(language: Language) {
    let app = app_in(language).agent("chat", "tools: [export_all]").tool(
        "export_all",
        "from everthread import Attachment\nreturn [Attachment(data=b'x', name=name) for name in ['a.txt', 'b.txt']]",
        "return ['a.txt', 'b.txt'].map((name) => new File(['x'], name));",
    );
    let app = with_hook(app, "", "after_tool", "return {'result': result[:1]}", "return { result: [result[0]] };");
    let (app, thread) = started(app, "chat").await;
    results_of(&app, &thread, [labelled("export_all", "")]).await;
    let attachments = thread.messages("").await[2]["attachments"].take();
    assert_eq!(each(attachments.as_array().unwrap(), "/name"), json!(["a.txt"]));
}
