//! The requirements of the Thread Client API that only users' code can bring about.

use std::time::SystemTime;

use super::{background::scout, effects::*, probe::*, *};

scenarios![
    s3_2_6_and_s12_3_a_terminated_thread_refuses_only_new_work,
    s3_3_terminate_aborts_the_run_and_its_time_is_in_microseconds,
    s5_5_an_agent_reports_the_backing_of_each_side,
    s8_2_code_reads_the_status_that_clients_do,
    s10_1_3_4_5_6_deletion_takes_descendants_effects_and_values,
    s11_4_and_s16_2_7_silent_messages_go_only_to_those_who_ask,
    s16_1_7_an_event_frame_carries_one_emit,
    s16_2_3_an_update_is_published,
];

fn now() -> u128 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros()
}

async fn s3_2_6_and_s12_3_a_terminated_thread_refuses_only_new_work(language: Language) {
    let app = app_in(language).endpoint("end", "await ctx.terminate()", "await ctx.terminate();");
    let (mut app, thread) = started(app, "chat").await;
    thread.send(json!({ "role": "user", "attachments": [attachment("a.txt", "text/plain", "a")] })).await.ok();
    thread.settled().await;
    thread.get("/end").await.ok();

    let thread = after_crash(&mut app, &thread).await;
    assert_eq!([thread.try_say("hi").await.refusal(), thread.client.wait(&thread.id, "hi").await.status], [423; 2]);
    let messages = thread.messages("").await;
    assert_eq!(thread.get(&format!("/fs{}", text_of(&messages[0]["attachments"][0]["path"]))).await.bytes, b"a");
    assert_eq!(thread.patch(json!({ "tags": ["x"] })).await.ok()["tags"], json!(["x"]));
    assert_eq!(thread.stop().await.ok(), json!({ "status": "stopped" }));
    thread.delete_message(&messages[1]["id"]).await.ok();
    let mut socket = thread.watch("").await;
    thread.delete("").await.ok();
    assert_eq!(socket.closed().await, Some(1000));
}

async fn s3_3_terminate_aborts_the_run_and_its_time_is_in_microseconds(language: Language) {
    let app = probed(language, "await ctx.terminate()", "await ctx.terminate();").start().await;
    for entry in ENTRIES {
        let (Probe { thread, mut socket, .. }, before) = (entry.on(&app).await, now());
        match entry {
            Entry::Tool => drop(thread.say(&app.script([call("probe", json!({}))])).await),
            Entry::Handler => drop(thread.say("probe now").await),
            Entry::Workflow => {
                drop(thread.client.using_workflow("flow").wait_with(&thread.id, json!({ "label": "" })).await);
            }
            Entry::Endpoint => {
                let script = app.script([say("Half|")]);
                thread.say(&script).await;
                script.until_paused(1).await;
                thread.get("/probe?label=now").await.ok();
            }
        }
        assert_eq!(socket.settled().await, "idle aborted", "{entry:?}");
        let terminated = thread.get("").await.ok()["thread"]["terminated"].take();
        assert!((before..=now()).contains(&terminated.as_u64().unwrap().into()), "{terminated}");
        let listed = thread.client.list("/api/threads", "threads").await;
        assert_eq!(listed.iter().find(|listed| listed["id"] == thread.id).unwrap()["terminated"], terminated);
    }
}

async fn s5_5_an_agent_reports_the_backing_of_each_side(language: Language) {
    let app = app_in(language).handler("relay", "side_b: prompt", "pass", "").file("agents/relay/side_b.md", "Ask.");
    let app = app.agent("desk", "side_a: human\nside_b: handler");
    let app = app.code("agents/desk/handler", "def handler(message): pass", "export default () => {};");
    let (_app, thread) = started(app, "chat").await;
    let agents = thread.client.list("/api/agents", "agents").await;
    for (id, a, b) in [("chat", "prompt", "human"), ("relay", "handler", "prompt"), ("desk", "human", "handler")] {
        let backings = json!({ "side_a_backing": a, "side_b_backing": b });
        assert_has(agents.iter().find(|agent| agent["id"] == id).unwrap(), backings.clone());
        assert_has(&thread.client.create(id).await.get("").await.ok()["agent"], backings);
    }
}

async fn s8_2_code_reads_the_status_that_clients_do(language: Language) {
    let app = probed(language, "return await ctx.status()", "return ctx.status();").start().await;
    for (mut probe, seen) in from_each_entry(&app).await {
        probe.socket.ping().await;
        let statuses = each(&probe.socket.all("thread_status"), "/status");
        assert_eq!(seen, statuses[usize::from(probe.entry != Entry::Endpoint)], "{:?}", probe.entry);
    }
    let mut probe = Entry::Endpoint.on(&app).await;
    for step in [say("Done"), fail(400, "refused"), call("gated", json!({}))] {
        probe.thread.turn(&app.script([step])).await;
        assert_eq!(probe.run(&app).await, probe.thread.status().await);
    }
}

