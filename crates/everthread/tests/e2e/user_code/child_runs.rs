//! The runs that a workflow starts.

use super::*;

scenarios!(with sync_python: a_workflow_starts_any_route_once_and_collects_it_through_a_crash);
scenarios!(many_children_are_collected_within_the_owners_limit);

/// `child` does as its input says.
const CHILD: &str = "
    if input.get('ask'): return await ctx.ask(input['ask'])
    if input.get('sleep'): await ctx.sleep(input['sleep'])
    if input.get('work'): await ctx.tools.work(label=input['work'], hold=True)
    if input.get('fail') and not os.path.exists('mended'): raise ValueError('out of stock')
    if input.get('start'): return await ctx.result(await ctx.start('/child#workflow', input['start']))
    return 'done'";

async fn with_parent(body: &str) -> TestApp {
    let app = app_in(Language::Python).workflow("child", TOOLS, CHILD, "").workflow("flow", TOOLS, body, "");
    app.with_users().start().await
}

async fn children(app: &TestApp) -> Vec<Value> {
    app.user("alice").runs("route=/child%23workflow").await
}

async fn a_workflow_starts_any_route_once_and_collects_it_through_a_crash(language: Language) {
    let app = app_in(language).agent("guarded", "roles: [nobody]").workflow(
        "child",
        "",
        "return [await ctx.ask('Well?'), ctx.user['id'], (await ctx.read_file('/a.txt')).decode()]",
        "return [await ctx.ask('Well?'), ctx.user.id, String(await ctx.readFile('/a.txt'))];",
    );
    let app = app.workflow(
        "flow",
        "",
        "await ctx.write_file('/a.txt', 'Lent')
        runs = [await ctx.start('/guarded#agent', input, files=['/a.txt']), await ctx.start('/child#workflow', {}, key='k', files=['/a.txt'])]
        return [await ctx.result(run) for run in runs] + [await ctx.start('/child#workflow', {}, key='k') == runs[1]]"
            .replace("\n        ", "\n")
            .as_str(),
        "await ctx.writeFile('/a.txt', 'Lent');
        const files = ['/a.txt'];
        const runs = [await ctx.start('/guarded#agent', input, { files }), await ctx.start('/child#workflow', {}, { key: 'k', files })];
        return [await ctx.result(runs[0]), await ctx.result(runs[1]), (await ctx.start('/child#workflow', {}, { key: 'k' })) === runs[1]];",
    );
    let mut app = app.with_users().start().await;
    let script = app.script([say("Read")]);
    let run = submit_flow(&app, json!(*script)).await;
    eventually("the child asks", async || app.user("alice").inbox().await.len() == 1).await;
    run.until("sleeping").await;
    app.crash().await;

    let alice = app.user("alice");
    let asked = alice.inbox().await.remove(0);
    alice.thread(asked["threadId"].as_str().unwrap()).resume([answer(&asked, "Yes")]).await.ok();
    let output = json!(["Read", ["Yes", "alice", "Lent"], true]);
    assert_eq!(run.through(&alice).rested().await["output"], output);
    assert!(script.history()[1].contains("Lent"));
    let thread = alice.thread("t");
    assert_eq!((thread.children().await.len(), thread.messages("includeSilent=true").await.len()), (2, 0));
    assert_eq!(thread.get("").await.ok()["usage"]["total_tokens"], 15);
    assert_eq!(each(&alice.runs("parent=t").await, "/route"), json!(["/child#workflow", "/guarded#agent"]));
    assert!(app.user("bob").runs("parent=t").await.is_empty());

    assert_eq!(submit_flow(&app, json!(*script)).await.rested().await["output"], output, "a key holds across runs");
    assert_eq!(thread.children().await.len(), 3);
}

async fn many_children_are_collected_within_the_owners_limit(language: Language) {
    let app = app_in(language).config("[limits]\nuser_runs = 3").workflow(
        "child",
        "",
        "await trace('in')\nawait ctx.step('work', lambda: asyncio.sleep(0.01))\nawait trace('out')\nreturn input * 2",
        "await trace('in'); await ctx.step('work', () => delay(10)); await trace('out'); return input * 2;",
    );
    let app = app.workflow(
        "flow",
        "",
        "await trace('pass')
runs = await asyncio.gather(*[ctx.start('/child#workflow', n) for n in range(input)])
return sum(await asyncio.gather(*map(ctx.result, runs)))",
        "await trace('pass');
        const runs = await Promise.all(Array.from({ length: input }, (_, n) => ctx.start('/child#workflow', n)));
        return (await Promise.all(runs.map((run) => ctx.result(run)))).reduce((a, b) => a + b);",
    );
    let app = app.with_users().start().await;
    assert_eq!(submit_flow(&app, json!(100)).await.rested().await["output"], 9_900);
    let log = app.folder.read("trace.log");
    let at_once = log.lines().scan(0, |count, line| {
        *count += i32::from(line == "in") - i32::from(line == "out");
        Some(*count)
    });
    assert!(at_once.max() <= Some(3) && app.starts("in") == 100, "{log}");
    assert!(app.starts("pass") < 50, "the parent was replayed {} times", app.starts("pass"));
}

