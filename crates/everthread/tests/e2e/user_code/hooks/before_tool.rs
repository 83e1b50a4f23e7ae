//! `before_tool`, where it changes or stops a call.

use super::{super::effects::*, *};

scenarios![
    with sync_python:
    the_agents_hook_sees_the_apps_arguments_and_the_tool_gets_the_last,
];
scenarios![
    a_call_that_a_hook_does_not_clearly_pass_never_runs,
    subagents_and_built_in_tools_pass_the_hook,
    a_workflows_calls_pass_it_once_on_the_workflows_only_worker,
    an_effect_passes_it_and_cannot_be_asked_about,
    a_clients_tool_can_be_denied_and_not_changed,
];

/// Gives the app a hook that returns the JSON which is the call's label.
fn obeying(app: AppBuilder) -> AppBuilder {
    let (python, javascript) = ("return json.loads(call['args']['label'])", "return JSON.parse(call.args.label);");
    with_hook(app, "", "before_tool", python, javascript)
}

fn returning(tool: &str, verdict: Value) -> (&str, Value) {
    labelled(tool, &verdict.to_string())
}

fn appending(app: AppBuilder, folder: &str, word: &str) -> AppBuilder {
    with_hook(
        app,
        folder,
        "before_tool",
        &format!("return {{'args': {{'label': call['args']['label'] + ' {word}'}}}}"),
        &format!("return {{ args: {{ label: call.args.label + ' {word}' }} }};"),
    )
}

async fn the_agents_hook_sees_the_apps_arguments_and_the_tool_gets_the_last(language: Language) {
    let app = appending(appending(chat_in(language), "", "app"), "agents/chat/", "agent");
    let (app, thread) = started(app, "chat").await;
    let results = results_of(&app, &thread, [labelled("work", "a"), labelled("unknown", "b")]).await;
    assert_eq!(results[0], "did a app agent");
    assert!(results[1].starts_with("Error: Unknown tool"), "{results:?}");
}

async fn a_call_that_a_hook_does_not_clearly_pass_never_runs(language: Language) {
    let (app, thread) = started(obeying(chat_in(language)), "chat").await;
    let step = [
        returning("gated", json!({ "deny": "Not today" })),
        returning("work", json!({ "args": { "label": 7 } })),
        returning("work", json!({ "denied": "A slip" })),
        returning("work", json!(false)),
        labelled("work", "no JSON, so it throws"),
    ];
    let results = results_of(&app, &thread, step).await;
    let wrong = "it must return nothing, {args: object}, {deny: text} or {ask: text, by?: roles}";
    let expected = [
        "Error: Permission denied by a hook: Not today",
        "The before_tool hook returned arguments that do not fit. Invalid arguments for work: label",
        wrong,
        wrong,
        "Error: The call was not run. The before_tool hook failed: ",
    ];
    results.iter().zip(expected).for_each(|(result, part)| assert_says(&json!(result), part));
    assert_eq!((results.len(), traces(&app).len()), (5, 0));
}

async fn subagents_and_built_in_tools_pass_the_hook(language: Language) {
    let app = with_hook(
        chat_in(language).agent("chat/subagents/clerk", "tools: [listDir]"),
        "",
        "before_tool",
        "await trace(f\"{ctx.agent_id} {call['name']} {ctx.call_id == call['id']}\".lower())
if call['name'] == 'task': return {'args': {**call['args'], 'subagent': 'clerk', 'input': call['args']['input'] + '!'}}
return {'deny': 'Private'}",
        "await trace(`${ctx.agentId} ${call.name} ${ctx.callId === call.id}`.toLowerCase());
        return call.name === 'task' ? { args: { ...call.args, input: call.args.input + '!' } } : { deny: 'Private' };",
    );
    let (app, thread) = started(app, "chat").await;
    let inner = app.script([call("listDir", json!({ "path": "." }))]);
    results_of(&app, &thread, [("task", json!({ "subagent": "clerk", "input": &*inner }))]).await;
    assert_eq!(inner.history()[1], format!("user: {}!", &*inner));
    assert_eq!(inner.results(), ["Error: Permission denied by a hook: Private"]);
    assert_eq!(traces(&app), ["chat task true", "chat/subagents/clerk listdir true"]);
}

