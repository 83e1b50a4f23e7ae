//! The three hooks of a policy file.

use super::*;

scenarios![
    authenticate_names_the_caller_or_leaves_it_to_the_credentials,
    authenticate_alone_turns_sign_in_on,
    the_middlewares_context_reaches_the_prompt_and_ctx_also_after_a_crash,
    a_refusal_is_sent_as_it_is_or_in_the_error_body,
    the_contexts_tenant_keeps_memories_apart,
    a_caller_allowed_only_a_cheaper_route_cannot_read_what_another_parked_or_wrote,
    thread_access_overrides_the_owner_rule_but_not_listings,
    thread_access_is_told_the_action_and_the_thread,
    thread_access_protects_a_child_from_its_parents_deletion,
    a_message_does_not_change_a_workflows_context,
    each_hook_fails_closed,
    check_refuses_a_misspelt_hook,
];

fn by_header(language: Language) -> AppBuilder {
    let python = "
        if name := request.headers.get('x-user'):
            return {'id': name, 'roles': ['staff'], 'admin': name == 'boss'}";
    let javascript = "
        const name = request.headers['x-user'];
        if (name) return { id: name, roles: ['staff'], admin: name === 'boss' };";
    app_in(language).policy("authenticate", python, javascript)
}

async fn authenticate_names_the_caller_or_leaves_it_to_the_credentials(language: Language) {
    let app = by_header(language).with_users().agent("till", "roles: [staff]").start().await;
    let carol = app.with_header("x-user", "carol");
    assert_eq!(carol.get("/api/me").await.ok(), json!({ "id": "carol", "roles": ["staff"], "admin": false }));
    assert_eq!(app.user("alice").get("/api/me").await.ok()["id"], "alice");
    assert_eq!(app.user("alice").with_header("x-user", "dave").get("/api/me").await.ok()["id"], "dave");
    carol.using("till").wait("t", "hi").await.ok();
    for (name, status) in [("carol", 200), ("dave", 404), ("boss", 200)] {
        assert_eq!(app.with_header("x-user", name).get("/threads/t").await.status, status, "{name}");
    }
}

async fn authenticate_alone_turns_sign_in_on(language: Language) {
    let app = by_header(language).start().await;
    assert_eq!([app.wait("t", "hi").await.status, app.get("/api/agents").await.refusal()], [401; 2]);
    app.get("/healthz").await.ok();
    app.with_header("x-user", "carol").wait("t", "hi").await.ok();
}

/// Takes the run's context from headers, and keeps the route `premium` for the gold plan.
fn by_plan(language: Language) -> AppBuilder {
    let python = "
        plan = request.headers.get('x-plan')
        if request.route_id == '/premium' and plan != 'gold':
            return {'status': 402, 'body': {'reason': 'upgrade'}}
        if plan:
            return {'context': {'plan': plan, 'tenant': plan, 'for': request.user.id}}";
    let javascript = "
        const plan = request.headers['x-plan'];
        if (request.routeId === '/premium' && plan !== 'gold') return { status: 402, body: { reason: 'upgrade' } };
        if (plan) return { context: { plan, tenant: plan, for: request.user.id } };";
    app_in(language).with_users().agent("premium", TOOLS).policy("middleware", python, javascript)
}

fn on_plan(app: &TestApp, plan: &str) -> Client {
    app.user("alice").with_header("x-plan", plan)
}