#[tokio::test]
async fn a_failed_child_raises_and_both_can_be_retried() {
    needs!("python3");
    let app = with_parent("return await ctx.result(await ctx.start('/child#workflow', {'fail': True}))").await;
    let run = submit_flow(&app, json!({})).await;
    let (error, child) = (run.rested().await["error"]["message"].take(), children(&app).await[0]["id"].take());
    assert_eq!(error, format!("The run {} failed: out of stock", child.as_str().unwrap()));

    app.folder.write("mended", "");
    app.user("alice").post(&format!("/api/runs/{}/retry", child.as_str().unwrap()), json!({})).await.ok();
    run.retry().await.ok();
    assert_eq!((run.rested().await["output"].take(), children(&app).await.len()), (json!("done"), 1));
}

#[tokio::test]
async fn a_cancel_reaches_every_descendant_whatever_it_is_doing() {
    needs!("python3");
    let app =
        with_parent("await asyncio.gather(*[ctx.result(await ctx.start('/child#workflow', it)) for it in input])")
            .await;
    let run = submit_flow(&app, json!([{ "ask": "Well?" }, { "work": "a" }, { "start": { "sleep": 3600 } }, {}])).await;
    app.until_started("a").await;
    let statuses = async || {
        let mut statuses: Vec<_> = children(&app).await.iter().map(|run| run["status"].to_string()).collect();
        statuses.sort();
        statuses.join(" ").replace('"', "")
    };
    eventually("all have begun", async || statuses().await == "completed running sleeping sleeping waiting").await;
    assert_eq!(run.cancel().await.ok()["status"], "cancelled");
    eventually("all are over", async || statuses().await == "cancelled cancelled cancelled cancelled completed").await;
    assert!(app.user("alice").inbox().await.is_empty());
}

#[tokio::test]
async fn a_child_that_is_cancelled_or_deleted_wakes_its_parent_even_beside_a_question() {
    needs!("python3");
    let body = "
async def collect():
    try:
        await ctx.result(await ctx.start('/child#workflow', {'sleep': 3600}))
    except ContextError as error:
        await trace(str(error).split(' ', 3)[3])
await asyncio.gather(collect(), collect(), ctx.ask('Meanwhile?'))";
    let app = with_parent(body).await;
    let (run, alice) = (submit_flow(&app, json!({})).await, app.user("alice"));
    assert_eq!(run.rested().await["status"], "waiting");
    let started = children(&app).await;
    alice.post(&format!("/api/runs/{}/cancel", started[0]["id"].as_str().unwrap()), json!({})).await.ok();
    app.until_started("was cancelled").await;
    alice.thread(started[1]["thread_id"].as_str().unwrap()).delete("").await.ok();
    app.until_started("was not started from this thread, or has been deleted").await;
    alice.thread("t").resume([answer(&alice.inbox().await[0], "Yes")]).await.ok();
    assert_eq!(run.rested().await["status"], "completed");
}

#[tokio::test]
async fn what_cannot_be_started_or_collected_raises_with_its_cause() {
    needs!("python3");
    let body = "
nested = {'last': True}
for _ in range(8): nested = {'start': nested}
async def deep(input): return await ctx.result(await ctx.start('/child#workflow', input))
tries = [ctx.start('/chld#workflow', {}), ctx.start('/chat#agent', {}), ctx.start('/chat#agent', 'Hi', files=['/none']),
         ctx.result(input), deep(nested['start']), deep(nested)]
return [str(outcome) for outcome in await asyncio.gather(*tries, return_exceptions=True)]";
    let app = with_parent(body).await;
    let others = app.user("alice").start_run("Hello", json!({})).await;
    let outcomes = submit_flow(&app, json!(others.id)).await.rested().await["output"].take();
    let causes = [
        "Did you mean /child#workflow?",
        "has no message",
        "has no file /none",
        "was not started from this thread",
        "done",
        "may nest 8 deep",
    ];
    for (outcome, cause) in outcomes.as_array().unwrap().iter().zip(causes) {
        assert!(outcome.as_str().unwrap().contains(cause), "{cause}: {outcome}");
    }
}

#[tokio::test]
async fn a_child_that_ends_on_another_replica_wakes_a_parent_that_is_working_or_dozing() {
    needs!("python3");
    needs_postgres!();
    let body = "
async def collect(name):
    await trace(await ctx.result(await ctx.start('/child#workflow', {'ask': name})))
await trace('pass')
await asyncio.gather(collect('a'), ctx.tools.work(label='busy', hold=True))
for n in range(200): await ctx.now()
await collect('b')";
    let app = app_in(Language::Python).workflow("child", "", CHILD, "").workflow("flow", TOOLS, body, "");
    let app = app.on_postgres().with_users().start().await;
    let (run, (_process, other)) = (submit_flow(&app, json!({})).await, app.replica().await);
    let answer_there = async |text: &str| {
        let alice = other.user("alice");
        eventually("a child asks", async || alice.inbox().await.len() == 1).await;
        let asked = alice.inbox().await.remove(0);
        alice.thread(asked["threadId"].as_str().unwrap()).resume([answer(&asked, text)]).await.ok();
        app.until_started(text).await;
    };
    answer_there("first").await;
    app.let_go("busy");
    run.until("sleeping").await;
    answer_there("second").await;
    assert_eq!(run.rested().await["status"], "completed");
}
