//! Walks every route in the OpenAPI document, which is made from the router, so that no new one can forget to
//! check its caller.

use std::collections::BTreeSet;

use everthread_testkit::*;

const SECRET: &str = "known-to-the-owner-only";
const PUBLIC: [&str; 3] = ["get /healthz", "get /readyz", "get /a2a/{agent}/.well-known/agent-card.json"];

/// Each names something of the owner's, and must refuse a stranger.
const ADDRESSED: &[&str] = &[
    "post /ai-sdk/{agent_id}",
    "post /ai-sdk/{agent_id}/{thread_id}/stop",
    "post /v1/responses",
    "get /v1/responses/{response_id}",
    "delete /v1/responses/{response_id}",
    "post /v1/responses/{response_id}/cancel",
    "get /v1/responses/{response_id}/input_items",
    "get /v1/conversations/{thread_id}",
    "post /v1/conversations/{thread_id}",
    "delete /v1/conversations/{thread_id}",
    "get /v1/conversations/{thread_id}/items",
    "get /v1/conversations/{thread_id}/items/{item_id}",
    "delete /v1/conversations/{thread_id}/items/{item_id}",
    "get /langgraph/threads/{thread_id}",
    "patch /langgraph/threads/{thread_id}",
    "delete /langgraph/threads/{thread_id}",
    "post /langgraph/threads/{thread_id}/copy",
    "post /langgraph/threads/{thread_id}/history",
    "get /langgraph/threads/{thread_id}/state",
    "post /langgraph/threads/{thread_id}/state",
    "post /langgraph/threads/{thread_id}/state/checkpoint",
    "get /langgraph/threads/{thread_id}/state/{checkpoint_id}",
    "get /langgraph/threads/{thread_id}/stream",
    "post /langgraph/threads/{thread_id}/stream/events",
    "post /langgraph/threads/{thread_id}/commands",
    "get /langgraph/threads/{thread_id}/runs",
    "post /langgraph/threads/{thread_id}/runs",
    "post /langgraph/threads/{thread_id}/runs/stream",
    "post /langgraph/threads/{thread_id}/runs/wait",
    "get /langgraph/threads/{thread_id}/runs/{run_id}",
    "post /langgraph/threads/{thread_id}/runs/{run_id}/cancel",
    "get /langgraph/threads/{thread_id}/runs/{run_id}/join",
    "get /langgraph/threads/{thread_id}/runs/{run_id}/stream",
    "post /a2a/{agent}",
    "post /agui/{route}",
    "get /threads/{thread_id}",
    "delete /threads/{thread_id}",
    "get /threads/{thread_id}/events",
    "get /threads/{thread_id}/state",
    "get /threads/{thread_id}/turns",
    "get /threads/{thread_id}/pending_interrupts",
    "get /threads/{thread_id}/runs/stream",
    "post /threads/{thread_id}/runs/stream",
    "post /threads/{thread_id}/runs/wait",
    "post /threads/{thread_id}/cancel",
    "post /threads/{thread_id}/resume",
    "post /memory/candidates/{id}/approve",
    "delete /memory/records/{id}",
    "get /api/threads/{thread_id}",
    "patch /api/threads/{thread_id}",
    "delete /api/threads/{thread_id}",
    "get /api/threads/{thread_id}/messages",
    "post /api/threads/{thread_id}/messages",
    "get /api/threads/{thread_id}/messages/{message_id}",
    "delete /api/threads/{thread_id}/messages/{message_id}",
    "post /api/threads/{thread_id}/messages/{message_id}/regenerate",
    "post /api/threads/{thread_id}/messages/{message_id}/edit",
    "put /api/threads/{thread_id}/messages/{message_id}/feedback",
    "get /api/threads/{thread_id}/messages/{message_id}/request",
    "post /api/threads/{thread_id}/_fork",
    "get /api/threads/{thread_id}/_state",
    "patch /api/threads/{thread_id}/_state",
    "delete /api/threads/{thread_id}/_handover",
    "delete /api/rules/{rule_id}",
    "get /api/threads/{thread_id}/interrupts",
    "post /api/threads/{thread_id}/interrupts",
    "get /api/threads/{thread_id}/_usage",
    "get /api/threads/{thread_id}/_timeline",
    "get /api/threads/{thread_id}/_case",
    "post /api/threads/{thread_id}/_case",
    "get /api/app/routes/{route}",
    "get /api/threads/{thread_id}/stream",
    "get /api/threads/{thread_id}/fs/{path}",
    "post /api/threads/{thread_id}/stop",
    "post /api/runs",
    "get /api/runs/{run_id}",
    "post /api/runs/{run_id}/cancel",
    "post /api/runs/{run_id}/retry",
    "post /api/schedules",
    "delete /api/schedules/{schedule_id}",
    "post /api/schedules/{schedule_id}/run",
    "get /api/jobs",
    "post /api/jobs/{job_id}/retry",
    "delete /api/users/{user_id}?tenant=acme",
];

