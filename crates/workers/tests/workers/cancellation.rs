//! Dropping a call.

use std::time::Duration;

use serde_json::json;

use crate::app::{App, Language, reaped};

#[tokio::test]
async fn a_cancelled_call_is_signalled_and_its_worker_stays() {
    let scenarios = [
        (Language::Python, "open('started', 'w').close()\nif ctx.signal.wait(): open('signalled', 'w').close()"),
        (
            Language::Python,
            "import asyncio\nasync def wait():\n  open('started', 'w').close()\n  try: await asyncio.sleep(999)\n  \
             except asyncio.CancelledError: open('signalled', 'w').close()\nreturn wait()",
        ),
        (
            Language::Node,
            "fs.writeFileSync('started', '');
             await sleep(999e3, 0, {signal: ctx.signal}).catch(() => fs.writeFileSync('signalled', ''))",
        ),
    ];
    for (language, body) in scenarios.into_iter().filter(|row| row.0.is_installed()) {
        let app = App::new();
        let pid = app.pid(language).await;
        let call = app.spawn(&app.tool(language, "waits", body, body), json!({}));
        app.appears("started").await;
        call.abort();
        app.appears("signalled").await;
        assert_eq!(app.pid(language).await, pid);

        // The call is off the books: nothing waits for its grace, which is longer than this test's patience.
        drop(app.workers);
        reaped(&pid).await;
    }
}

#[tokio::test]
async fn a_worker_that_holds_a_cancelled_call_is_replaced_and_ends_after_its_other_calls() {
    for language in Language::all() {
        let app = App::with(|options| options.grace = Duration::from_millis(20));
        let old = app.pid(language).await;
        let bystander = app.hold(language, "bystander").await;
        app.hold(language, "stubborn").await.abort();

        let replaced = async { while app.pid(language).await == old {} };
        tokio::time::timeout(Duration::from_secs(60), replaced).await.unwrap();
        app.write("bystander.release", "");
        assert_eq!(bystander.await.unwrap(), Ok(old.clone()));
        reaped(&old).await;
    }
}

#[tokio::test]
async fn a_busy_loop_is_killed_after_the_grace() {
    for language in Language::all() {
        let app = App::with(|options| options.grace = Duration::from_millis(20));
        let old = app.pid(language).await;
        let tool = app.tool(
            language,
            "spin",
            "open('started', 'w').close()\nend = time.time() + 90\nwhile time.time() < end: pass",
            "fs.writeFileSync('started', ''); for (const end = Date.now() + 90e3; Date.now() < end; );",
        );
        let call = app.spawn(&tool, json!({}));
        app.appears("started").await;
        call.abort();
        reaped(&old).await;
        assert_ne!(app.pid(language).await, old);
    }
}

#[tokio::test]
async fn a_call_cancelled_during_its_import_never_starts() {
    for language in Language::all() {
        let app = App::new();
        let python = "import os, time\nopen('importing', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.01)\n\
                      runs = []\ndef slow():\n  runs.append(1)\n  return len(runs)";
        let node = "import fs from 'node:fs'; fs.writeFileSync('importing', '');
                    while (!fs.existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 10));
                    let runs = 0; export default () => ++runs";
        app.pid(language).await;
        let tool = app.write(language.pick("slow.py", "slow.mjs"), language.pick(python, node));
        let call = app.spawn(&tool, json!({}));
        app.appears("importing").await;
        call.abort();
        call.await.unwrap_err();
        // Frames are read in order, so the cancel has arrived once this is answered.
        app.pid(language).await;
        app.write("go", "");
        assert_eq!(app.call(&tool, json!({})).await, Ok(json!(1)));
    }
}
