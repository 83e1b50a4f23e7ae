//! Which events there are, what they hold, and `on_event`.

use super::*;

scenarios![on_event_hears_of_its_own_threads_and_again_after_a_throw, on_event_gets_no_thread_that_took_over_the_id];

#[tokio::test]
async fn each_end_of_a_run_is_an_event_whose_data_is_the_run() {
    let (all, failures) = (Receiver::start(Manner::Accepts).await, Receiver::start(Manner::Accepts).await);
    let app = app().with_tenants().config(PRICE).webhook(&all, "").webhook(&failures, "events = ['run.failed']");
    let app = app.start().await;
    let alice = app.user("acme/alice");
    for (n, (step, kind)) in
        [(say("Hi"), "run.completed"), (fail(401, "No"), "run.failed"), (say("|"), "run.cancelled")]
            .into_iter()
            .enumerate()
    {
        let run = alice.start_run(&app.script([step]), json!({ "metadata": { "n": n } })).await;
        if kind == "run.cancelled" {
            run.cancel().await.ok();
        }
        assert_has(&all.events(n + 1).await[n], json!({ "type": kind, "data": run.rested().await }));
    }
    until_no_job_is_left(&app).await;
    assert_eq!((all.attempts().len(), each(&failures.events(1).await, "/type")), (3, json!(["run.failed"])));
}

#[tokio::test]
async fn a_queued_run_that_is_cancelled_and_a_failed_one_that_is_retried_have_their_events() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let app = app().with_users().webhook(&receiver, "").start().await;
    let (alice, script) =
        (app.user("alice"), app.script([say("|").broken_off().then(fail(401, "No")).then(say("Yes"))]));
    let first = alice.start_run_on_t(&script, "reject").await;
    alice.start_run_on_t("later", "enqueue").await.cancel().await.ok();
    receiver.events(1).await;
    script.release();
    receiver.events(2).await;
    first.retry().await.ok();
    assert_eq!(each(&receiver.events(3).await, "/type"), json!(["run.cancelled", "run.failed", "run.completed"]));
}

#[tokio::test]
async fn a_prompt_is_raised_once_however_often_its_thread_parks_and_each_answer_is_told() {
    needs!("python3");
    let receiver = Receiver::start(Manner::Accepts).await;
    let agent = "tools: [writeFile]\napprove: { writeFile: { by: [staff] }, work: {} }";
    let app = app().with_tenants().with_work().agent("chat", agent);
    let app = app.webhook(&receiver, "events = ['interrupt.raised', 'interrupt.answered']").start().await;
    let (thread, sam) = (app.user("acme/alice").create("chat").await, app.user("acme/sam"));
    let both = calls([("writeFile", json!({ "path": "a", "content": "b" })), ("work", json!({ "label": "a" }))]);
    let prompts = thread.park(&app.script([both])).await;
    let raised = each(&receiver.events(2).await, "/data");
    assert!(raised.as_array().unwrap().contains(&sam.inbox().await[0]), "{raised}");

    thread.resume([answer(&prompts[1], "once")]).await.ok();
    assert_eq!(thread.settled().await, "idle awaiting_human");
    until_no_job_is_left(&app).await;
    sam.thread(&thread.id).resume([answer(&prompts[0], "deny")]).await.ok();
    until_no_job_is_left(&app).await;
    let later = receiver.events(4).await.split_off(2);
    assert_eq!(each(&later, "/type"), json!(["interrupt.answered", "interrupt.answered"]));
    assert_has(&later[1]["data"], json!({ "decision": "deny", "by": "sam", "threadId": thread.id, "tenant": "acme" }));
}

#[tokio::test]
async fn a_long_output_is_left_out_and_the_event_says_so() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let app = app().webhook(&receiver, "").start().await;
    app.wait("t", &app.script([say(&"long".repeat(100_000))])).await.ok();
    assert_has(
        &receiver.events(1).await[0]["data"],
        json!({ "output": null, "truncated": true, "status": "completed" }),
    );
}

#[tokio::test]
async fn an_app_with_no_receiver_writes_no_job() {
    let app = app().start().await;
    let _fault = app.folder.database().fail("INSERT ON jobs");
    app.wait("t", "hi").await.ok();
}

fn on_event(app: AppBuilder, folder: &str, python: &str, javascript: &str) -> AppBuilder {
    app.code(
        &format!("{folder}hooks"),
        &format!("async def on_event(event, ctx):\n{}", indented(python, 4)),
        &format!("export async function onEvent(event, ctx) {{\n{javascript}\n}}"),
    )
}

async fn on_event_hears_of_its_own_threads_and_again_after_a_throw(language: Language) {
    let python = "
        await trace(f'app {event[\"type\"]} {event[\"data\"][\"route\"]} {ctx.user.tenant}')
        if not os.path.exists('mended'):
            raise ValueError('broken')";
    let javascript = "
        await trace(`app ${event.type} ${event.data.route} ${ctx.user.tenant}`);
        if (!fs.existsSync('mended')) throw new Error('broken');";
    let app = on_event(app().written_in(language).with_tenants().agent("other", ""), "", python, javascript);
    let app = on_event(app, "agents/other/", "await trace('own')", "await trace('own');").start().await;
    app.user("acme/alice").wait("a", "hi").await.ok();
    let job = failed_job(&app).await;
    assert!(text(&job["error"]).contains("broken") && job["target"] == language.file("hooks"), "{job}");
    app.folder.write("mended", "");
    app.user("zeta/bob").using("other").wait("b", "hi").await.ok();
    until_no_job_is_left(&app).await;
    assert!(app.starts("app run.completed /chat#agent acme") >= 2);
    assert_eq!([app.starts("app run.completed /other#agent zeta"), app.starts("own")], [1, 1]);
}

async fn on_event_gets_no_thread_that_took_over_the_id(language: Language) {
    let python = "
        if not os.path.exists('ready'):
            raise ValueError('not yet')
        try:
            await ctx.write_file('heard', 'yes')
        except ContextError:
            await trace('gone')";
    let javascript = "
        if (!fs.existsSync('ready')) throw new Error('not yet');
        await ctx.writeFile('heard', 'yes').catch(() => trace('gone'));";
    let app = on_event(app().written_in(language).with_users(), "", python, javascript).start().await;
    let (alice, bob) = (app.user("alice"), app.user("bob"));
    for thread in ["kept", "taken"] {
        alice.wait(thread, "hi").await.ok();
    }
    alice.delete("/threads/taken").await.ok();

    let held = app.script([say("|")]);
    bob.start_run(&held, json!({ "thread_id": "taken" })).await;
    app.folder.write("ready", "");
    until_no_job_is_left(&app).await;
    assert_eq!(app.starts("gone"), 1);
    assert_eq!(
        [alice.thread("kept").get("/fs/heard").await.status, bob.thread("taken").get("/fs/heard").await.status],
        [200, 404]
    );
}
