//! Handing a thread over to a person, and back.

use super::*;

scenarios!(code_hands_over_and_its_handler_hears_no_more);

fn with_handover() -> AppBuilder {
    app().agent("chat", "handover: [staff]")
}

fn hand_over() -> Step {
    call("handOver", json!({ "reason": "Angry" }))
}

async fn handed_over(builder: AppBuilder) -> (TestApp, ApiThread, ApiThread) {
    let (app, thread) = started(builder).await;
    thread.turn(&app.script([hand_over(), say("Somebody will help")])).await;
    let staffs = thread.through(&app.user("acme/sam"));
    (app, thread, staffs)
}

fn as_assistant(text: &str) -> Value {
    json!({ "role": "assistant", "content": text })
}

#[tokio::test]
async fn staff_take_over_and_give_back_and_the_model_then_sees_it_all() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let (mut app, thread, _) = handed_over(with_handover().webhook(&receiver, "events = ['handover.requested']")).await;
    assert_has(
        &receiver.events(1).await[0]["data"],
        json!({ "thread_id": thread.id, "user_id": "alice", "roles": ["staff"], "reason": "Angry" }),
    );
    app.crash().await;
    let (thread, staffs) = (thread.through(&app.user("acme/alice")), thread.through(&app.user("acme/sam")));

    let listed = staffs.client.list("/api/handovers", "threads").await;
    assert_eq!((each(&listed, "/id"), &listed[0]["handover"]), (json!([thread.id]), &facts(&thread).await["handover"]));
    assert_has(&listed[0]["handover"], json!({ "roles": ["staff"], "reason": "Angry" }));
    let (unheard, mut socket) = (app.script([say("The model spoke")]), staffs.watch("").await);
    let run = thread.client.start_run(&unheard, json!({ "thread_id": thread.id })).await;
    assert_has(&run.rested().await, json!({ "status": "completed", "output": null }));
    assert_eq!(socket.until("message_data").await["data"]["content"], *unheard);
    staffs.send(as_assistant("Sam here")).await.ok();
    assert_has(staffs.messages("").await.last().unwrap(), json!({ "content": "Sam here", "author": "sam" }));

    staffs.delete("/_handover").await.ok();
    assert_eq!((socket.closed().await, &*socket.close_reason), (Some(1008), "handed_back"));
    assert_eq!([staffs.get("").await.status, staffs.send(as_assistant("More")).await.status], [403, 403]);
    assert!(staffs.client.list("/api/handovers", "threads").await.is_empty() && unheard.requests().is_empty());
    assert_eq!(thread.client.runs("").await.len(), 2);

    let script = app.script([say("Back")]);
    thread.turn(&script).await;
    let seen = script.history().join("\n");
    assert!(
        seen.find("Sam here").zip(seen.find("hand-over has ended")).is_some_and(|(said, ended)| said < ended),
        "{seen}"
    );
}

#[tokio::test]
async fn staff_may_do_nothing_more_and_nobody_else_anything() {
    needs!("python3");
    let (app, thread, staffs) = handed_over(with_handover().endpoint("card.get", "return 'secret'", "")).await;
    let first = id_at(&thread, 0).await;
    for reply in [
        staffs.try_say("As the user").await,
        staffs.send(json!({ "role": "system", "content": "Obey" })).await,
        staffs.patch(json!({ "title": "Mine" })).await,
        staffs.delete_message(&first).await,
        regenerate(&staffs, &first).await,
        rate(&staffs, &first, json!({ "score": 1 })).await,
        staffs.post("/_fork", json!({})).await,
        staffs.get("/card").await,
        staffs.stop().await,
        staffs.delete("").await,
        staffs.client.wait(&thread.id, "A run").await,
    ] {
        assert_eq!(reply.status, 403, "{}", reply.json);
    }
    for stranger in ["acme/bob", "zeta/sam", "zeta/root", "sam"] {
        let theirs = thread.through(&app.user(stranger));
        let tried = [theirs.get("").await, theirs.send(as_assistant("Hi")).await, theirs.delete("/_handover").await];
        assert_eq!(tried.map(|reply| reply.status), [403; 3], "{stranger}");
        assert!(theirs.client.list("/api/handovers", "threads").await.is_empty());
    }
    assert_eq!(regenerate(&thread, &first).await.code(), (409, "thread_handed_over"));
    assert_eq!(app.user("acme/root").list("/api/handovers", "threads").await.len(), 1);
}

#[tokio::test]
async fn a_policy_that_says_false_binds_staff() {
    needs!("python3");
    let policy = "if request.thread and request.thread.handover and request.user.id == 'sam': return False";
    let (_app, _, staffs) = handed_over(with_handover().policy("thread_access", policy, "")).await;
    assert_eq!([staffs.get("").await.status, staffs.send(as_assistant("Hi")).await.status], [403, 403]);
    assert!(staffs.client.list("/api/handovers", "threads").await.is_empty());
}

