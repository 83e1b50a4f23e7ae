//! What a request may hold, and how a wrong one is refused.

use super::*;

#[tokio::test]
async fn text_data_files_and_route_parameters_reach_the_model() {
    let app = app().file("agents/shop/[city]/agent.md", "You are in {{ params.city }}.").start().await;
    let (shop, script) = (peer(&app, "shop%2F%5Bcity%5D/"), app.script([say("Seen.")]));
    let image = json!({ "url": "https://files.invalid/cat.png", "mediaType": "image/png" });
    let notes = json!({ "raw": "VGVhIGlzIG91dA==", "filename": "notes.txt" });
    let parts = json!([{ "text": &*script }, { "data": { "sku": 7 } }, image, notes]);
    let mut params = saying("", json!({ "parts": parts, "contextId": "", "metadata": { "from": "a" }, "novel": 1 }));
    params["metadata"] = json!({ "city": "Oslo" });
    let task = shop.send(params).await;

    assert_is(&task, "COMPLETED", "Seen.");
    let sent = script.requests()[0]["messages"].to_string();
    for wanted in ["You are in Oslo.", r#"\n{\"sku\":7}"#, "https://files.invalid/cat.png", "Tea is out"] {
        assert!(sent.contains(wanted), "{wanted} is not in {sent}");
    }
    assert_eq!((&task["history"][0]["parts"][1], &task["history"][0]["metadata"]), (&image, &json!({ "from": "a" })));
    assert_eq!(task["history"][0]["parts"][2]["raw"], notes["raw"]);
    let card = app.get("/a2a/shop%2F%5Bcity%5D/.well-known/agent-card.json").await.ok();
    assert_eq!(card["supportedInterfaces"][0]["url"], format!("{}/a2a/shop%2F%5Bcity%5D", app.url));
}

#[tokio::test]
async fn a_wrong_request_gets_its_code_and_starts_nothing() {
    let app = app().config("[limits]\nmessage_body = '2MiB'").start().await;
    let chat = peer(&app, "chat");
    let with = |key: &str, value: Value| {
        let mut request = sending("Hi", json!({}));
        request["params"][key] = value;
        request
    };
    let part = |part: Value| sending("", json!({ "parts": [part] }));
    for (request, code, hint) in [
        (json!([rpc("GetTask", json!({}))]), -32600, "one JSON-RPC request"),
        (json!({ "jsonrpc": "1.0", "id": 7, "method": "GetTask" }), -32600, "`jsonrpc`"),
        (json!({ "jsonrpc": "2.0", "method": "GetTask" }), -32600, "`id`"),
        (rpc("Dance", json!({})), -32601, "no such method"),
        (rpc("SendMessage", json!({})), -32602, "`message`"),
        (rpc("GetTask", json!({ "id": "a", "historyLength": -1 })), -32602, "`historyLength`"),
        (sending("Hi", json!({ "role": "ROLE_AGENT" })), -32602, "`message.role`"),
        (sending("Hi", json!({ "messageId": "" })), -32602, "`message.messageId`"),
        (sending("Hi", json!({ "parts": [] })), -32602, "`message.parts`"),
        (sending("Hi", json!({ "taskId": "none" })), -32001, "no such task"),
        (part(json!({ "text": "a", "url": "https://files.invalid" })), -32602, "`message.parts[0]`"),
        (part(json!({ "raw": "not base64!", "mediaType": "text/plain" })), -32602, "base64"),
        (part(json!({ "raw": "aGk=", "mediaType": "application/x-odd" })), -32005, "application/x-odd"),
        (with("tenant", json!("acme")), -32602, "`tenant`"),
        (with("configuration", json!({ "acceptedOutputModes": ["image/png"] })), -32005, "`acceptedOutputModes`"),
        (with("configuration", json!({ "taskPushNotificationConfig": { "id": "a" } })), -32003, "push"),
        (rpc("ListTaskPushNotificationConfigs", json!({})), -32003, "push"),
        (rpc("GetExtendedAgentCard", json!({})), -32004, "no sign-in"),
    ] {
        let reply = chat.client.post(&chat.path, request.clone()).await;
        assert_eq!((refusal(&reply), &reply.json["id"]), ((200, code), &request["id"]), "{request}");
        assert!(reply.message().contains(hint), "{hint} is not in {}", reply.message());
    }
    assert_eq!(refusal(&app.post_raw(&chat.path, "{").await), (200, -32700));
    assert_eq!(refusal(&app.with_header("content-type", "text/plain").post_raw(&chat.path, "{").await), (200, -32005));
    assert_eq!(refusal(&app.post(&chat.path, sending(&"a".repeat(3 << 20), json!({}))).await), (413, -32600));
    assert_eq!(refusal(&app.post("/a2a/nobody", sending("Hi", json!({}))).await), (404, -32600));

    assert_eq!(refusal(&app.post(&chat.path, rpc("message/send", json!({}))).await), (200, -32009));
    let newer = app.with_header("a2a-version", "2.0");
    assert_eq!(refusal(&newer.post(&chat.path, sending("Hi", json!({}))).await), (200, -32009));
    let old = Peer { client: Client::clone(&app), path: chat.path.clone() };
    assert_eq!(old.open("message/stream", json!({})).await.until("data").await["error"]["code"], -32009);
    assert_eq!(old.result("ListTasks", json!({})).await["tasks"], json!([]));
}
