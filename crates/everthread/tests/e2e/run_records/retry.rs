//! Letting a failed run go on.

use super::*;

async fn retried(run: &ApiRun) -> Value {
    let reply = run.retry().await;
    assert_eq!((reply.status, &reply.json["id"]), (202, &json!(run.id)), "{}", reply.json);
    run.rested().await
}

#[tokio::test]
async fn an_agent_goes_on_after_its_last_result_and_repeats_no_call() {
    needs!("python3");
    let mut app = with_tools().start().await;
    let script = app.script([call("work", json!({ "label": "a" })), fail(400, "no such model").then(say("Done."))]);
    let run = app.user("alice").start_run_on_t(&script, "reject").await;
    let error = json!({ "code": "model_error", "message": "mock/m: no such model" });
    assert_has(&run.rested().await, json!({ "status": "failed", "error": error, "output": null }));

    app.crash().await;
    let (alice, run) = (app.user("alice"), run.through(&app.user("alice")));
    assert_has(&retried(&run).await, json!({ "status": "completed", "attempt": 2, "error": null, "output": "Done." }));
    assert_eq!((app.starts("a"), alice.runs("").await.len()), (1, 1));
    assert_eq!(each(&alice.turns("t").await, "/status"), json!(["done"]));
}

#[tokio::test]
async fn only_a_failed_run_that_is_the_latest_can_be_retried() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    let failed = alice.start_run_on_t(&app.script([fail(400, "no")]), "reject").await;
    failed.rested().await;
    let slow = app.script([say("So |far")]);
    let (running, queued) = (alice.start_run_on_t(&slow, "reject").await, alice.start_run_on_t("hi", "enqueue").await);
    for (run, why) in [(&failed, "latest"), (&running, "running"), (&queued, "queued")] {
        let reply = run.retry().await;
        assert!(reply.code() == (409, "run_not_retryable") && reply.message().contains(why), "{}", reply.json);
    }
}

#[tokio::test]
async fn of_many_retries_at_once_one_is_accepted() {
    let app = app().with_users().start().await;
    let script = app.script([fail(400, "no").then(say("So |far"))]);
    let run = app.user("alice").start_run(&script, json!({})).await;
    run.rested().await;
    let replies = futures_util::future::join_all((0..6).map(|_| run.retry())).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), 1);
    assert_has(&run.get("").await.ok(), json!({ "status": "running", "attempt": 2, "ended_at": null }));
}

#[tokio::test]
async fn a_retry_has_its_own_allowance_of_steps() {
    let app = app().with_users().agent("chat", "max_steps: 2").start().await;
    let script =
        app.script([call("nope", json!({})), call("nope", json!({})), call("nope", json!({})), say("At last.")]);
    let run = app.user("alice").start_run(&script, json!({})).await;
    assert_eq!(run.rested().await["error"]["code"], "step_limit");
    assert_eq!(retried(&run).await["output"], "At last.");
}

#[tokio::test]
async fn a_workflow_makes_its_failed_step_anew_and_nothing_that_succeeded() {
    needs!("python3");
    let body = "
        async def fragile():
            await ctx.tools.work(label='inside')
            if not os.path.exists('mended.go'):
                raise ValueError('it is broken')
            return 'mended'
        await ctx.tools.work(label='before')
        try:
            said = await ctx.step('fragile', fragile)
        except Exception:
            await ctx.emit('outcome', 'bad')
            raise
        await ctx.emit('outcome', 'good')
        return said";
    let app = with_workflow(body).start().await;
    let run = start_workflow(&app.user("alice"), json!({})).await;
    for failed in [run.rested().await, retried(&run).await] {
        assert!(failed["error"]["message"].as_str().unwrap().contains("it is broken"), "{failed}");
    }
    app.let_go("mended");
    assert_has(&retried(&run).await, json!({ "status": "completed", "output": "mended", "attempt": 3 }));
    assert_eq!([app.starts("before"), app.starts("inside")], [1, 1]);
}

