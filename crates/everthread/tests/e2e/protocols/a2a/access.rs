//! Cards, and who may do what.

use super::*;

async fn card(client: &Client, agent: &str) -> Reply {
    client.get(&format!("/a2a/{agent}/.well-known/agent-card.json")).await
}

fn address(card: Reply) -> Value {
    card.ok()["supportedInterfaces"][0]["url"].take()
}

#[tokio::test]
async fn a_card_tells_a_stranger_only_how_to_sign_in() {
    let app = app().with_users().agent("desk", "title: Desk\ndescription: Refunds.\nroles: [staff]").start().await;
    let public = card(&app, "desk").await.ok();
    assert_eq!(public["securitySchemes"]["bearer"]["httpAuthSecurityScheme"]["scheme"], "Bearer");
    assert_eq!(card(&app, "nobody").await.ok().to_string(), public.to_string().replace("desk", "nobody"));
    assert_eq!(card(&app.bearer("wrong"), "desk").await.status, 401);
    assert_eq!(card(&app.user("alice"), "desk").await.status, 403);
    assert_eq!(card(&app.user("sam"), "nobody").await.status, 404);
    assert_eq!(card(&app, "desk/more").await.status, 401);

    let whole = card(&app.user("sam"), "desk").await;
    assert_has(&whole.json, json!({ "name": "Desk", "description": "Refunds." }));
    assert_eq!(whole.header("cache-control"), "private, max-age=60");
    assert_eq!(card(&app.user("sam").with_header("if-none-match", whole.header("etag")), "desk").await.status, 304);
    assert_eq!(peer(&app.user("sam"), "desk").result("GetExtendedAgentCard", json!({})).await, whole.json);
    assert_eq!(refusal(&peer(&app.user("alice"), "desk").call("GetExtendedAgentCard", json!({})).await), (403, -32600));

    let proxied =
        app.with_header("x-forwarded-host", "agents.invalid, inner").with_header("x-forwarded-proto", "https");
    let proxied = proxied.with_header("x-forwarded-prefix", "/ai");
    assert_eq!(address(card(&proxied, "desk").await), "https://agents.invalid/ai/a2a/desk");
}

#[tokio::test]
async fn the_public_url_is_the_card_s_address() {
    let app = app().config("[server]\npublic_url = 'https://agents.invalid/ai/'").start().await;
    let read = card(&app.with_header("x-forwarded-host", "other.invalid"), "chat").await;
    assert_eq!(read.json.get("securitySchemes"), None);
    assert_eq!(address(read), "https://agents.invalid/ai/a2a/chat");
}

#[tokio::test]
async fn a_task_does_not_exist_for_another_user_or_tenant() {
    let app = app().with_tenants().agent("chat", TOOLS).start().await;
    let (owner, first) = (peer(&app.user("acme/alice"), "chat"), saying(&app.script([calls([write("a")])]), json!({})));
    let task = owner.send(first.clone()).await;
    let named = json!({ "id": task["id"] });

    let anonymous = peer(&app, "chat").call("GetTask", named.clone()).await;
    assert_eq!((refusal(&anonymous), anonymous.header("www-authenticate")), ((401, -32600), "Bearer"));
    for name in ["acme/bob", "zeta/root", "zeta/alice"] {
        let stranger = peer(&app.user(name), "chat");
        for method in ["GetTask", "SubscribeToTask", "CancelTask"] {
            assert_eq!(refusal(&stranger.call(method, named.clone()).await), (200, -32001), "{method} as {name}");
        }
        assert_eq!(refusal(&stranger.try_reply(&task, "approve").await), (200, -32001));
        let in_context = json!({ "contextId": task["contextId"] });
        assert_eq!(refusal(&stranger.call("SendMessage", saying("Hi", in_context.clone())).await), (403, -32600));
        for filter in [json!({}), in_context] {
            assert_has(&stranger.result("ListTasks", filter).await, json!({ "tasks": [], "totalSize": 0 }));
        }
        assert_ne!(stranger.send(first.clone()).await["contextId"], task["contextId"]);
    }
    assert_eq!(owner.get(&task).await, task);
}

#[tokio::test]
async fn the_middleware_a_budget_and_a_revocation_hold() {
    needs!("python3");
    let middleware =
        "if 'rude' in str(request.body):\n    return {'status': 402, 'body': 'Pay first'}\nreturn {'context': {}}";
    let config = "[server]\nheartbeat = '100ms'\n[[budgets]]\nper = 'user'\nperiod = 'month'\ntokens = 10";
    let app = app().with_users().config(config).policy("middleware", middleware, "").start().await;
    let bob = peer(&app.user("bob"), "chat");
    let refused = bob.call("SendMessage", saying("rude", json!({}))).await;
    assert_eq!((refusal(&refused), refused.message()), ((402, -32600), "Pay first"));
    assert_is(&bob.say("Hi").await, "COMPLETED", "ok");
    let spent = bob.call("SendMessage", saying("Hi", json!({}))).await;
    assert_eq!(refusal(&spent), (429, -32603));
    assert_eq!(spent.json["error"]["data"][0]["metadata"]["code"], "budget_exceeded");

    let key = app.folder.printed_by("keys create --user alice").await;
    let (holder, script) = (peer(&app.with_header("x-api-key", key.trim()), "chat"), app.script([say("One |two")]));
    let (stream, task) = holder.stream_until("SendStreamingMessage", saying(&script, json!({})), "One ").await;
    app.folder.succeeds(&format!("keys revoke {}", key.trim())).await;
    let last = stream.finish().await.all("data").pop().unwrap();
    assert_eq!(last["error"]["data"][0]["metadata"]["code"], "unauthenticated");
    script.release();
    assert_is(&peer(&app.user("alice"), "chat").until(&task, "COMPLETED").await, "COMPLETED", "One two");
}
