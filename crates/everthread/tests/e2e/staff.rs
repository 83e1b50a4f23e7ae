//! Approvals on `/api`, and interrupts that only some roles may answer.

use everthread_testkit::*;

use crate::thread_api::started;

const REFUND: &str = r#"
def refund(amount: int, ctx) -> str:
    """Pay back."""
    return f"{amount} for {ctx.user.id}, approved by {ctx.approved_by}"
"#;

/// Staff approve a refund above 50, and the owner approves `work`.
fn shop() -> AppBuilder {
    let approve = "approve:\n  refund: { by: [staff], when: 'args.amount > 50' }\n  work:";
    app().with_work().file("agents/chat/tools/refund.py", REFUND).agent("chat", approve)
}

fn refund(amount: u32) -> (&'static str, Value) {
    ("refund", json!({ "amount": amount }))
}

fn work() -> (&'static str, Value) {
    ("work", json!({ "label": "a" }))
}

fn with(mut entry: Value, name: &str, value: Value) -> Value {
    entry[name] = value;
    entry
}

/// The decisions on the latest tool message.
async fn decisions(thread: &ApiThread) -> Value {
    thread.messages("").await.into_iter().rfind(|message| message["role"] == "tool").unwrap()["decisions"].take()
}

#[tokio::test]
async fn the_owner_lists_and_answers_a_prompt_on_either_protocol() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let (script, mut socket) = (app.script([calls([work(), refund(5)]), say("Done")]), thread.watch("").await);
    let interrupts = thread.park(&script).await;
    assert_eq!(interrupts, thread.client.pending(&thread.id).await);
    assert_eq!(socket.settled().await, "idle awaiting_human");
    let events = socket.frames.iter().filter(|frame| frame["eventType"] == "interrupt");
    assert_eq!(each(events, "/data/interruptId"), each(&interrupts, "/interruptId"));

    let (good, stray) = (answer(&interrupts[0], "once"), answer(&json!({ "interruptId": "x" }), "once"));
    assert_eq!(thread.resume([answer(&interrupts[0], "maybe")]).await.refusal(), 400);
    assert_eq!(thread.resume([]).await.code(), (409, "resume_required"));
    assert_eq!(thread.resume([stray]).await.code(), (409, "interrupt_set_mismatch"));
    assert_eq!(thread.resume([good.clone()]).await.status, 202);
    assert_eq!(socket.settled().await, "idle stop_on_response");
    assert_eq!(script.results(), ["did a", "5 for alice, approved by None"]);
    assert_eq!((thread.resume([good]).await.code(), app.starts("a")), ((409, "stale_interrupt"), 1));
}

#[tokio::test]
async fn a_prompt_with_by_is_answered_by_that_role_alone_and_the_decision_is_recorded() {
    needs!("python3");
    let (mut app, thread) = started(shop()).await;
    let script = app.script([calls([refund(80)])]);
    let prompt = thread.park(&script).await.remove(0);
    for name in ["alice", "bob"] {
        let (caller, choice) = (app.user(name), [answer(&prompt, "once")]);
        assert_eq!(caller.thread(&thread.id).resume(choice).await.refusal(), 403);
        let body = caller.resume_body(std::slice::from_ref(&prompt), "once");
        assert_eq!(caller.post(&format!("/threads/{}/resume", thread.id), body).await.status, 403);
    }
    app.crash().await;

    let [thread, as_staff] = ["alice", "sam"].map(|name| app.user(name).thread(&thread.id));
    assert_eq!(as_staff.get("/messages").await.refusal(), 403);
    assert_eq!(as_staff.interrupts().await, std::slice::from_ref(&prompt));
    assert_eq!(as_staff.resume([answer(&prompt, "once")]).await.status, 202);
    thread.settled().await;
    assert_eq!(script.results(), ["80 for alice, approved by sam"]);
    let (recorded, messages) = (decisions(&thread).await, thread.messages("").await);
    let at = &recorded[0]["at"];
    assert_eq!(recorded, json!([{ "interruptId": prompt["interruptId"], "decision": "once", "by": "sam", "at": at }]));
    assert!([&messages[1]["created_at"], at, &messages[2]["created_at"]].map(Value::as_u64).is_sorted());
    assert_eq!(as_staff.get("/interrupts").await.refusal(), 403);
}

