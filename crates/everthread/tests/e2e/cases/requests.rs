//! `GET T/messages/{id}/request`

use everthread_testkit::{ApiThread, Folder, Reply, Value, app, call, json, needs, say};

async fn request_for(thread: &ApiThread, message: &Value) -> Reply {
    thread.get(&format!("/messages/{}/request", message["id"].as_str().unwrap())).await
}

#[tokio::test]
async fn an_administrator_gets_what_the_provider_got_for_each_reply() {
    needs!("python3");
    let settings = "api_key = 'sk-a-key-of-the-app'\n[server]\nkeep_requests = true";
    let mut app = app().config(settings).with_tenants().with_work().start().await;
    let (thread, script) =
        (app.user("acme/alice").create("chat").await, app.script([call("work", json!({ "label": "a" })), say("Done")]));
    thread.turn(&script).await;
    let (messages, admin) = (thread.messages("").await, thread.through(&app.user("acme/root")));
    for (message, sent) in [&messages[1], &messages[3]].into_iter().zip(script.requests()) {
        assert_eq!(request_for(&admin, message).await.ok(), json!({ "request": sent }));
    }
    assert_eq!(request_for(&admin, &messages[0]).await.code(), (404, "request_not_kept"));
    assert_eq!(request_for(&admin, &json!({ "id": "none" })).await.code(), (404, "message_not_found"));
    for (user, status) in [("root", 200), ("acme/alice", 403), ("acme/bob", 403), ("zeta/root", 403)] {
        assert_eq!(request_for(&thread.through(&app.user(user)), &messages[3]).await.status, status, "{user}");
    }

    thread.turn("My key is sk-a-key-of-the-app").await;
    let reply = thread.messages("").await.pop().unwrap();
    assert_eq!(request_for(&admin, &reply).await.ok()["request"]["messages"][5]["content"], "My key is [hidden]");
    thread.delete_message(&messages[0]["id"]).await.ok();
    assert_eq!(request_for(&admin, &reply).await.status, 404);

    thread.turn("Again").await;
    let reply = thread.messages("").await.pop().unwrap();
    request_for(&admin, &reply).await.ok();
    app.crash().await;
    assert_eq!(request_for(&thread.through(&app.user("root")), &reply).await.code(), (404, "request_not_kept"));
}

#[tokio::test]
async fn dev_keeps_requests_even_of_the_scripted_model_and_start_does_not() {
    let folder = Folder::default();
    folder.write("agents/chat/agent.md", "Be brief.");
    let mut replies = Vec::new();
    for command in ["dev", "start"] {
        let (mut server, client) = folder.serve(command).await;
        let thread = client.bearer(folder.read(".everthread/local-token").trim()).create("chat").await;
        thread.turn("Hello").await;
        replies.push(request_for(&thread, &thread.messages("").await[1]).await);
        server.signal(everthread_testkit::Signal::TERM);
        server.exited().await;
    }
    assert!(replies[1].status == 404 && replies[1].message().contains("keep_requests"));
    assert_eq!(replies.remove(0).ok()["request"]["messages"][0]["content"], "Be brief.");
}
