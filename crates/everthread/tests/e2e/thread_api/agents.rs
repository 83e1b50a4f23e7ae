//! §5: the agents that a caller may start a thread with.

use super::*;

fn agents() -> AppBuilder {
    app()
        .agent("chat", "title: Chat\ndescription: Talks.\nicon: speech")
        .agent("chat/subagents/helper", "description: Helps.")
        .agent("backstage", "primary: false")
        .agent("shop/till", "roles: [staff]")
}

async fn listed(client: &Client, query: &str) -> Vec<Value> {
    let mut agents = client.list(&format!("/api/agents?{query}"), "agents").await;
    agents.sort_by_key(|agent| agent["id"].to_string());
    agents
}

#[tokio::test]
async fn s5_1_3_4_5_an_entry_describes_its_agent() {
    let (_app, thread) = started(agents()).await;
    let plain = json!({
        "id": "backstage", "name": "backstage", "title": "backstage", "description": null, "icon": null,
        "primary": false, "side_a_backing": "prompt", "side_b_backing": "human",
    });
    let described = json!({
        "id": "chat", "name": "chat", "title": "Chat", "description": "Talks.", "icon": "speech",
        "primary": true, "side_a_backing": "prompt", "side_b_backing": "human",
    });
    assert_eq!(listed(&thread.client, "").await, [plain, described]);
}

#[tokio::test]
async fn s5_2_6_7_and_s6_5_exactly_the_listed_agents_can_be_created() {
    let (app, _) = started(agents()).await;
    let all = json!(["backstage", "chat", "shop/till"]);
    for (name, creatable) in [("alice", json!(["backstage", "chat"])), ("sam", all.clone()), ("root", all)] {
        let caller = app.user(name);
        assert_eq!(each(&listed(&caller, "").await, "/id"), creatable);
        for id in ["backstage", "chat", "shop/till", "helper", "chat/subagents/helper", "/chat#agent", "/chat", ""] {
            let reply = caller.post("/api/threads", json!({ "agent_id": id })).await;
            if creatable.as_array().unwrap().contains(&id.into()) {
                assert_eq!(reply.ok()["agent_id"], id);
            } else {
                assert_eq!(reply.refusal(), 404, "{name} {id}");
            }
        }
    }
}

#[tokio::test]
async fn s5_8_primary_leaves_out_the_others() {
    let (app, _) = started(agents()).await;
    assert_eq!(each(&listed(&app.user("sam"), "primary=true").await, "/id"), json!(["chat", "shop/till"]));
    assert_eq!(listed(&app.user("sam"), "primary=false").await.len(), 3);
}
