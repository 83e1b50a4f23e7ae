//! A case that is written from a real thread.

use everthread_testkit::{Folder, answer, app, call, calls, fail, json, needs, say};

use super::assert_says;

/// Writes the case, sees it pass, and returns it.
async fn case_of(folder: &Folder, thread: &str) -> String {
    let said = folder.succeeds(&format!("test --from-thread {thread}")).await;
    let file = said.lines().find_map(|line| line.strip_prefix("Wrote ")).unwrap();
    let (case, (code, said)) = (folder.read(file), folder.run(&format!("test -k {}", &file[2..])).await);
    assert_eq!(code, 0, "{said}\n{case}");
    case
}

#[tokio::test]
async fn a_chat_becomes_a_case_that_passes_and_runs_none_of_its_tools() {
    needs!("python3");
    let app = app()
        .with_tenants()
        .with_work()
        .agent("chat", "tools: [work, askUser]\napprove: { work: { when: args.label == 'b' } }");
    let app = app.agent("chat/subagents/clerk", "").start().await;
    let thread = app.user("acme/sam").create("chat").await;
    let clerks = ["First", "Second"].map(|text| app.script([say(text)]));
    let first = app.script([
        call("work", json!({ "label": "a" })),
        call("work", json!({ "label": "b" })),
        call("askUser", json!({ "question": "Which: \"one\"?" })),
        say("no: #1\n  - done"),
    ]);
    let asked = thread.park(&first).await;
    thread.resume([answer(&asked[0], "once")]).await.ok();
    thread.settled().await;
    thread.resume([answer(&thread.interrupts().await[0], "007")]).await.ok();
    thread.settled().await;
    let tasks = clerks.iter().map(|script| ("task", json!({ "subagent": "clerk", "input": &**script })));
    thread.turn(&app.script([calls(tasks), say("Both are back.")])).await;

    thread.park(&app.script([call("askUser", json!({ "question": "And now?" }))])).await;
    thread.turn("A message answers").await;

    let case = case_of(&app.folder, &thread.id).await;
    assert_says(
        &case,
        &[
            "id: sam",
            "tenant: acme",
            "staff",
            "result: did a",
            "result: did b",
            "answers: - once",
            "agent: chat/subagents/clerk",
            "contains: Both are back.",
            "say: A message answers",
        ],
    );
    assert_eq!((app.starts("a"), app.starts("b"), first.requests().len()), (1, 1, 4));
    app.folder.fails(&format!("test --from-thread {}", thread.id), "already exists").await;
    app.folder.fails("test --from-thread missing", "no such thread").await;
    let empty = app.user("alice").create("chat").await;
    app.folder.fails(&format!("test --from-thread {}", empty.id), "nothing has run").await;

    app.folder.edit("agents/chat/agent.md", "args.label == 'b'", "false");
    app.folder.fails("test", "FAIL").await;
}

#[tokio::test]
async fn a_workflow_with_a_child_becomes_a_case_too() {
    needs!("python3");
    let workflow = "async def workflow(input, ctx):
    return {'said': await ctx.result(await ctx.start('/chat#agent', input['cue'])), 'did': await ctx.tools.work(label='w')}\n";
    let app = app().shared_tools(&["work"]).file("agents/flow/agent.md", "---\ntools: [work]\n---\n");
    let app = app.file("agents/flow/workflow.py", workflow).start().await;
    let script = app.script([say("Hello")]);
    app.using("chat").wait("Both", "First a chat").await.ok();
    app.using_workflow("flow").wait_with("Both", json!({ "cue": &*script })).await.ok();

    let case = case_of(&app.folder, "Both").await;
    assert_says(
        &case,
        &[
            "agent: chat",
            "work: did w",
            "say: First a chat",
            "/flow#workflow",
            "cue:",
            "say: Hello",
            "output: said: Hello",
        ],
    );
    assert_eq!(app.starts("w"), 1);
}

#[tokio::test]
async fn a_thread_that_went_wrong_becomes_a_case_with_warnings_and_no_key() {
    needs!("python3");
    let key = "sk-0123456789-0123456789-0123456789-0123456789";
    let tool = format!("def owner() -> dict:\n    return {{'{key}': 'us'}}\n");
    let app =
        app().config(&format!("api_key = '{key}'")).with_users().file("agents/chat/tools/owner.py", tool).start().await;
    let thread = app.user("alice").create("chat").await;
    let script = app.script([
        call("invented", json!({})),
        call("owner", json!({})),
        say(&format!("{{result}} for you, and only you, is {key}")),
    ]);
    thread.turn(&format!("Please use this key for all that: {key} {}", &*script)).await;
    thread.turn(&app.script([fail(400, "No")])).await;
    let held = app.script([say("|Never")]);
    thread.say(&held).await;
    held.until_paused(1).await;
    thread.stop().await.ok();
    thread.turn(&app.script([say("Back again")])).await;

    let said = app.folder.succeeds(&format!("test --from-thread {}", thread.id)).await;
    assert_says(&said, &["a cancel or a model's failure", "tools that the app does not have"]);
    std::fs::remove_dir_all(app.folder.path().join("cases")).unwrap();
    let case = case_of(&app.folder, &thread.id).await;
    assert!(!case.contains("sk-0") && case.matches("(no reply)").count() == 2, "{case}");
}

#[tokio::test]
async fn each_turn_keeps_the_parameters_that_it_had() {
    let app = app().agent("shop/[region]", "").start().await;
    app.using("chat").wait("t", "First").await.ok();
    for region in ["north", "south"] {
        let input = json!({ "region": region, "messages": [{ "role": "user", "content": "Hello" }] });
        app.using("shop/[region]").wait_with("t", input).await.ok();
    }
    let case = case_of(&app.folder, "t").await;
    let regions = Vec::from_iter(case.lines().filter_map(|line| line.trim().strip_prefix("region: ")));
    assert_eq!(regions, ["north", "south"], "{case}");
}

#[tokio::test]
async fn a_request_about_a_memory_is_left_out_and_a_rule_from_another_thread_is_warned_of() {
    needs!("python3");
    let app = app().with_users().with_work();
    let app = app.agent("chat", "tools: [work]\napprove: [work]\nmemory: { writes: ask }").start().await;
    let (first, second) = (app.user("alice").create("chat").await, app.user("alice").create("chat").await);
    let fact = |tea: &str| {
        call("remember", json!({ "content": tea, "data": { "subject": "alice", "predicate": "tea", "value": tea } }))
    };
    let work = || call("work", json!({ "label": "a" }));
    let asked = first.park(&app.script([fact("Sencha"), fact("Assam"), work(), say("Done")])).await;
    first.resume([answer(&asked[0], "once")]).await.ok();
    first.settled().await;
    first.resume([answer(&first.interrupts().await[0], "always")]).await.ok();
    first.settled().await;
    second.turn(&app.script([work(), say("Done")])).await;

    assert_says(&case_of(&app.folder, &first.id).await, &["answer: always"]);
    std::fs::remove_dir_all(app.folder.path().join("cases")).unwrap();
    for (thread, is_warned) in [(&first, false), (&second, true)] {
        let said = app.folder.succeeds(&format!("test --from-thread {}", thread.id)).await;
        assert_eq!(said.contains("`always` on other threads"), is_warned, "{said}");
    }
}