/// Refuses a stranger too, but in a tool's result.
const MCP: &str = "post /mcp";

/// The one listing that is for staff, and not for the owner.
const HANDOVERS: &str = "get /api/handovers";
/// The one listing that is not for the owner's administrators too.
const RULES: &str = "get /api/rules";

/// Each must hold something for the owner, and nothing for a stranger, also one who asks for the owner's by name.
const LISTINGS: [(&str, &str); 17] = [
    ("get /ai-sdk/{agent_id}/{thread_id}/messages", "/messages"),
    ("post /langgraph/threads/search", ""),
    ("get /memory/candidates", "/candidates"),
    ("get /memory/records", "/records"),
    ("get /api/threads", "/threads"),
    ("get /api/threads?tenant=acme&user_id=alice", "/threads"),
    ("get /api/threads?tenant=acme&search=owner", "/threads"),
    (HANDOVERS, "/threads"),
    ("get /api/feedback?tenant=acme", "/feedback"),
    ("get /api/decisions", "/decisions"),
    (RULES, "/rules"),
    ("get /api/interrupts", "/interrupts"),
    ("get /api/runs", "/runs"),
    ("get /api/runs?tenant=acme&thread_id=t", "/runs"),
    ("get /api/schedules", "/schedules"),
    ("get /api/schedules?tenant=acme&user_id=alice", "/schedules"),
    ("get /api/usage?group_by=tenant&tenant=acme", "/groups"),
];

/// These may succeed for a stranger, but must show and change nothing of the owner's.
const OTHERS: &[&str] = &[
    "get /ai-sdk/{agent_id}/{thread_id}/stream",
    "get /v1/models",
    "get /v1/models/{model}",
    "post /v1/chat/completions",
    "post /v1/conversations",
    "get /langgraph/info",
    "post /langgraph/assistants/search",
    "get /langgraph/assistants/{assistant_id}",
    "get /langgraph/assistants/{assistant_id}/graph",
    "get /langgraph/assistants/{assistant_id}/schemas",
    "get /langgraph/assistants/{assistant_id}/subgraphs",
    "get /langgraph/assistants/{assistant_id}/subgraphs/{namespace}",
    "post /langgraph/threads",
    "post /langgraph/runs",
    "post /langgraph/runs/stream",
    "post /langgraph/runs/wait",
    "post /memory/candidates/{id}/reject",
    "get /metrics",
    "get /agui/{route}",
    "get /mcp",
    "delete /mcp",
    "post /threads",
    "post /api/threads",
    "get /api/agents",
    "get /api/app",
    "get /api/budgets",
    "get /api/me",
    "get /api/problems",
    "post /api/auth/websocket-ticket",
    "post /api/session",
    "delete /api/session",
    "delete /api/users/alice",
];

