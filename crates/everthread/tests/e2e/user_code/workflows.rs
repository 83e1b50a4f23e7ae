//! Routes whose code is replayed from a journal.

use super::*;

scenarios![
    with sync_python:
    the_return_value_is_the_output_and_calls_show_as_messages,
    a_workflow_parks_through_a_crash_and_repeats_no_finished_call,
    a_step_is_recorded_with_its_value_or_its_error,
];
scenarios![
    parking_cannot_be_caught_but_a_denial_can,
    parallel_calls_park_together,
    a_crash_repeats_an_unfinished_step_and_only_an_idempotent_tool,
    an_agent_answers_once_and_its_prompts_park_the_workflow,
    a_sleep_reads_busy_and_survives_a_crash,
    a_sleep_can_be_cancelled,
    a_changed_call_fails_the_replay,
    env_is_never_journalled,
    each_run_has_a_journal_of_its_own,
    the_time_limit_binds_each_call_and_not_the_whole_workflow,
    a_message_to_a_workflows_thread_does_not_run_it_again,
];

fn flow(language: Language, python: &str, javascript: &str) -> AppBuilder {
    app_in(language).with_users().workflow("flow", TOOLS, python, javascript)
}

fn alice(app: &TestApp) -> Client {
    app.user("alice").using_workflow("flow")
}

/// Runs the workflow on the thread `t` until it parks, and returns its interrupts.
async fn park(app: &TestApp) -> Vec<Value> {
    let stream = alice(app).stream_with("t", json!({})).await.finish().await;
    assert_eq!(stream.names(), ["interrupt", "done"], "{:?}", stream.frames);
    stream.all("interrupt")
}

async fn resume(app: &TestApp, interrupts: &[Value], choice: &str) -> Value {
    let stream = alice(app).resume("t", interrupts, choice).await.finish().await;
    assert_eq!(stream.names(), ["done"], "{:?}", stream.frames);
    stream.output().clone()
}

async fn the_return_value_is_the_output_and_calls_show_as_messages(language: Language) {
    let python = "return {'said': await ctx.tools.work(label=input['label']), 'input': input}";
    let javascript = "return { said: await ctx.tools.work({ label: input.label }), input };";
    let app = flow(language, python, javascript).start().await;
    let input = json!({ "label": "a", "more": [1, null] });
    let output = json!({ "said": "did a", "input": input });
    assert_eq!(alice(&app).wait_with("t", input.clone()).await.ok(), output);
    let stream = alice(&app).stream_with("u", input).await.finish().await;
    assert_eq!((stream.names(), stream.output()), (vec!["done"], &output));

    let messages = alice(&app).thread("t").messages("").await;
    let at = messages.iter().position(|message| message["role"] == "tool").unwrap();
    assert_has(&messages[at], json!({ "name": "work", "content": "did a", "tool_status": "success" }));
    assert_says(&messages[at - 1]["tool_calls"], messages[at]["tool_call_id"].as_str().unwrap());

    let invalid = alice(&app).wait_with("t", json!({ "label": 7 })).await;
    assert_eq!((invalid.status, &invalid.json["error"]["kind"]), (500, &json!("execution_error")));
    assert_says(&invalid.json["error"]["message"], "label");
    assert_eq!(each(&alice(&app).list("/api/agents", "agents").await, "/id"), json!(["chat"]));
    assert_eq!(alice(&app).using("flow").wait("t", "hi").await.status, 404);
}

async fn a_workflow_parks_through_a_crash_and_repeats_no_finished_call(language: Language) {
    let python = "
        count = (await ctx.get_value('count') or 0) + 1
        await ctx.set_value('count', count)
        await ctx.inject_message(role='assistant', content='Working')
        return [count, await ctx.tools.work(label='a'), await ctx.tools.work(label='a'),
                await ctx.tools.gated(label='b'), await ctx.tools.gated(label='c')]";
    let javascript = "
        const count = ((await ctx.getValue('count')) ?? 0) + 1;
        await ctx.setValue('count', count);
        await ctx.injectMessage({ role: 'assistant', content: 'Working' });
        return [count, await ctx.tools.work({ label: 'a' }), await ctx.tools.work({ label: 'a' }),
                await ctx.tools.gated({ label: 'b' }), await ctx.tools.gated({ label: 'c' })];";
    let mut app = flow(language, python, javascript).start().await;
    let first = park(&app).await;
    app.crash().await;
    assert_eq!((alice(&app).status("t").await, alice(&app).pending("t").await.len()), ("interrupted".into(), 1));
    let second = alice(&app).resume("t", &first, "once").await.finish().await.all("interrupt");
    assert_eq!(resume(&app, &second, "once").await, json!([1, "did a", "did a", "did b", "did c"]));
    assert_eq!(traces(&app), ["a", "a", "b", "c"]);
    let transcript = alice(&app).thread("t").transcript().await;
    assert_eq!(transcript.iter().filter(|line| *line == "assistant: Working").count(), 1);
}

