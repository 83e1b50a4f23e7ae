//! The server's side of the console: its files, its cookie and the load errors. `console/tests` drives the page.

mod app;
mod timeline;

use everthread_testkit::*;

#[tokio::test]
async fn the_page_needs_no_credential_and_comes_with_a_strict_policy() {
    let app = app().with_users().start().await;
    for path in ["/", "/console", "/console/threads/t"] {
        let page = app.get(path).await;
        assert_eq!((page.status, page.header("content-type")), (200, "text/html"), "{path}");
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
    }
    assert_eq!(app.get("/console/assets/gone.js").await.status, 404);
}

#[tokio::test]
async fn the_cookie_is_a_credential_only_for_the_servers_own_pages() {
    let app = app().with_users().start().await;
    assert_eq!(app.post("/api/session", json!({})).await.refusal(), 401);
    let signed_in = app.user("alice").post("/api/session", json!({})).await;
    let (cookie, attributes) = signed_in.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; Max-Age=2592000; HttpOnly; SameSite=Strict");

    let browser = app.with_header("cookie", &format!("theme=dark; {cookie}"));
    assert_eq!(browser.get("/api/me").await.ok()["id"], "alice");
    for (header, value, status) in [
        ("sec-fetch-site", "same-origin", 200),
        ("origin", &app.url, 200),
        ("sec-fetch-site", "same-site", 401),
        ("sec-fetch-site", "cross-site", 401),
        ("origin", "http://127.0.0.1:1", 401),
        ("origin", "null", 401),
    ] {
        assert_eq!(browser.with_header(header, value).wait("t", "hi").await.status, status, "{header}: {value}");
    }
    assert!(browser.delete("/api/session").await.header("set-cookie").contains("=; Path=/; Max-Age=0;"));
}

#[tokio::test]
async fn dev_shows_administrators_the_errors_of_the_latest_save() {
    let app = app().with_users().dev().start().await;
    let problems = async |user| app.user(user).get("/api/problems").await.ok();
    app.folder.write("agents/chat/agent.md", "---\nmodle: x\n---\n");
    eventually("the error shows", async || problems("root").await["problems"] != json!([])).await;
    assert_has(&problems("root").await["problems"][0], json!({ "file": "agents/chat/agent.md", "line": 2 }));
    assert_eq!(problems("alice").await, json!({ "watching": false, "problems": [] }));
    app.folder.write("agents/chat/agent.md", "Mended.");
    eventually("it is gone", async || problems("root").await == json!({ "watching": true, "problems": [] })).await;
}