struct Scene {
    app: TestApp,
    values: Vec<(&'static str, String)>,
    resume: Value,
}

impl Scene {
    /// `acme/alice` has some of everything, and a thread `t` that waits for her and for `acme`'s staff.
    async fn set(builder: AppBuilder) -> Self {
        let receiver = Receiver::start(Manner::Refuses).await;
        let agent = "memory: true\ntools: [runBash, writeFile]\napprove: { writeFile: { by: [staff] }, handOver: {} }\nhandover: [staff]";
        let app = builder.with_tenants().agent("chat", agent).webhook(&receiver, "").start().await;
        let owner = app.user("acme/alice");
        let rule = Self::hand_over_another(&app, &owner).await;
        let remember = |subject| ("remember", json!({ "data": { "subject": subject }, "content": SECRET }));
        let guarded =
            [("runBash", json!({ "command": SECRET })), ("writeFile", json!({ "path": "a", "content": SECRET }))];
        let script = app.script([calls([remember("a"), remember("b")]), calls(guarded)]);
        let interrupts = owner.park("t", &format!("{} {SECRET}", &*script)).await;
        let candidates = each(&owner.list("/memory/candidates", "candidates").await, "/id");
        owner.post_raw(&format!("/memory/candidates/{}/approve", candidates[1].as_str().unwrap()), "").await.ok();
        let schedule = json!({ "route": "/chat#agent", "cron": "0 0 29 2 *", "input": SECRET });
        let (message, run) =
            (owner.thread("t").messages("").await[0]["id"].take(), owner.runs("").await[0]["id"].take());
        let checkpoint = owner.get("/langgraph/threads/t/state").await.ok()["checkpoint"]["checkpoint_id"].take();
        let values = [
            ("{thread_id}", json!("t")),
            ("{route}", json!("%2Fchat%23agent")),
            ("{agent}", json!("chat")),
            ("{agent_id}", json!("chat")),
            ("{assistant_id}", json!("chat")),
            ("{model}", json!("chat")),
            ("{checkpoint_id}", checkpoint),
            ("{item_id}", json!(format!("msg_{}", message.as_str().unwrap()))),
            ("{response_id}", json!(format!("resp_{}", run.as_str().unwrap()))),
            ("{path}", json!("a")),
            ("{rule_id}", rule),
            ("{user_id}", json!("alice")),
            ("records/{id}", json!(format!("records/{}", candidates[1].as_str().unwrap()))),
            ("{id}", candidates[0].clone()),
            ("{message_id}", message),
            ("{run_id}", run),
            ("{schedule_id}", owner.post("/api/schedules", schedule).await.ok()["id"].take()),
            ("{job_id}", app.user("root").list("/api/jobs", "jobs").await[0]["id"].take()),
        ];
        let values = values.map(|(name, value)| (name, value.as_str().unwrap().into())).into();
        Self { resume: owner.resume_body(&interrupts[..1], "once"), app, values }
    }

    /// Gives the owner a rule, a decision, feedback and a thread that is handed over. Returns the rule's id.
    async fn hand_over_another(app: &TestApp, owner: &Client) -> Value {
        let thread = owner.create("chat").await;
        let asked = thread.park(&app.script([call("handOver", json!({ "reason": SECRET })), say("Wait")])).await;
        thread.resume([answer(&asked[0], "always")]).await.ok();
        thread.settled().await;
        let reply = thread.messages("").await[3]["id"].take();
        let path = thread.path(&format!("/messages/{}/feedback", reply.as_str().unwrap()));
        owner.put(&path, json!({ "score": 1, "comment": SECRET })).await.ok();
        owner.list("/api/rules", "rules").await[0]["id"].take()
    }

    /// With a body that the route takes, so that a refusal is about the caller.
    async fn ask(&self, client: &Client, route: &str) -> Reply {
        let (method, template) = route.split_once(' ').unwrap();
        let path = self.values.iter().fold(template.to_owned(), |path, (name, value)| path.replace(name, value));
        let said = json!([{ "role": "user", "content": "hi" }]);
        let run = json!({ "assistant_id": "chat", "input": { "messages": said } });
        let body = match template.rsplit('/').next().unwrap() {
            "commands" => json!({ "id": 1, "method": "run.start", "params": run }),
            "events" => json!({ "channels": ["values", "messages"] }),
            "state" => json!({ "values": { "a": 1 } }),
            "runs" | "stream" | "wait" if template.starts_with("/langgraph") => run,
            _ if template.starts_with("/langgraph") => json!({}),
            "{agent_id}" => {
                json!({ "id": "t", "message": { "id": "m", "role": "user", "parts": [{ "type": "text", "text": "hi" }] } })
            }
            "completions" => json!({ "model": "chat", "messages": said }),
            "responses" => json!({ "model": "chat", "input": said, "conversation": "t" }),
            _ if template.starts_with("/v1") => json!({ "metadata": { "a": "b" } }),
            "mcp" => crate::protocols::a2a::rpc(
                "tools/call",
                json!({ "name": "chat", "arguments": { "message": "hi", "thread_id": "t" } }),
            ),
            "resume" | "interrupts" => self.resume.clone(),
            "runs" => json!({ "route": "/chat#agent", "thread_id": "t", "input": "hi", "if_busy": "interrupt" }),
            "{agent}" => crate::protocols::a2a::sending("hi", json!({ "contextId": "t" })),
            "schedules" => json!({ "route": "/chat#agent", "thread_id": "t", "cron": "* * * * *" }),
            _ => json!({
                "route": "/chat#agent", "role": "user", "content": "hi", "tags": ["x"], "threadId": "t", "runId": "r",
                "messages": [],
            }),
        };
        Reply::to(client.request(method.to_uppercase().parse().unwrap(), &path).json(&body)).await
    }