async fn a_step_is_recorded_with_its_value_or_its_error(language: Language) {
    let python = "
        async def draw():
            await trace('draw')
            return (os.urandom(8).hex(), await ctx.tools.work(label='inside'))
        async def fail():
            await trace('fail')
            raise ValueError('exploded')
        drawn = await ctx.step('draw', draw)
        try:
            await ctx.step('fail', fail)
        except ContextError as error:
            return [drawn[1], str(error), await ctx.tools.gated(label=drawn[0] + str(error))]";
    let javascript = "
        const drawn = await ctx.step('draw', async () => {
          await trace('draw');
          return [String(Math.random()), await ctx.tools.work({ label: 'inside' })];
        });
        const error = await ctx.step('fail', async () => {
          await trace('fail');
          throw new Error('exploded');
        }).catch((error) => error instanceof ContextError && error.message);
        return [drawn[1], error, await ctx.tools.gated({ label: drawn[0] + error })];";
    let app = flow(language, python, javascript).start().await;
    let output = resume(&app, &park(&app).await, "once").await;
    assert_eq!(output[0], "did inside", "{output}");
    assert_says(&output[1], "exploded");
    assert_eq!(["draw", "inside", "fail"].map(|label| app.starts(label)), [1; 3]);
}

async fn parking_cannot_be_caught_but_a_denial_can(language: Language) {
    let python = "
        try:
            return await ctx.tools.gated(label='a')
        except BaseException as error:
            await ctx.tools.work(label='caught')
            return {'caught': str(error)}";
    let javascript = "
        try {
          return await ctx.tools.gated({ label: 'a' });
        } catch (error) {
          await ctx.tools.work({ label: 'caught' });
          return { caught: error.message };
        }";
    let app = flow(language, python, javascript).start().await;
    assert_eq!(resume(&app, &park(&app).await, "once").await, "did a");
    assert_eq!(traces(&app), ["a"]);
    assert_says(&resume(&app, &park(&app).await, "deny").await["caught"], "denied");
    assert_eq!(traces(&app), ["a", "caught"]);
}

async fn parallel_calls_park_together(language: Language) {
    let python = "
        return await asyncio.gather(ctx.tools.gated(label='a'), ctx.tools.work(label='b', hold=True),
                                    ctx.tools.gated(label='c'))";
    let javascript = "
        return Promise.all([ctx.tools.gated({ label: 'a' }), ctx.tools.work({ label: 'b', hold: true }),
                            ctx.tools.gated({ label: 'c' })]);";
    let app = flow(language, python, javascript).start().await;
    let (interrupts, ()) = tokio::join!(park(&app), async {
        app.until_started("b").await;
        app.let_go("b");
    });
    assert_eq!(interrupts.len(), 2);
    assert_eq!(resume(&app, &interrupts, "once").await, json!(["did a", "did b", "did c"]));
    assert_eq!(["a", "b", "c"].map(|label| app.starts(label)), [1; 3]);
}

