//! Runs one function from each place that has a `ctx`.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Entry {
    Tool,
    Handler,
    Workflow,
    Endpoint,
}

pub(super) const ENTRIES: [Entry; 4] = [Entry::Tool, Entry::Handler, Entry::Workflow, Entry::Endpoint];

/// A thread of `alice`, with `KEY` in its `env`, on which one entry runs the function.
pub(super) struct Probe {
    pub(super) entry: Entry,
    pub(super) thread: ApiThread,
    pub(super) socket: Socket,
}

/// An app whose four entries each call a function with this body. It has `ctx`, `label`, and `refusal(attempt)`, which
/// gives the text of the `ContextError` that `attempt` raises.
pub(super) fn probed(language: Language, python: &str, javascript: &str) -> AppBuilder {
    let python_refusal = "
        async def refusal(attempt):
            try:
                await attempt()
            except ContextError as error:
                return str(error)";
    let python = format!("{}async def run(ctx, label):\n{}", indented(python_refusal, 0), indented(python, 4));
    let javascript = format!(
        "const refusal = (attempt) => attempt().then(() => null, (e) => e instanceof ContextError && e.message);
        async function run(ctx, label) {{\n{javascript}\n}}\n"
    );
    let both = |own_python: &str, own_javascript: &str| {
        (python.clone() + &indented(own_python, 0), javascript.clone() + own_javascript)
    };
    let tools = "tools: [work, gated, probe]\napprove: [gated]";
    let tool = both("return await run(ctx, label)", "return run(ctx, label);");
    let handler = both(
        "
        if text.startswith('probe '):
            await ctx.emit('probed', await run(ctx, text[6:]))",
        "if (text.startsWith('probe ')) await ctx.emit('probed', await run(ctx, text.slice(6)));",
    );
    let workflow = both(
        "return await run(ctx, input['label']) if 'label' in input else None",
        "return 'label' in input ? run(ctx, input.label) : null;",
    );
    let endpoint = both("return await run(ctx, request.query['label'])", "return run(ctx, request.query.label);");
    let app = app_in(language).with_users().agent("chat", tools).tool("probe", &tool.0, &tool.1);
    let app = app.handler("relay", tools, &handler.0, &handler.1).workflow("flow", tools, &workflow.0, &workflow.1);
    let scouted = |app: AppBuilder, agent: &str| {
        app.agent(&format!("{agent}/subagents/scout"), "description: Looks around.\nbackground: true")
    };
    ["chat", "relay", "flow"].into_iter().fold(app.endpoint("probe", &endpoint.0, &endpoint.1), scouted)
}

impl Entry {
    pub(super) async fn on(self, app: &TestApp) -> Probe {
        let agent = if self == Self::Handler { "relay" } else { "chat" };
        let thread = app.user("alice").create_with(json!({ "agent_id": agent, "env": { "KEY": "k" } })).await;
        Probe { entry: self, socket: thread.watch("").await, thread }
    }
}

impl Probe {
    /// What the function returned, or the error that a client sees.
    pub(super) async fn try_run(&mut self, app: &TestApp, label: &str) -> Result<Value, String> {
        let of_reply = |reply: Reply| match reply.status {
            200 => Ok(reply.json),
            500.. => Err(reply.message().into()),
            _ => panic!("{} {}", reply.status, reply.json),
        };
        let Self { entry, thread, socket } = self;
        match entry {
            Entry::Endpoint => of_reply(thread.get(&format!("/probe?label={label}")).await),
            Entry::Workflow => {
                of_reply(thread.client.using_workflow("flow").wait_with(&thread.id, json!({ "label": label })).await)
            }
            Entry::Tool => {
                thread.say(&app.script([call("probe", json!({ "label": label }))])).await;
                let result = socket.find(|frame| frame["data"]["role"] == "tool").await["data"].take();
                let content = text_of(&result["content"]);
                assert!(thread.settled().await.starts_with("idle"), "{}", thread.status().await);
                if result["tool_status"] == "success" { Ok(content.parse().unwrap()) } else { Err(content) }
            }
            Entry::Handler => {
                thread.say(&format!("probe {label}")).await;
                let ends = |frame: &Value| frame["eventType"] == "probed" || frame["eventType"] == "handler_error";
                let mut event = socket.find(ends).await;
                thread.settled().await;
                if event["eventType"] == "probed" {
                    Ok(event["data"].take())
                } else {
                    Err(text_of(&event["data"]["error"]))
                }
            }
        }
    }

    pub(super) async fn run(&mut self, app: &TestApp) -> Value {
        self.try_run(app, "plain").await.unwrap_or_else(|error| panic!("{:?}: {error}", self.entry))
    }
}

/// Runs the function from each entry, on a thread of its own.
pub(super) async fn from_each_entry(app: &TestApp) -> Vec<(Probe, Value)> {
    let mut outcomes = Vec::new();
    for entry in ENTRIES {
        let mut probe = entry.on(app).await;
        let returned = probe.run(app).await;
        outcomes.push((probe, returned));
    }
    outcomes
}