    async fn all_of_the_owners(&self) -> Vec<Value> {
        let owner = self.app.user("acme/alice");
        let mut all = vec![owner.state("t").await];
        for (route, name) in LISTINGS {
            let reader = if route == HANDOVERS { &self.app.user("acme/sam") } else { &owner };
            all.push(self.ask(reader, route).await.ok());
            assert_ne!(listed(all.last().unwrap(), name), 0, "{route}");
        }
        all
    }

    async fn walk_as(&self, strangers: &[&str]) {
        let before = self.all_of_the_owners().await;
        for name in strangers {
            let ask = async |route: &str| {
                let reply = self.ask(&self.app.user(name), route).await;
                assert!(!reply.text().contains(SECRET), "{route} as {name}");
                reply
            };
            for route in ADDRESSED {
                let reply = ask(route).await;
                assert!([403, 404].contains(&reply.status), "{route} as {name}: {} {}", reply.status, reply.json);
            }
            assert!(ask(MCP).await.text().contains("(thread_access_denied)"), "{MCP} as {name}");
            for (route, list) in LISTINGS {
                assert_eq!(listed(&ask(route).await.ok(), list), 0, "{route} as {name}");
            }
            for route in OTHERS {
                assert!(ask(route).await.status < 500, "{route} as {name}");
            }
            // Takes away the threads that they have just made.
            self.app.user(name).delete(&format!("/api/users/{}", name.rsplit('/').next().unwrap())).await.ok();
        }
        assert_eq!(self.all_of_the_owners().await, before);
    }
}

/// The length of the list at this pointer.
fn listed(body: &Value, list: &str) -> usize {
    body.pointer(list).and_then(Value::as_array).unwrap_or_else(|| panic!("no {list} in {body}")).len()
}

fn guarded_routes() -> impl Iterator<Item = &'static str> {
    ADDRESSED.iter().chain(OTHERS).copied().chain(LISTINGS.map(|(route, _)| route)).chain([MCP])
}

#[tokio::test]
async fn the_walk_knows_every_route() {
    let document = app().start().await.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap().iter();
    let served =
        paths.flat_map(|(path, all)| all.as_object().unwrap().keys().map(move |method| format!("{method} {path}")));
    let known = BTreeSet::from_iter(guarded_routes().chain(PUBLIC).map(|route| route.split('?').next().unwrap()));
    let unknown = Vec::from_iter(served.filter(|route| !known.contains(route.as_str())));
    assert_eq!(unknown, [""; 0], "add these to one of this file's lists");
}

#[tokio::test]
async fn no_route_gives_anything_to_an_anonymous_caller_another_user_or_another_tenant() {
    let scene = Scene::set(app()).await;
    for route in guarded_routes() {
        assert_eq!(scene.ask(&scene.app, route).await.status, 401, "{route}");
    }
    scene.walk_as(&["zeta/root", "zeta/alice", "zeta/sam", "acme/bob", "alice", "sam"]).await;
}

#[tokio::test]
async fn a_policy_that_admits_everybody_admits_nobody_of_another_tenant() {
    needs!("python3");
    let scene = Scene::set(app().policy("thread_access", "return True", "")).await;
    scene.app.user("acme/bob").thread("t").get("").await.ok();
    scene.walk_as(&["zeta/root", "zeta/alice", "zeta/sam", "alice"]).await;
}

#[tokio::test]
async fn the_tenants_administrator_and_the_operator_see_what_the_owner_does() {
    let scene = Scene::set(app()).await;
    for name in ["acme/root", "root"] {
        scene.app.user(name).thread("t").get("/messages").await.ok();
        for (route, list) in LISTINGS.into_iter().filter(|(route, _)| *route != RULES) {
            assert_ne!(listed(&scene.ask(&scene.app.user(name), route).await.ok(), list), 0, "{route} as {name}");
        }
    }
}
