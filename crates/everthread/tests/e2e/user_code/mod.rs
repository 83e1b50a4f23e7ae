//! Users' code. A scenario gives its Python and its JavaScript side by side with one set of assertions, and
//! `scenarios!` runs it once for each language. Names that start with `s` follow the rule in [`crate::thread_api`].

mod background;
mod child_runs;
mod context;
mod delays;
mod deploys;
mod effects;
mod endpoints;
mod env;
mod example;
mod faults;
mod files;
mod handlers;
mod hooks;
mod invoices;
mod packages;
mod policy;
mod pool;
mod probe;
mod races;
mod reload;
mod retries;
mod shares;
mod sides;
mod sleeps;
mod thread_api;
mod workflows;

use everthread_testkit::*;

/// Front matter that gives an agent the tools of [`app_in`].
const TOOLS: &str = "tools: [work, again, gated]\napprove: [gated]";

/// An app with three shared traced tools: `work`, `gated`, and `again`, which is idempotent.
fn app_in(language: Language) -> AppBuilder {
    let python = "await trace(label, hold)\nreturn 'did ' + label";
    let javascript = "await trace(label, hold);\nreturn 'did ' + label;";
    let app = app().written_in(language).tool("work", python, javascript).tool("gated", python, javascript);
    app.idempotent_tool("again", python, javascript)
}

/// Starts `alice`'s run of the workflow `flow` on the thread `t`.
async fn submit_flow(app: &TestApp, input: Value) -> ApiRun {
    app.user("alice").submit_run(json!({ "route": "/flow#workflow", "input": input, "thread_id": "t" })).await
}

/// Starts the app with sign-in, and gives `alice` a thread with this agent.
async fn started(app: AppBuilder, agent: &str) -> (TestApp, ApiThread) {
    let app = app.with_users().start().await;
    let thread = app.user("alice").create(agent).await;
    (app, thread)
}

/// Crashes the server, and returns the thread as `alice` finds it on the next one.
async fn after_crash(app: &mut TestApp, thread: &ApiThread) -> ApiThread {
    app.crash().await;
    app.user("alice").thread(&thread.id)
}

/// Every label that was traced, in order.
fn traces(app: &TestApp) -> Vec<String> {
    app.folder.read("trace.log").lines().map(Into::into).collect()
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{part:?} is not in {text}");
}
