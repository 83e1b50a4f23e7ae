//! Where a caller's tenant comes from, and who is shown it.

use everthread_core::time::Micros;
use everthread_testkit::*;

use crate::auth::issuer::Key;

scenarios![authenticate_gives_a_tenant_that_prompts_and_code_see];

const SECRET: &str = "shared-0123456789abcdef0123456789abcdef";

async fn authenticate_gives_a_tenant_that_prompts_and_code_see(language: Language) {
    let app =
        app().written_in(language).file("agents/chat/agent.md", "---\ntools: [whose]\n---\nFor {{ user.tenant }}");
    let app = app.tool("whose", "return ctx.user.tenant", "return ctx.user.tenant;").policy(
        "authenticate",
        "return {'id': 'ann', 'tenant': request.headers['x-shop']}",
        "return { id: 'ann', tenant: request.headers['x-shop'] };",
    );
    let app = app.start().await;
    let script = app.script([call("whose", json!({}))]);
    app.with_header("x-shop", "acme").wait("t", &script).await.ok();
    assert_eq!([&*script.history()[0], &script.results()[0]], ["system: For acme", "acme"]);
    assert_eq!(app.with_header("x-shop", "zeta").get("/threads/t").await.status, 404);
    // A blank one must not be taken for none, which an administrator would reach everything with.
    assert_eq!(app.with_header("x-shop", "").get("/api/me").await.status, 500);
}

#[tokio::test]
async fn with_tenant_claim_a_token_needs_that_claim_and_the_policy_sees_all_of_them() {
    needs!("python3");
    let app = app().config(&format!("[auth.jwt]\nsecret = '{SECRET}'\ntenant_claim = 'org.id'"));
    let app = app.policy("thread_access", "return request.user.claims['plan'] == 'gold'", "").start().await;
    let caller = |org: Value, plan: &str| {
        let claims = json!({ "sub": "ann", "exp": Micros::now().seconds().0 + 600, "org": org, "plan": plan });
        app.bearer(&Key::Secret(SECRET.into()).sign("", &claims))
    };
    for (org, tenant) in [(json!({ "id": "acme" }), "acme"), (json!({ "id": 7 }), "7")] {
        assert_eq!(caller(org, "gold").get("/api/me").await.ok()["tenant"], tenant);
    }
    for org in [json!({}), json!({ "id": "" }), json!({ "id": null }), json!({ "id": ["acme"] })] {
        assert_eq!(caller(org, "gold").get("/api/me").await.status, 401);
    }
    let create =
        async |plan| caller(json!({ "id": "a" }), plan).post("/api/threads", json!({ "agent_id": "chat" })).await;
    assert_eq!([create("gold").await.status / 100, create("tin").await.status], [2, 403]);
}

#[tokio::test]
async fn a_key_and_its_session_carry_the_tenant() {
    let app = app().with_users().start().await;
    let ann = app.bearer(&app.folder.printed_by("keys create --user ann --tenant acme --admin").await);
    let cookie = ann.post("/api/session", json!({})).await.header("set-cookie").split(';').next().unwrap().to_owned();
    for client in [ann, Client::new(&app.url).with_header("cookie", &cookie)] {
        assert_has(&client.get("/api/me").await.ok(), json!({ "id": "ann", "tenant": "acme", "admin": true }));
    }
    assert!(app.folder.succeeds("keys list").await.contains("acme"));
}

#[tokio::test]
async fn only_an_administrator_with_no_tenant_is_free_of_the_limits() {
    let app = app().with_tenants().config("[limits]\nuser_runs = 1").start().await;
    for (name, second) in [("acme/root", 429), ("zeta/root", 429), ("root", 202)] {
        let (caller, script) = (app.user(name), app.script([say("|")]));
        caller.start_run(&script, json!({})).await;
        assert_eq!(caller.post("/api/runs", caller.run_body("hi")).await.status, second, "{name}");
    }
}
