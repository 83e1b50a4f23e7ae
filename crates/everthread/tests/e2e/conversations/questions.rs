//! Questions to a person, from a model and from a workflow.

use super::*;

scenarios!(with sync_python: a_workflows_question_waits_through_a_crash_for_an_answer_that_fits, a_question_that_is_cancelled_or_expires_raises);

async fn asking(args: Value) -> (TestApp, Script) {
    let app =
        app().agent("chat", "tools: [askUser]").config("[permissions]\nmode = 'bypass'").with_users().start().await;
    let script = app.script([call("askUser", args), say("Thanks")]);
    (app, script)
}

async fn flow(app: &TestApp) -> ApiRun {
    app.user("acme/alice").submit_run(json!({ "route": "/flow#workflow", "thread_id": "t" })).await
}

#[tokio::test]
async fn ask_user_parks_whatever_the_mode_and_takes_only_one_of_its_options() {
    let (app, script) = asking(json!({ "question": "Which?", "options": ["red", "once"] })).await;
    let alice = app.user("alice");
    let asked = alice.park("t", &script).await;
    let detail = json!({ "question": "Which?", "schema": { "type": "string", "enum": ["red", "once"] } });
    assert_has(&asked[0], json!({ "type": "question", "kind": "question", "detail": detail }));

    let thread = alice.thread("t");
    let unanswered = json!({ "interruptId": asked[0]["interruptId"], "status": "resolved" });
    for wrong in [answer(&asked[0], "blue"), answer(&asked[0], "always"), answer(&asked[0], 7), unanswered] {
        assert_eq!(thread.resume([wrong]).await.refusal(), 400);
    }
    assert_eq!(thread.interrupts().await.len(), 1);
    assert_eq!(alice.resume("t", &asked, "red").await.finish().await.text(), "Thanks");
    assert_eq!(script.results(), ["red"]);
    assert_has(
        &thread.messages("").await[2]["decisions"][0],
        json!({ "decision": "answered", "answer": "red", "by": "alice" }),
    );
}

#[tokio::test]
async fn a_users_message_answers_ask_user_in_the_same_run_on_every_protocol() {
    let (app, script) = asking(json!({ "question": "Which?", "options": ["red"] })).await;
    let alice = app.user("alice");
    for protocol in ["api", "agent", "t"] {
        alice.park(protocol, &script).await;
        match protocol {
            "api" => _ = alice.thread(protocol).turn("Teal").await,
            "agent" => {
                for _ in 0..2 {
                    let stream = alice.with_header("idempotency-key", "k").stream(protocol, "Teal").await;
                    assert_eq!(stream.finish().await.text(), "Thanks");
                }
            }
            _ => _ = ag_ui(&alice, json!([from_user("m", "Teal")]), json!({})).await,
        }
        assert_eq!(
            alice.thread(protocol).transcript().await[2..],
            ["tool: Teal", "user: Teal", "assistant: Thanks"],
            "{protocol}"
        );
        assert_eq!(each(&alice.runs(&format!("thread_id={protocol}")).await, "/status"), json!(["completed"]));
    }
}

#[tokio::test]
async fn an_ag_ui_client_is_asked_answers_and_may_cancel() {
    let (app, script) = asking(json!({ "question": "How many?" })).await;
    for (thread, status, told) in [("a", "resolved", "Two"), ("b", "cancelled", "The question was not answered.")] {
        let (alice, messages) = (app.user("alice"), json!([from_user("m", &script)]));
        let parked = ag_ui(&alice, messages.clone(), json!({ "threadId": thread })).await;
        let asked = parked.all("RUN_FINISHED")[0]["outcome"]["interrupts"][0].take();
        assert_has(
            &asked,
            json!({ "reason": "question", "message": "How many?", "responseSchema": { "type": "string" } }),
        );
        let again = json!({ "threadId": thread, "runId": "r", "messages": messages });
        assert_eq!(alice.post("/agui/%2Fchat%23agent", again).await.code(), (409, "resume_required"));
        let resume = json!([{ "interruptId": asked["id"], "status": status, "payload": "Two" }]);
        ag_ui(&alice, messages, json!({ "threadId": thread, "resume": resume })).await;
        assert_eq!(script.results(), [told]);
    }
}

#[tokio::test]
async fn the_terminal_asks_until_the_answer_fits() {
    let app = app().agent("chat", "tools: [askUser]").start().await;
    let script =
        app.script([call("askUser", json!({ "question": "Which?", "options": ["red", "blue"] })), say("Thanks")]);
    let mut chat = Process::spawn(everthread(["chat", "--url", &app.url]).current_dir(app.folder.path()));
    chat.type_line(&script).await;
    chat.printed("? Which?\n  One of [\"red\",\"blue\"]", 1).await;
    chat.type_line("green").await;
    chat.printed("error: ", 1).await;
    chat.type_line("blue").await;
    chat.printed("Thanks", 1).await;
    assert_eq!(script.results(), ["blue"]);
}