#[tokio::test]
async fn a_workflow_calls_its_failed_tool_again_but_keeps_an_error_that_it_got_over() {
    needs!("python3");
    let tool = "await trace(label)\nif not os.path.exists('mended.go'):\n    raise ValueError('down')\nreturn 'fine'";
    let body = "
        try:
            await ctx.tools.fragile(label='optional')
        except ContextError:
            await ctx.tools.work(label='instead')
        return await ctx.tools.fragile(label='needed')";
    let app = with_tools().tool("fragile", tool, "").workflow("flow", "tools: [work, fragile]", body, "").start().await;
    let run = start_workflow(&app.user("alice"), json!({})).await;
    assert_eq!(run.rested().await["error"]["code"], "execution_error");
    app.let_go("mended");
    assert_eq!(retried(&run).await["output"], "fine");
    assert_eq!(["optional", "instead", "needed"].map(|label| app.starts(label)), [1, 1, 2]);
}

#[tokio::test]
async fn a_call_of_unknown_outcome_is_repeated_only_if_a_person_says_so() {
    needs!("python3");
    let mut app = with_workflow("return await ctx.tools.work(label='pay', hold=True)").start().await;
    let run = start_workflow(&app.user("alice"), json!({})).await;
    app.until_started("pay").await;
    app.crash().await;
    let (alice, run) = (app.user("alice"), run.through(&app.user("alice")));
    assert!(run.rested().await["error"]["message"].as_str().unwrap().starts_with("interrupted, outcome unknown"));
    let waiting = retried(&run).await;
    assert_eq!((&waiting["status"], app.starts("pay")), (&json!("waiting"), 1));
    app.let_go("pay");
    approve(&alice, &waiting).await;
    assert_eq!(run.rested().await["output"], "did pay");
}

#[tokio::test]
async fn a_handler_that_raised_gets_its_message_again() {
    needs!("python3");
    let body = "
        if not os.path.exists('mended.go'):
            raise ValueError('it is broken')
        await ctx.inject_message(role='assistant', content='heard ' + text)";
    let app = app().with_users().handler("echo", "", body, "").start().await;
    let run = app.user("alice").using("echo").start_run("hi", json!({})).await;
    assert_eq!(run.rested().await["status"], "failed");
    app.let_go("mended");
    assert_has(&retried(&run).await, json!({ "status": "completed", "output": "heard hi" }));
}

#[tokio::test]
async fn a_retry_passes_the_middleware() {
    needs!("python3");
    let gate = "if os.path.exists('closed.go'):\n    return {'status': 402, 'body': 'Pay first'}";
    let app = app().with_users().policy("middleware", gate, "").start().await;
    let run = app.user("alice").start_run(&app.script([fail(400, "no")]), json!({})).await;
    let failed = run.rested().await;
    app.let_go("closed");
    assert_eq!(run.retry().await.code(), (402, "refused"));
    assert_eq!(run.rested().await, failed);
}

#[tokio::test]
async fn a_workflows_subagent_goes_on_with_its_conversation() {
    needs!("python3");
    let app = with_workflow("return await ctx.agent('chat', input)").start().await;
    let failing = fail(400, "no").then(fail(400, "still no")).then(say("Done."));
    let script = app.script([call("work", json!({ "label": "a" })), failing]);
    let run = start_workflow(&app.user("alice"), json!(*script)).await;
    assert_eq!(run.rested().await["error"]["message"], "subagent_failed: mock/m: no");
    assert_eq!(retried(&run).await["error"]["message"], "subagent_failed: mock/m: still no");
    assert_eq!((&retried(&run).await["output"], app.starts("a")), (&json!("Done."), 1));
}

#[tokio::test]
async fn a_failed_call_is_made_anew_although_its_message_was_deleted() {
    needs!("python3");
    let tool = "if not os.path.exists('mended.go'):\n    raise ValueError('down')\nreturn 'fine'";
    let app = app().with_users().tool("fragile", tool, "");
    let app = app.workflow("flow", "tools: [fragile]", "return await ctx.tools.fragile()", "").start().await;
    let (run, thread) = (start_workflow(&app.user("alice"), json!({})).await, app.user("alice").thread("t"));
    run.rested().await;
    thread.delete_message(&thread.messages("").await[0]["id"]).await.ok();
    app.let_go("mended");
    assert_eq!(retried(&run).await["output"], "fine");
}
