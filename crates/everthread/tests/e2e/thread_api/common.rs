//! §2 and §3: what holds on every route.

use super::*;

#[tokio::test]
async fn s2_1_and_s3_1_1_2_every_route_needs_a_bearer() {
    let (app, thread) = started(app()).await;
    for stranger in [app.clone(), app.bearer("wrong"), app.with_header("authorization", "Basic YTpi")] {
        assert_eq!(refusals(&stranger.thread(&thread.id)).await, [401; 12]);
        for path in ["/api/agents", "/api/threads", "/api/interrupts"] {
            assert_eq!(stranger.get(path).await.refusal(), 401, "{path}");
        }
        for path in ["/api/threads", "/api/auth/websocket-ticket"] {
            assert_eq!(stranger.post(path, json!({})).await.refusal(), 401, "{path}");
        }
    }
    assert_eq!(thread.client.upgrade_status(&thread.path("/stream")).await, 101);
}

#[tokio::test]
async fn s3_1_1_4_without_sign_in_the_local_token_is_needed_and_never_taken_from_a_url() {
    let app = app().start().await;
    let token = app.folder.read(".everthread/local-token").trim().to_owned();
    assert_eq!(app.get("/api/agents").await.refusal(), 401);
    let thread = app.bearer(&token).create("chat").await;
    assert_eq!(thread.get("").await.ok()["thread"]["user_id"], "local");
    for name in ["token", "access_token", "ticket"] {
        assert_eq!(app.get(&format!("/api/agents?{name}={token}")).await.refusal(), 401);
        assert_eq!(app.upgrade_status(&thread.path(&format!("/stream?{name}={token}"))).await, 401);
    }
}

#[tokio::test]
async fn s3_1_6_and_s3_2_3_4_another_user_s_thread_is_403_and_a_missing_one_404() {
    let (app, thread) = started(app()).await;
    thread.turn("hi").await;
    let before = (thread.get("").await.ok(), thread.messages("").await);
    assert_eq!(refusals(&app.user("bob").thread(&thread.id)).await, [403; 12]);
    assert_eq!(refusals(&thread.client.thread("nope")).await, [404; 12]);
    assert_eq!((thread.get("").await.ok(), thread.messages("").await), before);
}

#[tokio::test]
async fn s3_2_1_2_3_4_a_malformed_body_is_400_with_the_error_body() {
    let (_app, thread) = started(app()).await;
    let (alice, deep) = (&thread.client, format!("{}{}", "[".repeat(5000), "]".repeat(5000)));
    let misspelled = r#"{"Agent_Id":"chat","Role":"user","content":"hi","Pathname":"/api/a","Resume":[]}"#;
    let paths = ["/api/threads", "/api/auth/websocket-ticket", &thread.path("/messages"), &thread.path("/interrupts")];
    for path in paths {
        for body in ["", "{", "null", "[]", r#"["chat"]"#, "a=b", &deep, misspelled] {
            assert_eq!(alice.post_raw(path, body.to_owned()).await.refusal(), 400, "{path} {body:.80}");
        }
        assert_eq!(alice.post_raw(path, vec![b'"', 0xff, b'"']).await.refusal(), 400, "{path}");
    }
    assert_eq!(alice.get("/api/agents").await.header("content-type"), "application/json");
    assert_eq!(thread.get("/nothing").await.header("content-type"), "application/json");
}

#[tokio::test]
async fn s3_2_3_4_a_malformed_query_or_path_has_the_error_body() {
    let (_app, thread) = started(app()).await;
    let alice = &thread.client;
    for query in ["limit=many", "limit=-1", "offset=-1", "offset=1.5"] {
        assert_eq!(alice.get(&format!("/api/threads?{query}")).await.refusal(), 400, "{query}");
        assert_eq!(thread.get(&format!("/messages?{query}")).await.refusal(), 400, "{query}");
    }
    for query in ["order=sideways", "depth=deep"] {
        assert_eq!(thread.get(&format!("/messages?{query}")).await.refusal(), 400, "{query}");
    }
    assert_eq!(alice.upgrade_status(&thread.path("/stream?depth=deep")).await, 400);
    for path in ["/api/threads/%ff", "/api/threads/%00", &thread.path("/fs/%ff"), &thread.path("/fs/a%00b")] {
        assert!(matches!(alice.get(path).await.refusal(), 400 | 404), "{path}");
    }
    let far = format!("offset={}", i64::MAX);
    assert!(alice.list(&format!("/api/threads?{far}"), "threads").await.is_empty());
    assert!(thread.messages(&far).await.is_empty());
}

#[tokio::test]
async fn s3_2_3_an_unknown_path_or_method_has_the_error_body() {
    let (_app, thread) = started(app()).await;
    for path in ["/api", "/api/", "/api/nothing", "/api/threads/", &thread.path("/nothing/here")] {
        assert_eq!(thread.client.get(path).await.refusal(), 404, "{path}");
    }
    assert_eq!(thread.client.upgrade_status("/api/nothing").await, 404);
    assert_eq!(thread.client.delete("/api/agents").await.refusal(), 404);
    assert_eq!(thread.get("/stop").await.refusal(), 404);
}

#[tokio::test]
async fn s3_3_threads_count_in_seconds_and_messages_and_statuses_in_microseconds() {
    let from = now();
    let (_app, thread) = started(app()).await;
    thread.turn("hi").await;
    let to = now();
    let entry = thread.client.list("/api/threads", "threads").await.remove(0);
    for time in [&entry["created_at"], &entry["last_activity_at"], &entry["last_message_at"]] {
        assert!((from.as_secs()..=to.as_secs()).contains(&time.as_u64().unwrap()), "{entry}");
    }
    for time in [&thread.messages("").await[0]["created_at"], &thread.status().await["since"]] {
        assert!((from..to).contains(&Duration::from_micros(time.as_u64().unwrap())), "{time}");
    }
}

#[tokio::test]
async fn env_values_are_in_no_response_frame_or_log() {
    const SECRET: &str = "swordfish-4471";
    let (mut app, first) = started(app()).await;
    let alice = first.client;
    let created = alice.post("/api/threads", json!({ "agent_id": "chat", "env": { "KEY": SECRET } })).await;
    let thread = alice.thread(created.json["threadId"].as_str().unwrap());
    let mut socket = thread.watch("").await;
    let failing = app.script([fail(400, "no")]);
    for text in ["hi", &failing] {
        thread.say(text).await;
        socket.settled().await;
    }

    let mut replies = vec![created, thread.patch(json!({ "tags": [] })).await, alice.get("/api/threads").await];
    for rest in ["", "/messages", "/interrupts"] {
        replies.push(thread.get(rest).await);
    }
    for rest in ["", "/state", "/turns", "/runs/stream"] {
        replies.push(alice.get(&format!("/threads/{}{rest}", thread.id)).await);
    }
    assert!(replies.iter().all(|reply| reply.status == 200));
    for env in [json!(SECRET), json!([SECRET]), json!({ "KEY": [SECRET] }), json!({ "KEY": SECRET, "N": 1 })] {
        replies.push(alice.post("/api/threads", json!({ "agent_id": "chat", "env": env })).await);
    }
    app.process.signal(Signal::TERM);
    app.process.exited().await;
    let bodies = replies.into_iter().map(|reply| String::from_utf8(reply.bytes).unwrap());
    for text in bodies.chain([json!(socket.frames).to_string(), app.process.output()]) {
        assert!(!text.contains(SECRET), "{text}");
    }
}
