//! The Thread Client API. A name that starts with `s` gives the section and the requirements that its test checks,
//! and `and` starts another section: `s7_4_5_and_s11_7` is §7.4, §7.5 and §11.7. `s16_2_5` is requirement 5 of §16.2.

mod agents;
mod attachments;
mod common;
mod deletion;
mod faults;
mod messages;
mod node_client;
mod queue;
mod stream;
mod threads;
mod tickets;

use std::time::{Duration, SystemTime};

use everthread_testkit::*;

/// Starts the app with sign-in, and gives `alice` a thread with the agent `chat`.
pub(crate) async fn started(app: AppBuilder) -> (TestApp, ApiThread) {
    let app = app.with_users().start().await;
    let thread = app.user("alice").create("chat").await;
    (app, thread)
}

/// Leaves a run in flight that has said `One `, and says `two` when the script is released.
async fn held_run(app: &TestApp, thread: &ApiThread) -> Script {
    let script = app.script([say("One |two").then(say("Again"))]);
    let mut socket = thread.watch("").await;
    thread.say(&script).await;
    socket.until("message_chunk").await;
    script.until_paused(1).await;
    script
}

/// The status of each HTTP route of a thread. All must refuse, with the error body.
async fn refusals(thread: &ApiThread) -> Vec<u16> {
    let replies = [
        thread.get("").await,
        thread.patch(json!({ "tags": [] })).await,
        thread.get("/messages").await,
        thread.try_say("hi").await,
        thread.delete("/messages/m").await,
        thread.get("/fs/a").await,
        thread.stop().await,
        thread.get("/stream").await,
        thread.get("/interrupts").await,
        thread.resume([answer(&json!({ "interruptId": "p" }), "once")]).await,
        thread.delete("").await,
    ];
    let mut statuses: Vec<_> = replies.iter().map(Reply::refusal).collect();
    statuses.push(thread.client.upgrade_status(&thread.path("/stream")).await);
    statuses
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

fn user(text: &str) -> String {
    format!("user: {text}")
}
