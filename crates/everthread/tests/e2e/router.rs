//! Walks every route in the OpenAPI document, which is made from the router, so that no new one can forget to
//! check its caller.

use everthread_testkit::*;

const USERS: &str = "
[[auth.tokens]]
user = 'owner'
token = 'owner-0123456789abcdef0123456789'
[[auth.tokens]]
user = 'other'
token = 'other-0123456789abcdef0123456789'
";
const PUBLIC: [&str; 2] = ["/healthz", "/readyz"];
const SECRET: &str = "known-to-the-owner-only";

#[tokio::test]
async fn every_route_refuses_an_anonymous_caller_and_another_user() {
    let app = app().agent("chat", "memory: true\ntools: [runBash]").config(USERS).start().await;
    let [owner, other] = ["owner", "other"]
        .map(|name| app.with_header("authorization", &format!("Bearer {name}-0123456789abcdef0123456789")));
    let remember = ("remember", json!({ "data": {}, "content": SECRET }));
    let script = app.script([calls([remember, ("runBash", json!({ "command": SECRET }))])]);
    let interrupts = owner.park("t", &format!("{} {SECRET}", &*script)).await;
    let owned = async || {
        [owner.state("t").await, owner.get("/memory/candidates").await.ok(), owner.get("/api/threads/t").await.ok()]
    };
    let before = owned().await;
    let (message, memory) = (&before[0]["values"]["messages"][0]["kwargs"]["id"], &before[1]["candidates"][0]["id"]);

    let run = owner.list("/api/runs", "runs").await.remove(0);

    let document = app.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 25 && paths.contains_key("/api/threads/{thread_id}/fs/{path}"), "{:?}", paths.keys());
    for (template, operations) in paths.iter().filter(|(path, _)| !PUBLIC.contains(&path.as_str())) {
        let path = template.replace("{thread_id}", "t").replace("{message_id}", message.as_str().unwrap());
        let path =
            path.replace("{id}", memory.as_str().unwrap()).replace("{path}", "a").replace("{route}", "%2Fchat%23agent");
        let path = path.replace("{run_id}", run["id"].as_str().unwrap());
        assert!(!path.contains('{'), "this test must be told what {template} addresses");
        // A body that each route takes, so that a refusal is about the caller.
        let body = match template.rsplit('/').next().unwrap() {
            "resume" | "interrupts" => owner.resume_body(&interrupts, "once"),
            _ => {
                json!({ "route": "/chat#agent", "role": "user", "content": "hi", "tags": ["x"], "threadId": "t", "runId": "r", "messages": [] })
            }
        };
        for method in operations.as_object().unwrap().keys() {
            let ask =
                |client: &Client| Reply::to(client.request(method.to_uppercase().parse().unwrap(), &path).json(&body));
            assert_eq!(ask(&app).await.status, 401, "{method} {template}");
            let reply = ask(&other).await;
            let addresses_owner = template.contains("_id}")
                || template.contains("{id}")
                || (template.contains("{route}") && method == "post");
            assert!(!addresses_owner || [403, 404].contains(&reply.status), "{method} {template}: {}", reply.status);
            assert!(!String::from_utf8_lossy(&reply.bytes).contains(SECRET), "{method} {template}");
        }
    }
    assert_eq!(owned().await, before);
}