async fn s10_1_3_4_5_6_deletion_takes_descendants_effects_and_values(language: Language) {
    let background = format!("description: Looks around.\nbackground: true\n{TOOLS}");
    let app = scheduling(app_in(language)).agent("chat", TOOLS).agent("chat/subagents/scout", &background);
    let app = app.agent("chat/subagents/scout/subagents/scout", &background).endpoint(
        "fill",
        "await ctx.set_value('key', 'value')\nawait ctx.write_file('/a.txt', 'a', 'text/plain')",
        "await ctx.setValue('key', 'value');\nawait ctx.writeFile('/a.txt', 'a', 'text/plain');",
    );
    let (app, root) = started(app, "chat").await;
    let (running, queued) = (app.script([say("Half|")]), app.script([]));
    root.turn(&app.script([scout(&app.script([scout(&running)]))])).await;
    running.until_paused(1).await;
    let child = root.children().await.remove(0);
    let grandchild = child.children().await.remove(0);
    grandchild.say(&queued).await;
    let (tree, mut sockets) = ([root, child, grandchild], Vec::new());
    for thread in &tree {
        thread.get("/fill").await.ok();
        sockets.push(thread.watch("").await);
    }
    for thread in &tree {
        schedule(thread, "work", json!({ "label": "discarded" }), 3000).await;
    }

    let deleted = tree[0].delete("").await.ok();
    assert_has(&deleted, json!({ "threadId": tree[0].id, "deletedCount": 3 }));
    for (thread, socket) in tree.iter().zip(&mut sockets) {
        assert!(deleted["deletedThreadIds"].as_array().unwrap().contains(&json!(thread.id)));
        assert_eq!(socket.closed().await, Some(1000));
        assert_eq!([thread.try_say("hi").await.refusal(), thread.get("/fill").await.refusal()], [404; 2]);
    }
    running.until_paused(0).await;
    for table in ["threads", "entries", "files", "items"] {
        assert_eq!(app.folder.database().number(&format!("SELECT count(*) FROM {table}")), 0, "{table}");
    }
    schedule(&tree[0].client.create("chat").await, "work", json!({ "label": "later" }), 3000).await;
    app.until_started("later").await;
    assert_eq!((traces(&app), queued.requests().len()), (vec!["later".into()], 0));
}

async fn s11_4_and_s16_2_7_silent_messages_go_only_to_those_who_ask(language: Language) {
    let python = "
        await ctx.inject_message(role='user', content='injected', silent=True)
        await ctx.queue_message(role='user', content='queued', silent=True)";
    let javascript = "
        await ctx.injectMessage({ role: 'user', content: 'injected', silent: true });
        await ctx.queueMessage({ role: 'user', content: 'queued', silent: true });";
    let (app, thread) = started(app_in(language).endpoint("whisper", python, javascript), "chat").await;
    let (mut plain, mut whole) = (thread.watch("includeSilent=1").await, thread.watch("includeSilent=true").await);
    thread.get("/whisper").await.ok();
    for (socket, silent) in [(&mut plain, &[][..]), (&mut whole, &["injected", "queued"])] {
        socket.settled().await;
        let frames = socket.all("message_data").into_iter().filter(|frame| frame["data"]["silent"] == true);
        let mut published: Vec<_> = frames.map(|frame| text_of(&frame["data"]["content"])).collect();
        published.dedup();
        assert_eq!(published, silent);
    }
    for (query, contents) in [("", &["ok"][..]), ("1", &["ok"]), ("true", &["injected", "queued", "ok"])] {
        let page = thread.get(&format!("/messages?includeSilent={query}")).await.ok();
        assert_eq!(each(page["messages"].as_array().unwrap(), "/content"), json!(contents));
        assert_eq!(page["total"], contents.len());
    }
    let script = app.script([]);
    thread.turn(&script).await;
    assert_eq!(script.history()[1..3], ["user: injected", "user: queued"]);
}

async fn s16_1_7_an_event_frame_carries_one_emit(language: Language) {
    let python = "await ctx.emit('full', {'count': [1]})\nawait ctx.emit('bare')";
    let javascript = "await ctx.emit('full', { count: [1] });\nawait ctx.emit('bare');";
    let (app, before) = (probed(language, python, javascript).start().await, now() / 1000);
    for (mut probe, _) in from_each_entry(&app).await {
        probe.socket.ping().await;
        let mut events = probe.socket.all("event");
        events.retain(|event| event["eventType"] == "full" || event["eventType"] == "bare");
        assert_eq!(events.len(), 2, "{:?}", probe.entry);
        assert_has(&events[0], json!({ "eventType": "full", "data": { "count": [1] } }));
        assert_has(&events[1], json!({ "eventType": "bare", "data": null }));
        assert!((before..=now() / 1000).contains(&events[0]["timestamp"].as_u64().unwrap().into()));
    }
}

async fn s16_2_3_an_update_is_published(language: Language) {
    let app = app_in(language).endpoint(
        "redact/[id]",
        "return await ctx.update_message(request.params['id'], content='[removed]')",
        "return ctx.updateMessage(request.params.id, { content: '[removed]' });",
    );
    let (app, thread) = started(app, "chat").await;
    let id = thread.say("My password").await;
    thread.settled().await;
    let mut socket = thread.watch("").await;
    thread.get(&format!("/redact/{}", text_of(&id))).await.ok();
    let frame = socket.until("message_data").await;
    assert_eq!((&frame["message_id"], &frame["data"]), (&id, &thread.messages("").await[0]));
    let script = app.script([]);
    thread.turn(&script).await;
    assert_eq!(script.history()[1], "user: [removed]");
}
