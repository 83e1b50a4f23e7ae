//! `everthread test` and `everthread eval`, and the request behind a reply.

mod eval;
mod expectations;
mod from_thread;
mod mistakes;
mod recordings;
mod requests;
mod trials;

use everthread_testkit::{Folder, Model, traced_tool};

const SUPPORT: &str = "---
tools: [lookup_order, refund, wipe, askUser]
approve: { refund: true }
---
You help customers. Today is {{ today }}.";

/// An app with the agent `support`, whose model nobody answers for.
fn shop() -> Folder {
    shop_at("http://127.0.0.1:9/v1")
}

async fn shop_with_model() -> (Folder, Model) {
    let model = Model::start().await;
    (shop_at(&model.url), model)
}

fn shop_at(url: &str) -> Folder {
    let shop = Folder::default();
    let provider = format!("[providers.mock]\nbase_url = '{url}'\napi_key = 'sk-the-shops-own-key'\nattempts = 1");
    shop.write("everthread.toml", format!("model = 'mock/m'\n{provider}\nprice = {{ input = 1000, output = 2000 }}\n"));
    shop.write("agents/support/agent.md", SUPPORT);
    shop.write("tools/lookup_order.py", "def lookup_order(order_id: str) -> dict:\n    return {'total': 89}\n");
    shop.write(
        "tools/refund.py",
        "def refund(amount: int, ctx) -> str:\n    return f'{amount} by {ctx.approved_by}'\n",
    );
    shop.write("tools/wipe.py", traced_tool("wipe"));
    shop
}

fn add_settings(app: &Folder, toml: &str) {
    app.write("everthread.toml", app.read("everthread.toml") + toml);
}

/// Asserts that the texts come in this order, whatever white space is within them.
#[track_caller]
fn assert_says(said: &str, texts: &[&str]) {
    let squeeze = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    texts.iter().fold(squeeze(said), |rest, text| match rest.split_once(&squeeze(text)) {
        Some((_, rest)) => rest.into(),
        None => panic!("no {text:?} at its place in:\n{said}"),
    });
}

async fn failure_of(app: &Folder, args: &str) -> String {
    let (code, said) = app.run(args).await;
    assert_eq!(code, 1, "{said}");
    said
}
