//! The terminal client.

use everthread_testkit::*;

fn chat(app: &TestApp, args: &[&str]) -> Process {
    Process::spawn(everthread(["chat", "--url", &app.url]).args(args).current_dir(app.folder.path()))
}

#[tokio::test]
async fn chat_shows_steps_asks_for_consent_and_keeps_escapes_inert() {
    needs!("python3");
    let app = app().with_work().agent("chat", "approve: [work]").start().await;
    let script = app.script([call("work", json!({ "label": "a" })), say("All \u{1b}[2Jdone")]);
    let mut chat = chat(&app, &[]);
    chat.type_line(&script).await;
    chat.printed(r#"? Call work {"label":"a"}"#, 1).await;
    assert_eq!(app.starts("a"), 0);
    chat.type_line("y").await;
    chat.printed("  → did a\nAll \u{fffd}[2Jdone\n", 1).await;
}

#[tokio::test]
async fn ctrl_c_cancels_the_run_and_not_the_chat() {
    let app = app().start().await;
    let script = app.script([say("Half\n|never")]);
    let mut chat = chat(&app, &["chat", "--thread", "a/b"]);
    chat.type_line(&script).await;
    chat.printed("Half", 1).await;
    chat.signal(Signal::INT);
    chat.printed("Stopped.", 1).await;
    assert_eq!(app.status("a%2Fb").await, "interrupted");
    chat.type_line(&app.script([say("Again")])).await;
    chat.printed("Again", 1).await;
}

#[tokio::test]
async fn chat_takes_up_a_parked_thread() {
    let app = app().agent("chat", "tools: [runBash]").start().await;
    let script = app.script([call("runBash", json!({ "command": "echo hi" })), say("Refused")]);
    app.park("t", &script).await;
    let mut chat = chat(&app, &["--thread", "t"]);
    chat.printed("? Run the command: echo hi", 1).await;
    chat.type_line("no").await;
    chat.printed("Refused", 1).await;
    assert!(script.results()[0].contains("denied"));
}