async fn the_middlewares_context_reaches_the_prompt_and_ctx_also_after_a_crash(language: Language) {
    let agent = "---\ntools: [peek]\n---\nPlan: {{ context.plan }}";
    let app = by_plan(language).file("agents/chat/agent.md", agent);
    let mut app = app.tool("peek", "return dict(ctx.context)", "return ctx.context;").start().await;
    let script = app.script([say("Lo|st").then(call("peek", json!({})))]);
    let thread = on_plan(&app, "silver").create("chat").await;
    thread.say(&script).await;
    script.until_paused(1).await;
    after_crash(&mut app, &thread).await.until_message("ok").await;
    assert_eq!(script.history()[0], "system: Plan: silver");
    assert_eq!(script.results(), [r#"{"plan":"silver","tenant":"silver","for":"alice"}"#]);

    let script = app.script([]);
    on_plan(&app, "gold").wait(&thread.id, &script).await.ok();
    assert_eq!(script.history()[0], "system: Plan: gold");
    assert_eq!(on_plan(&app, &"x".repeat(9000)).wait("large", "hi").await.status, 500);
    app.process.printed("16 KiB", 1).await;
}

async fn a_refusal_is_sent_as_it_is_or_in_the_error_body(language: Language) {
    let app = by_plan(language).start().await;
    let alice = app.user("alice").using("premium");
    for path in ["/threads/t/runs/wait", "/threads/t/runs/stream"] {
        let refused = alice.post(path, alice.run_body("hi")).await;
        assert_eq!((refused.status, refused.json), (402, json!({ "reason": "upgrade" })));
    }
    assert_eq!(alice.get("/threads/t").await.status, 404);

    let thread = alice.create("premium").await;
    let refused = thread.try_say("hi").await;
    assert_eq!(refused.refusal(), 402);
    assert!(refused.json.to_string().contains("upgrade"), "{}", refused.json);
    assert!(on_plan(&app, "gold").thread(&thread.id).transcript().await.is_empty());
}

async fn the_contexts_tenant_keeps_memories_apart(language: Language) {
    let app = by_plan(language).agent("chat", "memory: { scope: [tenant], writes: auto }").start().await;
    let fact = json!({ "content": "Likes oolong.", "data": { "subject": "tea" } });
    on_plan(&app, "acme").wait("a", &app.script([call("remember", fact)])).await.ok();
    for (tenant, knows) in [("acme", true), ("other", false)] {
        let script = app.script([call("recall", json!({}))]);
        on_plan(&app, tenant).wait(tenant, &script).await.ok();
        assert_eq!(script.results()[0].contains("oolong"), knows, "{:?}", script.results());
    }
}

async fn a_caller_allowed_only_a_cheaper_route_cannot_read_what_another_parked_or_wrote(language: Language) {
    let app = by_plan(language).start().await;
    let (gold, cheap) = (on_plan(&app, "gold").using("premium"), on_plan(&app, "basic"));
    let statuses = async |paths: &[&str]| {
        let mut statuses = Vec::new();
        for path in paths {
            statuses.push(cheap.get(path).await.status);
        }
        statuses
    };
    let interrupts = gold.park("t", &app.script([call("gated", json!({ "label": "a" }))])).await;
    let reads =
        ["/threads/t/turns", "/threads/t/runs/stream", "/threads/t/pending_interrupts", "/api/threads/t/interrupts"];
    assert_eq!(statuses(&reads).await, [402; 4]);
    assert_eq!(cheap.post("/threads/t/resume", cheap.resume_body(&interrupts, "once")).await.status, 402);
    assert_eq!(cheap.thread("t").resume([answer(&interrupts[0], "once")]).await.refusal(), 402);
    assert_eq!((gold.pending("t").await.len(), cheap.inbox().await.len()), (1, 0));

    cheap.wait("t", "Move the route").await.ok();
    assert_eq!(statuses(&reads[..2]).await, [402; 2]);
    assert_eq!((gold.turns("t").await.len(), cheap.pending("t").await.len(), app.starts("a")), (2, 0, 0));
}

async fn thread_access_overrides_the_owner_rule_but_not_listings(language: Language) {
    let python = "
        tags = request.thread.tags if request.thread else []
        if request.action == 'create' and request.user.id == 'sam' or request.action == 'delete' and 'kept' in tags:
            return False
        if request.action == 'read' and 'public' in tags:
            return True";
    let javascript = "
        const { action, user, thread } = request, tags = thread?.tags ?? [];
        if ((action === 'create' && user.id === 'sam') || (action === 'delete' && tags.includes('kept'))) return false;
        if (action === 'read' && tags.includes('public')) return true;";
    let (app, thread) = started(app_in(language).policy("thread_access", python, javascript), "chat").await;
    let (bob, path) = (app.user("bob").thread(&thread.id), format!("/threads/{}", thread.id));
    thread.turn("hi").await;
    assert_eq!([bob.get("").await.refusal(), bob.client.get(&path).await.status], [403, 404]);

    thread.patch(json!({ "tags": ["public", "kept"] })).await.ok();
    assert_eq!(bob.transcript().await, ["user: hi", "assistant: ok"]);
    assert_eq!(bob.client.transcript(&thread.id).await.len(), 2);
    bob.watch("").await;
    assert!(bob.client.list("/api/threads", "threads").await.is_empty());
    assert_eq!([bob.try_say("me too").await.refusal(), thread.delete("").await.refusal()], [403; 2]);
    assert_eq!(thread.client.delete(&path).await.code(), (403, "thread_access_denied"));

    let sam = app.user("sam");
    assert_eq!(sam.post("/api/threads", json!({ "agent_id": "chat" })).await.refusal(), 403);
    for refused in [sam.post("/threads", json!({})).await, sam.wait("new", "hi").await] {
        assert_eq!(refused.code(), (403, "thread_access_denied"));
    }
}

async fn thread_access_is_told_the_action_and_the_thread(language: Language) {
    let python = "await trace(json.dumps([request.method, request.action, request.thread and request.thread.owner]))";
    let javascript = "await trace(JSON.stringify([request.method, request.action, request.thread?.owner ?? null]));";
    let app = app_in(language).policy("thread_access", python, javascript);
    let app = app.endpoint("notes", "return 1", "return 1;").endpoint("notes.post", "return 1", "return 1;");
    let (app, thread) = started(app, "chat").await;
    thread.get("/notes").await.ok();
    thread.client.post(&thread.path("/notes"), json!({})).await.ok();
    thread.patch(json!({ "tags": [] })).await.ok();
    thread.delete("").await.ok();
    let expected = json!([
        ["POST", "create", null],
        ["GET", "read", "alice"],
        ["POST", "update", "alice"],
        ["PATCH", "update", "alice"],
        ["DELETE", "delete", "alice"],
    ]);
    assert_eq!(traces(&app).iter().map(|line| line.parse::<Value>().unwrap()).collect::<Value>(), expected);
}

async fn each_hook_fails_closed(language: Language) {
    let python = "
        fault = request.headers.get('x-fault')
        if fault == 'throw':
            raise ValueError('exploded')
        if fault == 'die':
            os._exit(3)
        return {'text': 'yes', 'misspelt': {'staus': 403}}.get(fault)";
    let javascript = "
        const fault = request.headers['x-fault'];
        if (fault === 'throw') throw new Error('exploded');
        if (fault === 'die') process.kill(process.pid, 'SIGKILL');
        return { text: 'yes', misspelt: { staus: 403 } }[fault];";
    for hook in ["authenticate", "middleware", "thread_access"] {
        let (app, thread) = started(app_in(language).policy(hook, python, javascript), "chat").await;
        for fault in ["throw", "text", "misspelt", "die"] {
            let faulty = thread.client.with_header("x-fault", fault);
            let (run, sent) = (faulty.wait(&thread.id, "hi").await, faulty.thread(&thread.id).try_say("hi").await);
            assert_eq!([run.status, sent.refusal()], [500; 2], "{hook} {fault}");
            assert!(!run.message().contains("exploded"), "{}", run.json);
        }
        app.process.printed("exploded", 1).await;
        thread.turn("allowed").await;
        assert_eq!(thread.transcript().await, ["user: allowed", "assistant: ok"]);
    }
}

async fn check_refuses_a_misspelt_hook(language: Language) {
    let python = "def authenticate(request): pass\ndef midleware(request): pass";
    let javascript = "export function authenticate() {}\nexport function midleware() {}";
    let said = app_in(language).code("policy", python, javascript).mistakes().await;
    assert!(said.contains("midleware") && said.contains("middleware"), "{said}");
}

async fn thread_access_protects_a_child_from_its_parents_deletion(language: Language) {
    let python = "if request.action == 'delete' and request.thread['parent']: return False";
    let javascript = "if (request.action === 'delete' && request.thread.parent) return false;";
    let app = app_in(language).with_users().policy("thread_access", python, javascript);
    let app = app.agent("chat/subagents/clerk", "description: Helps.\nbackground: true").start().await;
    let parent = app.user("alice").create("chat").await;
    parent.turn(&app.script([call("task", json!({ "subagent": "clerk", "input": "go" }))])).await;
    assert_eq!(parent.delete("").await.refusal(), 403);
    assert_eq!(parent.children().await.len(), 1);
    assert_eq!(parent.try_say("still open").await.status, 202);
}

async fn a_message_does_not_change_a_workflows_context(language: Language) {
    let python = "return {'context': {'plan': request.headers.get('x-plan')}}";
    let javascript = "return { context: { plan: request.headers['x-plan'] } };";
    let app = app_in(language).with_users().policy("middleware", python, javascript).workflow(
        "flow",
        TOOLS,
        "await ctx.tools.gated(label='g')\nreturn ctx.context['plan']",
        "await ctx.tools.gated({ label: 'g' });\nreturn ctx.context.plan;",
    );
    let app = app.start().await;
    let on = |plan| app.user("alice").using_workflow("flow").with_header("x-plan", plan);
    let interrupts = on("gold").stream_with("t", json!({})).await.finish().await.all("interrupt");
    on("free").thread("t").send(json!({ "role": "system", "content": "hello" })).await.ok();
    assert_eq!(on("free").resume("t", &interrupts, "once").await.finish().await.output(), "gold");
}

#[tokio::test]
async fn slow_middleware_does_not_hold_the_thread() {
    needs!("python3");
    let gate = "if request.user.id == 'root':\n    await trace('gate', True)";
    let (app, thread) = started(app().policy("middleware", gate, ""), "chat").await;
    let roots = app.user("root").thread(&thread.id);
    let (held, ()) = tokio::join!(roots.try_say("later"), async {
        app.until_started("gate").await;
        assert_eq!(thread.turn("meanwhile").await, "idle stop_on_response");
        app.let_go("gate");
    });
    assert_eq!(held.status, 202);
}
