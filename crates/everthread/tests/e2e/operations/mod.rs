//! What runs by itself or counts money: events, schedules, the ledger, budgets, retention and erasure.

mod budgets;
mod commands;
mod erasure;
mod events;
mod help_desk;
mod ledger;
mod retention;
mod schedules;
mod webhooks;

use everthread_testkit::*;

/// The scripted model reports 10 tokens of input and 5 of output, so each call costs 0.02.
const PRICE: &str = "[providers.mock.models.m]\nprice = { input = 1000, output = 2000 }";
/// A tick that no test lives to see.
const RARELY: &str = "0 0 29 2 *";

async fn jobs(app: &TestApp, query: &str) -> Vec<Value> {
    app.user("root").list(&format!("/api/jobs?{query}"), "jobs").await
}

async fn until_no_job_is_left(app: &TestApp) {
    eventually("no job is left", async || jobs(app, "").await.is_empty()).await;
}

/// The first job whose latest attempt has failed.
async fn failed_job(app: &TestApp) -> Value {
    let mut found = Vec::new();
    eventually("a job has failed", async || {
        found = jobs(app, "status=failed").await;
        !found.is_empty()
    })
    .await;
    found.remove(0)
}

async fn usage(client: &Client, query: &str) -> Vec<Value> {
    client.list(&format!("/api/usage?{query}"), "groups").await
}

/// Asks for a schedule of `chat` that ticks [`RARELY`], unless `fields` say otherwise.
async fn add_schedule(client: &Client, fields: Value) -> Reply {
    let mut body = json!({ "route": "/chat#agent", "cron": RARELY });
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    client.post("/api/schedules", body).await
}

async fn schedules(client: &Client) -> Vec<Value> {
    client.list("/api/schedules?limit=1000", "schedules").await
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