async fn a_crash_repeats_an_unfinished_step_and_only_an_idempotent_tool(language: Language) {
    let python = "
        async def slow():
            await trace('step', True)
            return 'stepped'
        results = await asyncio.gather(ctx.tools.work(label='work', hold=True), ctx.tools.again(label='again', hold=True),
                                       ctx.step('slow', slow), return_exceptions=True)
        await ctx.inject_message(role='assistant', content='Ended ' + ' | '.join(map(str, results)))";
    let javascript = "
        const results = await Promise.allSettled([
          ctx.tools.work({ label: 'work', hold: true }), ctx.tools.again({ label: 'again', hold: true }),
          ctx.step('slow', () => trace('step', true).then(() => 'stepped')),
        ]);
        const content = 'Ended ' + results.map((result) => result.value ?? result.reason.message).join(' | ');
        await ctx.injectMessage({ role: 'assistant', content });";
    let mut app = flow(language, python, javascript).start().await;
    alice(&app).stream_with("t", json!({})).await;
    eventually("all three have started", async || traces(&app).len() == 3).await;
    app.crash().await;
    app.let_go("again");
    app.let_go("step");
    let ended = alice(&app).thread("t").until_message("Ended").await;
    assert_says(&ended["content"], "outcome unknown");
    assert_says(&ended["content"], "| did again | stepped");
    assert_eq!(["work", "again", "step"].map(|label| app.starts(label)), [1, 2, 2]);
}

async fn an_agent_answers_once_and_its_prompts_park_the_workflow(language: Language) {
    let python = "return [await ctx.agent('chat', input['top']), await ctx.agent('clerk', input['sub'])]";
    let javascript = "return [await ctx.agent('chat', input.top), await ctx.agent('clerk', input.sub)];";
    let clerk = format!("description: Files.\n{TOOLS}");
    let app = flow(language, python, javascript).agent("flow/subagents/clerk", &clerk).start().await;
    let top = app.script([say("From the top")]);
    let sub = app.script([call("gated", json!({ "label": "a" })), say("Filed")]);
    let stream = alice(&app).stream_with("t", json!({ "top": *top, "sub": *sub })).await.finish().await;
    assert_eq!(stream.names(), ["interrupt", "done"]);
    assert_eq!(resume(&app, &stream.all("interrupt"), "once").await, json!(["From the top", "Filed"]));
    assert_eq!(top.history(), ["system: Be brief.".into(), format!("user: {}", &*top)]);
    assert_eq!((top.requests().len(), sub.requests().len(), app.starts("a")), (1, 2, 1));
}

fn sleeper(language: Language) -> AppBuilder {
    let python = "
        await ctx.tools.work(label='before')
        await ctx.sleep(input['seconds'])
        return await ctx.tools.work(label='after')";
    let javascript = "
        await ctx.tools.work({ label: 'before' });
        await ctx.sleep(input.seconds);
        return ctx.tools.work({ label: 'after' });";
    flow(language, python, javascript)
}

/// Waits until the run has stored its time to wake and no server holds it.
async fn until_asleep(app: &TestApp) {
    let asleep = "SELECT count(*) FROM threads WHERE wake_at IS NOT NULL AND coalesce(holder, '') = ''";
    eventually("the workflow sleeps", async || app.folder.database().number(asleep) == 1).await;
}

async fn a_sleep_reads_busy_and_survives_a_crash(language: Language) {
    let mut app = sleeper(language).start().await;
    let began = std::time::Instant::now();
    alice(&app).stream_with("t", json!({ "seconds": 3 })).await;
    until_asleep(&app).await;
    assert_eq!(alice(&app).status("t").await, "busy");
    app.crash().await;
    app.until_started("after").await;
    assert!(began.elapsed().as_secs() >= 3);
    assert!(alice(&app).thread("t").settled().await.starts_with("idle"));
    assert_eq!(traces(&app), ["before", "after"]);
    assert_eq!(alice(&app).wait_with("t", json!({ "seconds": 0.1 })).await.ok(), "did after");
}

async fn a_sleep_can_be_cancelled(language: Language) {
    let app = sleeper(language).start().await;
    let stream = alice(&app).stream_with("t", json!({ "seconds": 3 * 86_400 })).await;
    until_asleep(&app).await;
    assert_eq!(alice(&app).wait_with("t", json!({})).await.code(), (409, "run_in_flight"));
    alice(&app).cancel("t").await.ok();
    assert_eq!(stream.finish().await.output(), &json!({ "cancelled": true }));
    assert_eq!(alice(&app).wait_with("t", json!({ "seconds": 0 })).await.ok(), "did after");
    assert_eq!(traces(&app), ["before", "before", "after"]);
}

