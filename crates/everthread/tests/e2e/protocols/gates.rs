//! What stands between a request and its run, on every protocol.

use everthread_testkit::*;

use super::any::Protocol;

/// Every protocol must refuse with this status and these words. MCP's refusal of a call is a result, for a model to read.
async fn assert_refused(client: &Client, agent: &str, text: &str, status: u16, words: &str) {
    for protocol in Protocol::ALL {
        let reply = protocol.say(client, agent, None, text).await;
        let said = reply.text();
        let is_refusal = reply.status == status || (protocol == Protocol::Mcp && said.contains(r#""isError":true"#));
        assert!(is_refusal && said.contains(words), "{protocol:?}, expecting {status}: {} {said}", reply.status);
    }
}

#[tokio::test]
async fn sign_in_roles_the_policy_limits_and_budgets_hold() {
    needs!("python3");
    let policy = "async def middleware(request):\n    \
                  return {'status': 402, 'body': 'Pay first'} if 'rude' in str(request.body) else {'context': {}}\n\
                  async def thread_access(request):\n    \
                  return False if request.headers.get('x-full') else None\n";
    let config = "[limits]\nbody = '64KiB'\nmessage_body = '64KiB'\nthread_size = '64KiB'\nuser_runs = 1\n\
                  [[budgets]]\nper = 'user'\nperiod = 'month'\ntokens = 10";
    let app = app().with_users().agent("desk", "roles: [staff]").file("policy.py", policy).config(config).start().await;
    let (alice, bob, sam) = (app.user("alice"), app.user("bob"), app.user("sam"));

    assert_refused(&app, "chat", "Hi", 401, "").await;
    assert_refused(&alice, "desk", "Hi", 403, "").await;
    assert_refused(&alice, "chat", "rude", 402, "Pay first").await;
    assert_refused(&alice.with_header("x-full", "1"), "chat", "Hi", 403, "").await;
    assert_refused(&alice, "chat", &"long ".repeat(20_000), 413, "limits.").await;
    assert_eq!(alice.list("/api/threads", "threads").await, [Value::Null; 0]);

    bob.wait("spent", "Hi").await.ok();
    assert_refused(&bob, "chat", "Hi", 429, "budget").await;

    let script = app.script([say("One |two")]);
    let _busy = sam.stream("busy", &script).await;
    assert_refused(&sam, "chat", "Hi", 429, "limits.user_runs").await;
    assert_eq!(app.user("root").runs("").await.len(), 2);
}

#[tokio::test]
async fn a_key_is_taken_in_x_api_key_too() {
    let app = app().with_users().start().await;
    let key = app.folder.printed_by("keys create --user alice").await;
    for protocol in Protocol::OPTIONAL {
        protocol.say(&app.with_header("x-api-key", key.trim()), "chat", None, "Hi").await;
    }
    assert_eq!(app.user("alice").runs("").await.len(), Protocol::OPTIONAL.len());
    assert_refused(&app.with_header("x-api-key", "wrong"), "chat", "Hi", 401, "").await;
}

#[tokio::test]
async fn a_page_of_another_origin_is_kept_out() {
    let app = app().start().await;
    assert_refused(&app.with_header("origin", "https://elsewhere.invalid"), "chat", "Hi", 403, "").await;
}

#[tokio::test]
async fn only_the_listed_protocols_are_served() {
    let app = app().config("[server]\nprotocols = ['mcp']").start().await;
    let mut missing = Vec::new();
    for protocol in Protocol::ALL {
        missing.extend((protocol.say(&app, "chat", None, "Hi").await.status == 404).then_some(protocol));
    }
    assert_eq!(missing, [Protocol::AiSdk, Protocol::OpenAi, Protocol::LangGraph, Protocol::A2a]);
}