#[tokio::test]
async fn an_apps_own_tools_keep_the_new_names() {
    needs!("python3");
    let app =
        app().agent("chat", "tools: [askUser, handOver]\nhandover: [staff]").shared_tools(&["askUser", "handOver"]);
    let (app, thread) = started(app).await;
    let script = app.script([calls(["askUser", "handOver"].map(|name| (name, json!({ "label": name })))), say("Done")]);
    assert_eq!(thread.turn(&script).await, "idle stop_on_response");
    assert_eq!(script.results(), ["did askUser", "did handOver"]);
}

async fn a_workflows_question_waits_through_a_crash_for_an_answer_that_fits(language: Language) {
    let denies_all = "def before_tool(call, ctx):\n    return {'deny': 'no'}";
    let app = app().written_in(language).file("hooks.py", denies_all).workflow(
        "flow",
        "",
        "return [await ctx.ask('Total?', schema={'type': 'number'}, by=['staff']), await ctx.ask('Why?')]",
        "return [await ctx.ask('Total?', { schema: { type: 'number' }, by: ['staff'] }), await ctx.ask('Why?')];",
    );
    needs!("python3");
    let mut app = app.with_tenants().start().await;
    let asked = flow(&app).await.rested().await["interrupts"][0].take();
    app.crash().await;

    let (alice, sam) = (app.user("acme/alice"), app.user("acme/sam"));
    assert_has(
        &sam.inbox().await[0]["value"],
        json!({ "kind": "question", "detail": { "question": "Total?", "schema": { "type": "number" } } }),
    );
    assert_eq!(alice.thread("t").resume([answer(&asked, 1)]).await.code(), (403, "approver_required"));
    assert_eq!(app.user("zeta/sam").thread("t").resume([answer(&asked, 1)]).await.refusal(), 403);
    let wrong = sam.thread("t").resume([answer(&asked, "89")]).await;
    assert!(wrong.refusal() == 400 && wrong.message().contains("number"), "{}", wrong.json);
    sam.thread("t").resume([answer(&asked, 89)]).await.ok();

    eventually("the owner is asked", async || alice.inbox().await.len() == 1).await;
    let why = alice.inbox().await.remove(0);
    assert_eq!(alice.thread("t").resume([answer(&why, json!({}))]).await.refusal(), 400);
    alice.thread("t").resume([answer(&why, "deny")]).await.ok();
    alice.thread("t").settled().await;
    assert_eq!(alice.runs("").await[0]["output"], json!([89, "deny"]));
}

async fn a_question_that_is_cancelled_or_expires_raises(language: Language) {
    let app = app().written_in(language).workflow(
        "flow",
        "",
        "raised = []
for options in [{'schema': {'type': 'money'}}, {'expires': 0.05}, {}, {'by': []}]:
    try:
        await ctx.ask('Well?', **options)
    except ContextError as error:
        raised.append(str(error))
return raised",
        "const raised = [];
        for (const options of [{ schema: { type: 'money' } }, { expires: 0.05 }, {}, { by: [] }]) {
          await ctx.ask('Well?', options).catch((error) => raised.push(error.message));
        }
        return raised;",
    );
    let app = app.with_tenants().start().await;
    let (run, alice) = (flow(&app).await, app.user("acme/alice"));
    eventually("the last is asked", async || alice.inbox().await.iter().any(|it| it["value"]["expiresAt"].is_null()))
        .await;
    let cancelled = json!({ "interruptId": alice.inbox().await[0]["interruptId"], "status": "cancelled" });
    alice.thread("t").resume([cancelled]).await.ok();
    let raised = run.rested().await["output"].take();
    assert!(raised[0].as_str().unwrap().contains("not a valid JSON Schema"), "{raised}");
    assert!(raised[3].as_str().unwrap().contains("`by` must name a role"), "{raised}");
    assert_eq!(
        [&raised[1], &raised[2]],
        ["The question was not answered.\nNobody answered in time.", "The question was not answered."]
    );
}

