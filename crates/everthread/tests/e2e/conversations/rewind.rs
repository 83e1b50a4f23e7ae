//! Regenerating and editing.

use super::*;

#[tokio::test]
async fn regenerating_answers_the_turn_anew_and_announces_what_is_gone() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    let script = app.script([call("work", json!({ "label": "a" })).then(say("Second try")), say("First try")]);
    thread.turn("Hello").await;
    let asked = thread.say(&script).await;
    thread.settled().await;
    thread.turn("Later").await;
    let (before, mut socket) = (each(&thread.messages("").await, "/id"), thread.watch("").await);

    let run = rested(&thread, regenerate(&thread, &before[5]).await).await;
    assert_has(&run, json!({ "status": "completed", "output": "Second try" }));
    assert_eq!(thread.transcript().await[2..], [format!("user: {}", &*script), "assistant: Second try".into()]);
    assert_eq!(script.history()[1..], ["user: Hello".into(), "assistant: ok".into(), format!("user: {}", &*script)]);
    assert_eq!((id_at(&thread, 2).await, thread.get("/messages").await.ok()["total"].take()), (asked, json!(4)));
    socket.settled().await;
    assert_eq!(each(&socket.all("message_deleted"), "/message_id"), json!(before.as_array().unwrap()[3..]));

    let alice = &thread.client;
    assert_eq!((alice.turns(&thread.id).await.len(), alice.transcript(&thread.id).await.len()), (2, 4));
    assert_eq!(each(&alice.runs("").await, "/output"), json!(["Second try", null, null, "ok"]));
    assert_eq!((app.starts("a"), thread.get("/_usage").await.ok()["total"]["total_tokens"].take()), (1, json!(75)));
}

#[tokio::test]
async fn an_edit_replaces_the_message_keeps_its_files_and_survives_a_crash() {
    let (mut app, thread) = started(app()).await;
    let with_file =
        |text| json!({ "role": "user", "content": text, "attachments": [attachment("a.txt", "text/plain", text)] });
    for text in ["Frist", "Second"] {
        thread.send(with_file(text)).await.ok();
        thread.settled().await;
    }
    let (before, script) = (thread.messages("").await, app.script([say("So |far").then(say("Again"))]));
    let run = thread.client.accepted(edit(&thread, &before[0]["id"], &script).await);
    script.until_paused(1).await;
    app.crash().await;

    let thread = thread.through(&app.user("acme/alice"));
    assert_eq!(run.through(&thread.client).rested().await["output"], "Again");
    let after = thread.messages("").await;
    assert_eq!(lines(&after), [format!("user: {}", &*script), "assistant: Again".into()]);
    assert!(after[0]["id"] != before[0]["id"] && after[0]["attachments"] == before[0]["attachments"]);
    let file = async |message: &Value| {
        thread.get(&format!("/fs{}", message["attachments"][0]["path"].as_str().unwrap())).await.status
    };
    assert_eq!([file(&before[0]).await, file(&before[2]).await], [200, 404]);
    assert_eq!(thread.client.list("/api/threads", "threads").await[0]["first_message_preview"], *script);
    assert_eq!(thread.turn("It goes on").await, "idle stop_on_response");
}

#[tokio::test]
async fn a_rewind_between_two_summaries_keeps_the_earlier_one_and_nothing_later() {
    let (app, thread) = started(app().agent("chat", "context_window: 2000")).await;
    let early = until_summary(&app, &thread).await;
    let between = until_summary(&app, &thread).await;
    let script = app.script([say("Anew")]);
    assert_eq!(rested(&thread, edit(&thread, &between[1], &script).await).await["output"], "Anew");
    let seen = script.history().join("\n");
    assert!(seen.contains("Notes 1") && seen.contains("After 1 summaries, turn 0."), "{seen}");
    assert!(!seen.contains("Notes 2") && !seen.contains("After 1 summaries, turn 1."), "{seen}");

    let script = app.script([say("From the top")]);
    rested(&thread, edit(&thread, &early[1], &script).await).await;
    assert_eq!(script.history().len(), 4, "{:?}", script.history());
    assert!(script.history()[1].starts_with("user: After 0 summaries, turn 0."));
}

#[tokio::test]
async fn what_cannot_be_redone_is_refused_with_its_cause_and_changes_nothing() {
    needs!("python3");
    let (app, thread) = started(with_approvals()).await;
    thread.send(json!({ "role": "assistant", "content": "Welcome" })).await.ok();
    thread.turn("Hello").await;
    let (greeting, asked, reply) = (id_at(&thread, 0).await, id_at(&thread, 1).await, id_at(&thread, 2).await);
    for (reply, status, cause) in [
        (edit(&thread, &reply, "x").await, 400, "Only a user's message"),
        (edit(&thread, &asked, " ").await, 400, "`content`"),
        (thread.post(&message_path(&asked, "edit"), json!({ "contnet": "x" })).await, 400, "Did you mean `content`?"),
        (regenerate(&thread, &greeting).await, 400, "No user's message"),
        (regenerate(&thread, &json!("none")).await, 404, "Message not found"),
    ] {
        assert!(reply.refusal() == status && reply.message().contains(cause), "{cause}: {}", reply.json);
    }
    assert_eq!(thread.messages("").await.len(), 3);

    let script = app.script([call("work", json!({ "label": "a" })).pausing()]);
    thread.say(&script).await;
    for code in ["run_in_flight", "resume_required"] {
        let fork = thread.post("/_fork", json!({})).await;
        for reply in [regenerate(&thread, &reply).await, edit(&thread, &asked, "x").await, fork] {
            assert_eq!(reply.code(), (409, code));
        }
        script.release();
        thread.settled().await;
    }
    assert_eq!(thread.messages("").await.len(), 5);
}