#[tokio::test]
async fn an_approver_on_the_agent_protocol_is_shown_nothing_of_the_thread() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let (sam, script) = (app.user("sam"), app.script([calls([refund(80)]), say("Confidential")]));
    let interrupts = thread.park(&script).await;
    let reply = sam.post(&format!("/threads/{}/resume", thread.id), sam.resume_body(&interrupts, "once")).await;
    thread.settled().await;
    assert_eq!(script.results(), ["80 for alice, approved by sam"]);
    assert!(reply.status < 300 && !String::from_utf8(reply.bytes).unwrap().contains("Confidential"));
}

#[tokio::test]
async fn a_denial_s_reason_reaches_the_model_and_the_record() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let script = app.script([calls([refund(80)])]);
    let denial = answer(&thread.park(&script).await[0], "deny");
    let as_staff = app.user("sam").thread(&thread.id);
    assert_eq!(as_staff.resume([with(denial.clone(), "reason", json!(1))]).await.refusal(), 400);
    as_staff.resume([with(denial, "reason", json!("Past 30 days"))]).await.ok();
    thread.settled().await;
    let told = script.results().remove(0);
    assert!(told.contains("denied") && told.contains("Past 30 days"), "{told}");
    assert_has(&decisions(&thread).await[0], json!({ "decision": "deny", "by": "sam", "reason": "Past 30 days" }));
}

#[tokio::test]
async fn edited_arguments_are_validated_and_used_and_the_model_is_told() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let script = app.script([calls([refund(80)])]);
    let interrupts = thread.park(&script).await;
    let as_staff = app.user("sam").thread(&thread.id);
    let edit = async |args| as_staff.resume([with(answer(&interrupts[0], "once"), "args", args)]).await;
    for args in [json!({ "amount": "lots" }), json!({}), json!([60])] {
        assert_eq!(edit(args).await.refusal(), 400);
    }
    assert_eq!(thread.interrupts().await, interrupts);
    edit(json!({ "amount": 60 })).await.ok();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    let told = script.results().remove(0);
    assert!(told.contains("60 for alice, approved by sam") && told.contains(r#"{"amount":60}"#), "{told}");
    assert_has(&decisions(&thread).await[0], json!({ "by": "sam", "args": { "amount": 60 } }));
}

#[tokio::test]
async fn new_input_waits_for_the_approver() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let (interrupts, nudge) = (thread.park(&app.script([calls([refund(80)])])).await, app.script([say("Paid")]));
    assert_eq!(thread.turn(&nudge).await, "idle awaiting_human");
    assert_eq!(thread.client.wait(&thread.id, "hi").await.code(), (409, "resume_required"));
    thread.stop().await.ok();
    assert_eq!(thread.transcript().await.pop().unwrap(), format!("user (pending): {}", &*nudge));
    assert_eq!(thread.interrupts().await, interrupts);

    app.user("sam").thread(&thread.id).resume([answer(&interrupts[0], "once")]).await.ok();
    thread.settled().await;
    assert_eq!(nudge.history()[3..], ["tool: 80 for alice, approved by sam", &format!("user: {}", &*nudge)]);
}

#[tokio::test]
async fn each_caller_answers_their_own_prompts_and_the_rest_are_raised_again() {
    needs!("python3");
    let (app, thread) = started(shop()).await;
    let script = app.script([calls([refund(80), work()])]);
    let interrupts = thread.park(&script).await;
    let [of_staff, of_owner] = [0, 1].map(|n| answer(&interrupts[n], "once"));
    let as_staff = app.user("sam").thread(&thread.id);
    assert_eq!(as_staff.interrupts().await, interrupts[..1]);
    for caller in [&thread, &as_staff] {
        assert_eq!(caller.resume([of_staff.clone(), of_owner.clone()]).await.refusal(), 403);
    }

    thread.resume([of_owner]).await.ok();
    assert_eq!((thread.settled().await.as_str(), app.starts("a")), ("idle awaiting_human", 1));
    assert_eq!(thread.interrupts().await, interrupts[..1]);
    as_staff.resume([of_staff]).await.ok();
    thread.settled().await;
    assert_eq!(script.results(), ["80 for alice, approved by sam", "did a"]);
}