#[tokio::test]
async fn questions_are_answered_one_by_one_and_stay_listed_while_another_branch_works() {
    needs!("python3");
    let body = "
async def branch(name):
    said = await ctx.ask(name)
    await ctx.tools.work(label=name, hold=name == 'slow')
    return said
return await asyncio.gather(branch('slow'), branch('quick'), branch('last'))";
    let app = app().shared_tools(&["work"]).workflow("flow", "tools: [work]", body, "").with_tenants().start().await;
    let (run, thread) = (flow(&app).await, app.user("acme/alice").thread("t"));
    let asked = run.rested().await["interrupts"].take();
    let about =
        |name: &str| asked.as_array().unwrap().iter().find(|it| it["value"]["detail"]["question"] == name).unwrap();

    thread.resume([answer(about("slow"), "1")]).await.ok();
    app.until_started("slow").await;
    assert_eq!((run.status().await, thread.client.inbox().await.len()), (json!("waiting"), 2));
    assert_eq!(thread.resume([answer(about("slow"), "1")]).await.code(), (409, "resume_in_progress"));
    thread.resume([answer(about("quick"), "2")]).await.ok();
    app.until_started("quick").await;
    app.let_go("slow");
    thread.settled().await;
    thread.resume([answer(about("last"), "3")]).await.ok();
    assert_eq!(run.rested().await["output"], json!(["1", "2", "3"]));
}

#[tokio::test]
async fn editing_the_message_that_answered_changes_the_answer() {
    let (app, script) = asking(json!({ "question": "Which?" })).await;
    app.user("alice").park("t", &script).await;
    let thread = app.user("alice").thread("t");
    thread.turn("Red").await;
    rested(&thread, edit(&thread, &id_at(&thread, 3).await, "Blue").await).await;
    assert_eq!(thread.transcript().await[2..], ["tool: Blue", "user: Blue", "assistant: Thanks"]);
}

#[tokio::test]
async fn a_step_that_waits_on_a_call_whose_arguments_vary_fails_instead_of_asking_for_ever() {
    needs!("python3");
    let body = "
import secrets
async def waits():
    varying = secrets.token_hex(8)
    if input == 'child':
        return await ctx.result(await ctx.start('/child#workflow', varying))
    return await (ctx.ask(varying) if input == 'question' else ctx.tools.work(label=varying))
return await ctx.step('waits', waits)";
    let app = app().shared_tools(&["work"]).workflow("flow", "tools: [work]\napprove: [work]", body, "");
    let app = app.workflow("child", "", "await ctx.ask('Well?')", "").with_users().start().await;
    let alice = app.user("alice");
    for input in ["question", "consent", "child"] {
        let run = alice.submit_run(json!({ "route": "/flow#workflow", "input": input })).await;
        let status = async || alice.runs("route=%2Fflow%23workflow").await[0]["status"].take();
        eventually("it waits", async || status().await != "running" && alice.inbox().await.len() == 1).await;
        let asked = alice.inbox().await.remove(0);
        alice.thread(asked["threadId"].as_str().unwrap()).resume([answer(&asked, "once")]).await.ok();
        assert_eq!(run.rested().await["error"]["code"], "workflow_changed", "{input}");
    }
    assert_eq!(alice.runs("route=%2Fchild%23workflow").await.len(), 1);
}

#[tokio::test]
async fn a_branch_of_a_step_may_ask_anew_before_another_has_come_to_its_question() {
    needs!("python3");
    let body = "
async def quick():
    return [await ctx.ask('one'), await ctx.ask('three')]
async def slow():
    await asyncio.sleep(0.02)
    for _ in range(10):
        await ctx.get_value('key')
    return await ctx.ask('two')
async def both():
    return await asyncio.gather(quick(), slow())
return await ctx.step('both', both)";
    let app = app().workflow("flow", "", body, "").with_tenants().start().await;
    let (run, thread) = (flow(&app).await, app.user("acme/alice").thread("t"));
    eventually("two are asked", async || thread.interrupts().await.len() == 2).await;
    for question in ["one", "three", "two"] {
        let asked =
            async || thread.interrupts().await.into_iter().find(|it| it["value"]["detail"]["question"] == question);
        eventually("it is asked", async || asked().await.is_some()).await;
        thread.resume([answer(&asked().await.unwrap(), question)]).await.ok();
    }
    assert_eq!(run.rested().await["output"], json!([["one", "three"], "two"]));
}

#[tokio::test]
async fn an_answer_must_have_its_format() {
    needs!("python3");
    let body = "return await ctx.ask('When?', schema={'type': 'string', 'format': 'date'})";
    let app = app().workflow("flow", "", body, "").with_tenants().start().await;
    let (run, thread) = (flow(&app).await, app.user("acme/alice").thread("t"));
    let asked = run.rested().await["interrupts"][0].take();
    assert_eq!(thread.resume([answer(&asked, "31/12/2026")]).await.refusal(), 400);
    thread.resume([answer(&asked, "2026-12-31")]).await.ok();
    assert_eq!(run.rested().await["output"], "2026-12-31");
}