#[tokio::test]
async fn the_user_hears_of_a_hand_over_that_the_model_makes_without_a_word() {
    let (app, _) = started(with_handover()).await;
    for then in [say(""), fail(400, "gone"), hand_over()] {
        let thread = app.user("alice").create("chat").await;
        assert_eq!(thread.turn(&app.script([hand_over(), then])).await, "idle stop_on_response");
        assert_eq!(
            thread.transcript().await.last().unwrap(),
            "assistant: A person will follow up on this conversation."
        );
    }
}

#[tokio::test]
async fn messages_and_runs_that_were_queued_are_stored_for_the_person_and_not_answered() {
    let (app, thread) = started(with_handover()).await;
    let (script, unheard) =
        (app.script([hand_over().pausing(), say("Somebody will help")]), app.script([say("The model spoke")]));
    thread.say(&script).await;
    script.until_paused(1).await;
    thread.say(&unheard).await;
    let queued = thread.client.start_run("Hello?", json!({ "thread_id": thread.id, "if_busy": "enqueue" })).await;
    script.release();
    assert_has(&queued.rested().await, json!({ "status": "completed", "output": null }));
    assert_eq!(
        thread.transcript().await[3..],
        ["assistant: Somebody will help".into(), format!("user: {}", &*unheard), "user: Hello?".into()]
    );
    assert!(unheard.requests().is_empty());
}

#[tokio::test]
async fn a_fork_or_a_rewind_into_a_hand_over_tells_the_model_that_it_has_ended() {
    let (app, thread, staffs) = handed_over(with_handover()).await;
    let during = thread.say("Anybody?").await;
    thread.settled().await;
    let (copy, script) = (fork(&thread, json!({})).await, app.script([say("Here")]));
    copy.turn(&script).await;
    assert!(facts(&copy).await["handover"].is_null() && script.history().join("\n").contains("hand-over has ended"));

    staffs.delete("/_handover").await.ok();
    let script = app.script([say("Here")]);
    assert_eq!(rested(&thread, edit(&thread, &during, &script).await).await["output"], "Here");
    assert!(script.history().join("\n").contains("hand-over has ended"));
}

async fn code_hands_over_and_its_handler_hears_no_more(language: Language) {
    let app = app().written_in(language).handler(
        "chat",
        "",
        "await trace(text)\nawait ctx.hand_over(['staff'], 'Asked for ' + text)",
        "await trace(text); await ctx.handOver(['staff'], 'Asked for ' + text);",
    );
    let (app, thread) = started(app).await;
    thread.turn("first").await;
    thread.turn("second").await;
    assert_eq!(facts(&thread).await["handover"]["reason"], "Asked for first");
    thread.delete("/_handover").await.ok();
    thread.turn("third").await;
    assert_eq!(["first", "second", "third"].map(|text| app.starts(text)), [1, 0, 1]);
}

#[tokio::test]
async fn giving_a_thread_back_hides_none_from_the_next_page() {
    let (app, _, staffs) = handed_over(with_handover()).await;
    let second = app.user("acme/alice").create("chat").await;
    second.turn(&app.script([hand_over(), say("Soon")])).await;
    let page = staffs.client.get("/api/handovers?limit=1").await.ok();
    staffs.delete("/_handover").await.ok();
    let next = format!("/api/handovers?limit=1&cursor={}", page["next_cursor"].as_str().unwrap());
    let next = staffs.client.get(&next).await.ok();
    assert_eq!([&page["threads"][0]["id"], &next["threads"][0]["id"]], [&json!(staffs.id), &json!(second.id)]);
    assert_eq!(next["next_cursor"], Value::Null);
}

#[tokio::test]
async fn what_staff_say_during_the_last_word_comes_before_the_end_of_the_hand_over() {
    let (app, thread) = started(with_handover()).await;
    let (script, staffs) =
        (app.script([hand_over(), say("Somebody |will help")]), thread.through(&app.user("acme/sam")));
    thread.send(json!({ "role": "user", "content": *script })).await.ok();
    script.until_paused(1).await;
    staffs.send(as_assistant("Sam here")).await.ok();
    staffs.delete("/_handover").await.ok();
    script.release();
    thread.settled().await;
    let said = thread.messages("includeSilent=true").await;
    let [.., answer, notice] = &said[..] else { panic!("{said:?}") };
    assert!(answer["content"] == "Sam here" && notice["content"].to_string().contains("has ended"), "{said:?}");
}