#[tokio::test]
async fn neither_an_allow_rule_nor_always_covers_a_prompt_with_by() {
    needs!("python3");
    let (app, thread) = started(shop().config("[permissions]\nallow = { tool = ['refund'] }")).await;
    for _ in 0..2 {
        let prompt = thread.park(&app.script([calls([refund(80)])])).await.remove(0);
        assert_eq!(prompt["value"]["allowAlways"], false);
        app.user("sam").thread(&thread.id).resume([answer(&prompt, "always")]).await.ok();
        thread.settled().await;
        assert_eq!(decisions(&thread).await[0]["decision"], "once");
    }
}

#[tokio::test]
async fn the_inbox_lists_every_prompt_that_the_caller_may_answer() {
    needs!("python3");
    let (app, of_alice) = started(shop()).await;
    let (of_bob, sam) = (app.user("bob").create("chat").await, app.user("sam"));
    let interrupts = of_alice.park(&app.script([calls([refund(80), work()])])).await;
    of_bob.park(&app.script([calls([refund(90)])])).await;

    let mut expected = interrupts[0].clone();
    (expected["threadId"], expected["agent_id"]) = (json!(of_alice.id), json!("chat"));
    (expected["user_id"], expected["args"]) = (json!("alice"), refund(80).1);
    let listed = sam.get("/api/interrupts?limit=1").await.ok();
    expected["asked_at"] = listed["interrupts"][0]["asked_at"].as_str().unwrap().into();
    assert_eq!(listed, json!({ "interrupts": [expected], "hasMore": true }));
    for (name, args) in [
        ("sam", json!([refund(80).1, refund(90).1])),
        ("alice", json!([work().1])),
        ("bob", json!([])),
        ("root", json!([refund(80).1, work().1, refund(90).1])),
    ] {
        assert_eq!(each(&app.user(name).inbox().await, "/args"), args, "{name}");
    }

    sam.thread(&of_alice.id).resume([answer(&interrupts[0], "deny")]).await.ok();
    of_bob.delete("").await.ok();
    of_alice.settled().await;
    assert_eq!(sam.get("/api/interrupts").await.ok(), json!({ "interrupts": [], "hasMore": false }));
}

#[tokio::test]
async fn in_the_example_a_customer_s_large_refund_waits_for_staff() {
    needs!("python3", "node");
    let folder = Folder::example("support");
    let key = async |args: &[&str]| {
        let output = everthread(["keys", "create"]).args(args).current_dir(folder.path()).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let keys = [key(&["--user", "customer"]).await, key(&["--user", "clerk", "--role", "staff"]).await];
    let (_server, client) = folder.serve("start").await;
    let [customer, clerk] = keys.map(|key| client.bearer(&key));

    let thread = customer.create("support").await;
    assert_eq!(thread.turn("A refund, please").await, "idle stop_on_response");
    let interrupts = thread.park("My teapot is broken").await;
    assert_eq!(thread.resume([answer(&interrupts[0], "once")]).await.refusal(), 403);
    let waiting = clerk.inbox().await.remove(0);
    assert_has(&waiting, json!({ "user_id": "customer", "args": { "order_id": "A-1001", "amount": 89 } }));
    clerk.thread(waiting["threadId"].as_str().unwrap()).resume([answer(&waiting, "once")]).await.ok();
    thread.settled().await;
    assert!(thread.transcript().await.pop().unwrap().contains(r#""approved_by":"clerk""#));
}

#[tokio::test]
async fn without_sign_in_the_local_user_approves_the_example_s_refund() {
    needs!("python3", "node");
    let folder = Folder::example("support");
    let (_server, client) = folder.serve("start").await;
    let support = client.using("support");
    let interrupts = support.park("t", "My teapot is broken").await;
    assert!(support.resume("t", &interrupts, "once").await.finish().await.text().contains(r#""approved_by":"local""#));
}