async fn a_changed_call_fails_the_replay(language: Language) {
    let python = "
        try:
            await ctx.tools.work(label='old')
        except ContextError:
            pass
        return await ctx.tools.gated(label='b')";
    let javascript = "
        await ctx.tools.work({ label: 'old' }).catch(() => {});
        return ctx.tools.gated({ label: 'b' });";
    let mut app = flow(language, python, javascript).start().await;
    let interrupts = park(&app).await;
    app.folder.edit(&language.file("agents/flow/workflow"), "'old'", "'new'");
    app.crash().await;
    let output = resume(&app, &interrupts, "once").await;
    assert!(text_of(&output["error"]).starts_with("workflow_changed"), "{output}");
    assert_eq!(traces(&app), ["old"]);
    assert_eq!(resume(&app, &park(&app).await, "once").await, "did b");
}

async fn env_is_never_journalled(language: Language) {
    let python = "key = await ctx.env('KEY')\nawait ctx.tools.gated(label='a')\nreturn key[-3:]";
    let javascript = "const key = await ctx.env('KEY');\nawait ctx.tools.gated({ label: 'a' });\nreturn key.slice(-3);";
    let mut app = flow(language, python, javascript).file(".env", "KEY=confidential-old").start().await;
    let interrupts = park(&app).await;
    for (table, column) in [("threads", "head"), ("entries", "body"), ("items", "value")] {
        let stored = format!("SELECT count(*) FROM {table} WHERE {column} LIKE '%confidential%'");
        assert_eq!(app.folder.database().number(&stored), 0, "{table}");
    }
    app.folder.edit(".env", "old", "new");
    app.crash().await;
    assert_eq!(resume(&app, &interrupts, "once").await, "new");
}

async fn each_run_has_a_journal_of_its_own(language: Language) {
    let python = "await ctx.tools.work(label='a')\nreturn await ctx.tools.gated(label='b')";
    let javascript = "await ctx.tools.work({ label: 'a' });\nreturn ctx.tools.gated({ label: 'b' });";
    let app = flow(language, python, javascript).start().await;
    let abandoned = park(&app).await;
    let interrupts = park(&app).await;
    assert_ne!(abandoned[0]["interruptId"], interrupts[0]["interruptId"]);
    assert_eq!(resume(&app, &interrupts, "once").await, "did b");
    assert_eq!(traces(&app), ["a", "a", "b"]);
    let script = app.script([say("Still here")]);
    assert_eq!(app.user("alice").stream("t", &script).await.finish().await.text(), "Still here");
}

async fn the_time_limit_binds_each_call_and_not_the_whole_workflow(language: Language) {
    let python = "return [await ctx.tools.nap() for _ in range(5)]";
    let javascript = "const naps = [];\nwhile (naps.length < 5) naps.push(await ctx.tools.nap({}));\nreturn naps;";
    let app = app_in(language).with_users().workflow("flow", "tools: [nap]", python, javascript);
    let app = app.tool("nap", "await asyncio.sleep(0.5)\nreturn 1", "await delay(500);\nreturn 1;");
    let app = app.config("[limits]\ntool_call = '2s'").start().await;
    assert_eq!(alice(&app).wait_with("t", json!({})).await.ok(), json!([1, 1, 1, 1, 1]));
}

async fn a_message_to_a_workflows_thread_does_not_run_it_again(language: Language) {
    let python = "await ctx.tools.work(label='a')\nawait ctx.spawn('scout', input['task'])";
    let javascript = "await ctx.tools.work({ label: 'a' });\nawait ctx.spawn('scout', input.task);";
    let scout = "description: Looks around.\nbackground: true";
    let app = flow(language, python, javascript).agent("flow/subagents/scout", scout).start().await;
    let (report, thread) = (app.script([say("All |clear")]), alice(&app).thread("t"));
    alice(&app).wait_with("t", json!({ "task": *report })).await.ok();
    report.release();
    thread.until_message("All clear").await;
    let refused = thread.try_say("hi").await;
    assert_eq!(refused.code(), (409, "workflow_takes_no_messages"));
    assert!(refused.message().starts_with("/flow#workflow is a workflow"), "{}", refused.message());
    assert!(thread.settled().await.starts_with("idle"));
    assert_eq!(traces(&app), ["a"]);
}
