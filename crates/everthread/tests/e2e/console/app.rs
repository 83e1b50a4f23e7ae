//! `/api/app`, and a thread as a case.

use everthread_testkit::*;

#[tokio::test]
async fn a_caller_is_told_of_the_routes_that_their_roles_admit_and_only_an_operator_of_a_prompt() {
    let agent =
        "---\nroles: [staff]\ntools: [writeFile]\napprove: { writeFile: { by: [boss] } }\n---\nHello {{ user.id }}.";
    let app = app().with_tenants().file("agents/desk/agent.md", agent).start().await;
    let routes = async |user| each(&app.user(user).list("/api/app", "routes").await, "/route");
    assert_eq!(routes("acme/alice").await, json!(["/chat#agent"]));
    assert_eq!(routes("acme/root").await, json!(["/chat#agent", "/desk#agent"]));

    let path = "/api/app/routes/%2Fdesk%23agent";
    let definition = app.user("root").get(path).await.ok();
    assert_has(&definition, json!({ "prompt": "Hello {{ user.id }}.", "file": "agents/desk/agent.md" }));
    let approval = json!({ "by": ["boss"], "conditional": false });
    assert_has(&definition["tools"][0], json!({ "name": "writeFile", "approval": approval }));
    assert_eq!(app.user("acme/root").get(path).await.code(), (403, "administrator_required"));
    assert_eq!(app.user("root").get("/api/app/routes/%2Fnone%23agent").await.status, 404);
}

#[tokio::test]
async fn an_operator_reads_a_thread_as_a_case_and_only_dev_saves_it() {
    for is_dev in [true, false] {
        let app = if is_dev { app().dev() } else { app() }.with_users().start().await;
        let owners = app.user("alice").create("chat").await;
        let thread = owners.through(&app.user("root"));
        assert_eq!(thread.get("/_case").await.code(), (409, "thread_empty"));
        owners.turn("Hello").await;
        assert_eq!(owners.get("/_case").await.code(), (403, "administrator_required"));
        assert_eq!(owners.post("/_case", json!({})).await.code(), (403, "administrator_required"));

        let (case, saved) = (thread.get("/_case").await.ok(), thread.post("/_case", json!({})).await);
        assert!(case["text"].as_str().unwrap().contains("say: Hello"));
        if is_dev {
            assert_eq!(app.folder.read(saved.ok()["file"].as_str().unwrap()), case["text"]);
            assert_eq!(thread.post("/_case", json!({})).await.code(), (409, "case_exists"));
        } else {
            assert_eq!(saved.code(), (409, "dev_required"));
            assert!(!app.folder.path().join("cases").exists());
        }
    }
}
