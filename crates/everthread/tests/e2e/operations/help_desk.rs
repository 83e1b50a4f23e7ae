//! `examples/helpdesk`, as its README tells it.

use tokio::process::Command;

use super::*;

#[tokio::test]
async fn the_help_desk_serves_two_shops_with_no_key() {
    needs!("python3");
    let folder = Folder::example("helpdesk");
    let receiver = Process::spawn(Command::new("python3").args(["receiver.py", "0"]).current_dir(folder.path()));
    receiver.printed("/events", 1).await;
    folder.write(".env", format!("WEBHOOK_URL={}", receiver.output().trim_start_matches("Listening on ")));
    let (_server, client) = folder.serve("dev").await;
    let caller = |name: &str| client.bearer(&format!("demo-token-{name}")).using("support");
    let say = async |name: &str, thread: &str, message: &str| {
        caller(name).start_run(message, json!({ "thread_id": thread })).await.rested().await
    };
    for (name, thread, message, reply) in [
        ("tea-alice", "t1", "Where is my order?", "teapot"),
        ("bikes-alice", "b1", "Where is my order?", r#""card":"[card]""#),
        ("tea-alice", "t1", "My card is 4111 1111 1111 1111", "My card is [card]"),
        ("tea-alice", "t1", "I want compensation", "A refund may be 500 at most"),
    ] {
        let run = say(name, thread, message).await;
        assert!(text(&run["output"]).contains(reply), "{run}");
    }

    let prompt = say("tea-alice", "t2", "My teapot is broken").await["interrupts"][0].take();
    receiver.printed("interrupt.raised", 1).await;
    assert_eq!(caller("bikes-ben").thread("t2").resume([answer(&prompt, "once")]).await.refusal(), 403);
    caller("tea-sam").thread("t2").resume([answer(&prompt, "once")]).await.ok();
    let (refunded, filed) =
        (caller("tea-alice").thread("t2"), format!("/fs/decisions/{}.json", text(&prompt["interruptId"])));
    eventually("the decision is filed", async || refunded.get(&filed).await.status == 200).await;
    refunded.settled().await;

    let admin = caller("tea-admin");
    let digest =
        admin.post(&format!("/api/schedules/{}/run", text(&schedules(&admin).await[0]["id"])), json!({})).await.ok();
    let digest = admin.get(&format!("/api/runs/{}?wait=60", text(&digest["id"]))).await.ok();
    assert!(text(&digest["output"]).starts_with("Good morning"), "{digest}");

    let mut statuses = Vec::new();
    for _ in 0..6 {
        statuses.push(caller("bikes-alice").wait("b1", "Where is my order?").await.status);
    }
    assert_eq!([statuses[0], statuses[5]], [200, 429]);
    receiver.printed("budget.exceeded", 1).await;

    admin.thread("t2").patch(json!({ "tags": ["legal-hold"] })).await.ok();
    assert_eq!(admin.delete("/api/users/alice").await.ok(), json!({ "deleted_threads": 1, "kept": ["t2"] }));
    assert_eq!(caller("bikes-alice").list("/api/threads", "threads").await.len(), 1);
}