#[tokio::test]
async fn a_redo_passes_the_budget_and_the_middleware_like_a_new_turn() {
    needs!("python3");
    let refuses = "if (request.body or {}).get('content') == 'rude': return {'status': 422, 'body': 'Be kind'}";
    let budget = "[[budgets]]\nper = 'user'\nperiod = 'day'\ntokens = 10";
    let (_app, thread) = started(app().policy("middleware", refuses, "").config(budget)).await;
    thread.turn("Hello").await;
    let asked = id_at(&thread, 0).await;
    assert_eq!(edit(&thread, &asked, "rude").await.code(), (422, "refused"));
    assert_eq!(regenerate(&thread, &asked).await.code(), (429, "budget_exceeded"));
    assert_eq!(thread.transcript().await, ["user: Hello", "assistant: ok"]);
}

#[tokio::test]
async fn a_handler_hears_the_message_again_and_no_call_gets_a_rewound_calls_id() {
    needs!("python3");
    let handler = "await ctx.queue_message('assistant', 'heard ' + text)";
    let (app, thread) = started(app().with_work().handler("echo", "", handler, "")).await;
    let echo = thread.client.create("echo").await;
    echo.turn("this").await;
    rested(&echo, regenerate(&echo, &id_at(&echo, 1).await).await).await;
    assert_eq!(echo.transcript().await, ["user: this", "assistant: heard this"]);

    thread.turn(&app.script([raw_calls([("same", "work", r#"{"label":"a"}"#)]), say("Done")])).await;
    for _ in 0..2 {
        rested(&thread, regenerate(&thread, &id_at(&thread, 0).await).await).await;
        assert_ne!(thread.messages("").await[2]["tool_call_id"], "same");
    }
    assert_eq!(app.starts("a"), 3);
}

#[tokio::test]
async fn a_transcript_that_still_has_rewound_messages_does_not_bring_them_back() {
    let app = app().with_users().start().await;
    let (alice, thread) = (app.user("alice"), app.user("alice").thread("t"));
    let mut transcript = Vec::new();
    for text in ["One", "Two"] {
        transcript.push(from_user(text, text));
        let reply = ag_ui(&alice, json!(transcript), json!({})).await.all("TEXT_MESSAGE_START")[0]["messageId"].take();
        transcript.push(json!({ "id": reply, "role": "assistant", "content": "ok" }));
    }
    rested(&thread, edit(&thread, &json!("One"), "First").await).await;
    ag_ui(&alice, json!(transcript[..3]), json!({})).await;
    transcript.push(from_user("Three", "Three"));
    ag_ui(&alice, json!(transcript), json!({})).await;
    assert_eq!(thread.transcript().await, ["user: First", "assistant: ok", "user: Three", "assistant: ok"]);
}

#[tokio::test]
async fn a_rewound_thread_goes_through_a_backup() {
    let (mut app, thread) = started(app().on_sqlite()).await;
    thread.turn("Typo").await;
    rested(&thread, edit(&thread, &id_at(&thread, 0).await, "Mended").await).await;
    app.process.signal(Signal::TERM);
    app.process.exited().await;
    app.folder.write("backup.jsonl", app.folder.printed_by("export").await + "\n");
    assert!(!app.folder.read("backup.jsonl").contains("Typo"));
    app.folder.switch_to_sqlite();
    app.folder.succeeds("import backup.jsonl").await;
    app.restart().await;
    let thread = thread.through(&app.user("acme/alice"));
    thread.turn("More").await;
    assert_eq!(thread.transcript().await, ["user: Mended", "assistant: ok", "user: More", "assistant: ok"]);
}

#[tokio::test]
async fn an_edit_that_is_repeated_with_its_key_is_made_once() {
    let (_app, thread) = started(app()).await;
    thread.turn("Typo").await;
    let (id, keyed) = (id_at(&thread, 0).await, thread.through(&thread.client.with_header("idempotency-key", "k")));
    let first = rested(&thread, edit(&keyed, &id, "Mended").await).await;
    assert_eq!(edit(&keyed, &id, "Mended").await.ok()["id"], first["id"]);
    assert_eq!(edit(&keyed, &id, "Other").await.code(), (422, "idempotency_key_reused"));
    assert_eq!(thread.transcript().await, ["user: Mended", "assistant: ok"]);
}
