//! Who may answer a prompt, and whom an answer or a memory is for.

use everthread_testkit::*;

use crate::memory::{fact, recall, result_of};

scenarios![thread_access_binds_approvers_and_can_tell_them_apart];

const BY_STAFF: &str = "tools: [writeFile]\napprove: { writeFile: { by: [staff] } }";

fn write() -> Step {
    call("writeFile", json!({ "path": "a", "content": "" }))
}

#[tokio::test]
async fn staff_answer_only_in_their_own_tenant_also_after_a_crash() {
    let mut app = app().with_tenants().agent("chat", BY_STAFF).start().await;
    let thread = app.user("acme/alice").create("chat").await;
    let once = [answer(&thread.park(&app.script([write()])).await[0], "once")];
    app.crash().await;
    for name in ["zeta/sam", "zeta/root", "sam"] {
        assert_eq!(app.user(name).inbox().await, [Value::Null; 0], "{name}");
        assert_eq!(app.user(name).thread(&thread.id).resume(once.clone()).await.refusal(), 403, "{name}");
    }
    for name in ["acme/sam", "acme/root", "root"] {
        assert_has(&app.user(name).inbox().await[0], json!({ "tenant": "acme", "user_id": "alice" }));
    }
    app.user("acme/sam").thread(&thread.id).resume(once).await.ok();
    assert_eq!(app.user("acme/alice").thread(&thread.id).settled().await, "idle stop_on_response");
}

async fn thread_access_binds_approvers_and_can_tell_them_apart(language: Language) {
    let python = "
        if request.approving:
            return request.thread.tenant == request.user.tenant and 'vip' not in request.thread.tags
        return request.user.id == 'alice'";
    let javascript = "
        if (!request.approving) return request.user.id === 'alice';
        return request.thread.tenant === request.user.tenant && !request.thread.tags.includes('vip');";
    let app = app().written_in(language).with_tenants().agent("chat", BY_STAFF);
    let app = app.policy("thread_access", python, javascript).start().await;
    let (alice, sam, mut answers) = (app.user("acme/alice"), app.user("acme/sam"), Vec::new());
    for tags in [["vip"], ["plain"]] {
        let thread = alice.create_with(json!({ "agent_id": "chat", "tags": tags })).await;
        answers.push((sam.thread(&thread.id), [answer(&thread.park(&app.script([write()])).await[0], "once")]));
    }
    let ((plain, once), (vip, refused)) = (answers.remove(1), answers.remove(0));
    assert_eq!(each(&sam.inbox().await, "/threadId"), json!([plain.id]));
    assert_eq!([vip.get("/interrupts").await.refusal(), vip.resume(refused).await.refusal()], [403, 403]);
    assert_eq!(plain.get("/messages").await.refusal(), 403);
    plain.resume(once).await.ok();
    assert!(!app.folder.succeeds("check").await.contains("approving"));
}

#[tokio::test]
async fn check_warns_of_a_thread_access_that_never_mentions_approvers() {
    needs!("python3");
    let app = app().with_users().agent("chat", BY_STAFF).policy("thread_access", "return None", "").start().await;
    assert!(app.folder.succeeds("check").await.contains("request.approving"));
}

#[tokio::test]
async fn one_id_in_two_tenants_has_two_sets_of_rules_and_of_idempotency_keys() {
    needs!("python3");
    let app = app().with_tenants().with_work().agent("chat", "approve: [work]").start().await;
    let work = || app.script([call("work", json!({ "label": "a" }))]);
    let first = app.user("acme/alice").create("chat").await;
    first.resume([answer(&first.park(&work()).await[0], "always")]).await.ok();
    let mut ids = Vec::new();
    for (name, status) in [("acme/alice", "completed"), ("zeta/alice", "waiting"), ("alice", "waiting")] {
        let run = app.user(name).with_header("idempotency-key", "k").start_run(&work(), json!({})).await;
        assert_eq!(run.rested().await["status"], status, "{name}");
        assert!(!ids.contains(&run.id));
        ids.push(run.id);
    }
}

#[tokio::test]
async fn memories_are_a_users_within_their_tenant_or_with_that_scope_the_whole_tenants() {
    let app = app().with_tenants().agent("chat", "memory: { writes: auto }");
    let app = app.agent("team", "memory: { writes: auto, scope: [tenant] }").start().await;
    for (agent, knowing) in [("chat", &["acme/alice"][..]), ("team", &["acme/alice", "acme/bob"])] {
        result_of(&app, &app.user("acme/alice").using(agent), fact("Ann", agent)).await;
        for name in ["acme/alice", "acme/bob", "zeta/alice", "alice"] {
            let found = recall(&app, &app.user(name).using(agent), json!({})).await;
            assert_eq!(found.len(), usize::from(knowing.contains(&name)), "{agent} for {name}");
        }
    }
}