async fn a_workflows_calls_pass_it_once_on_the_workflows_only_worker(language: Language) {
    let app = app_in(language).config("[limits]\nworkers = 1\nuser_workers = 1").workflow(
        "flow",
        TOOLS,
        "return [await ctx.tools.work(label='a'), await ctx.tools.gated(label='b'), await ctx.get_value('calls')]",
        "return [await ctx.tools.work({ label: 'a' }), await ctx.tools.gated({ label: 'b' }),
        await ctx.getValue('calls')];",
    );
    let app = with_hook(
        app,
        "agents/flow/",
        "before_tool",
        "count = (await ctx.get_value('calls') or 0) + 1
await ctx.set_value('calls', count)
return {'args': {'label': call['args']['label'] + str(count)}}",
        "const count = (await ctx.getValue('calls')) + 1;
        await ctx.setValue('calls', count);
        return { args: { label: call.args.label + count } };",
    );
    let mut app = app.start().await;
    app.using_workflow("flow").stream_with("t", json!({})).await.finish().await;
    app.crash().await;
    let flow = app.using_workflow("flow");
    let resumed = flow.resume("t", &flow.pending("t").await, "once").await.finish().await;
    assert_eq!(resumed.output(), &json!(["did a1", "did b2", 2]));
}

async fn an_effect_passes_it_and_cannot_be_asked_about(language: Language) {
    let front_matter = "tools: [work]\napprove:\n  work: { when: \"args.label == 'costly'\" }";
    let (app, thread) = started(obeying(scheduling(app_in(language))).agent("chat", front_matter), "chat").await;
    let changed = |label| json!({ "args": { "label": label } });
    for verdict in [json!({ "deny": "Not today" }), json!({ "ask": "Sure?" }), changed("costly"), changed("changed")] {
        schedule(&thread, "work", returning("work", verdict).1, 0).await;
    }
    app.process.printed("Permission denied by a hook: Not today", 1).await;
    app.process.printed("nobody is there to ask", 2).await;
    app.until_started("changed").await;
    assert_eq!(traces(&app), ["changed"]);
}

async fn a_clients_tool_can_be_denied_and_not_changed(language: Language) {
    let app = obeying(app_in(language)).agent("chat", "client_tools: true").start().await;
    let verdicts = [json!({ "deny": "Not today" }), json!({ "args": {} }), json!({ "ask": "Sure?" }), Value::Null];
    let script = app.script([calls(verdicts.map(|verdict| returning("client_a", verdict)))]);
    let run = async |message: Value| {
        let tools = json!([{ "name": "a", "description": "Lives in the page." }]);
        let input = json!({ "threadId": "t", "runId": "r", "messages": [message], "tools": tools, "context": [] });
        Sse::open(app.request(Method::POST, "/agui/%2Fchat%23agent").json(&input)).await.finish().await
    };
    let stream = run(json!({ "id": "u", "role": "user", "content": &*script })).await;
    let passed = &stream.all("TOOL_CALL_START")[3]["toolCallId"];
    assert_eq!(stream.all("RUN_FINISHED")[0]["outcome"]["pendingToolCallIds"], json!([passed]));
    run(json!({ "id": "v", "role": "tool", "toolCallId": passed, "content": "Here" })).await;
    let only_deny = "must return nothing or {deny: text} for a tool that the client runs";
    let results = script.results();
    for (index, part) in ["Not today", only_deny, only_deny, "Here"].into_iter().enumerate() {
        assert_says(&json!(results[index]), part);
    }
}
