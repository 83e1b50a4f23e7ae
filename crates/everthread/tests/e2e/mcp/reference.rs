//! The protocol's own reference servers, over stdio.

use super::*;

const EVERYTHING: &str = "node_modules/.bin/mcp-server-everything";
const FILESYSTEM: &str = "node_modules/.bin/mcp-server-filesystem";

fn with_everything() -> AppBuilder {
    let server = format!("[mcp.all]\ncommand = ['{}', 'stdio']\nenv = {{ GIVEN = '${{SHARED}}' }}", path(EVERYTHING));
    app().with_users().agent("chat", "tools: [all]").file(".env", "SHARED=yes\nPRIVATE=no").config(&server)
}

#[tokio::test]
async fn text_structured_content_and_images_reach_the_model() {
    needs_installed!(EVERYTHING);
    let app = with_everything().start().await;
    let alice = app.user("alice");
    let step = [
        ("all_echo", json!({ "message": "héllo" })),
        ("all_get-structured-content", json!({ "location": "Chicago" })),
        ("all_get-sum", json!({ "a": 1 })),
    ];
    let weather = r#"{"temperature":36,"conditions":"Light rain / drizzle","humidity":82}"#;
    let invalid = error(r#"Invalid arguments for all.get-sum: "b" is a required property"#);
    assert_eq!(results(&app, &alice, step).await, ["Echo: héllo", weather, &invalid]);

    let script = app.script([call("all_get-tiny-image", json!({})), say("A logo")]);
    alice.create("chat").await.turn(&script).await;
    let request = script.requests()[1].to_string();
    assert_eq!(request.matches("data:image/png;base64,iVBORw0KGgo").count(), 1, "{request}");
}

#[tokio::test]
async fn a_child_gets_only_the_variables_that_it_is_given() {
    needs_installed!(EVERYTHING);
    let app = with_everything().start().await;
    let env: Value = results(&app, &app.user("alice"), [("all_get-env", json!({}))]).await[0].parse().unwrap();
    let mut names: Vec<_> = env.as_object().unwrap().keys().collect();
    names.sort();
    assert_eq!((json!(names), &env["GIVEN"]), (json!(["GIVEN", "HOME", "PATH"]), &json!("yes")));
}

#[tokio::test]
async fn two_servers_with_the_same_tools_stay_apart() {
    needs_installed!(FILESYSTEM);
    let server = |name: &str| format!("[mcp.{name}]\ncommand = ['{}', '{name}']", path(FILESYSTEM));
    let app = app().with_users().agent("chat", "tools: [left, right]").config(&server("left")).config(&server("right"));
    let app = app.file("left/a.txt", "on the left").file("right/a.txt", "on the right").start().await;
    let file = |name: &str| app.folder.path().canonicalize().unwrap().join(name);
    let step = [
        ("left_read_text_file", json!({ "path": file("left/a.txt") })),
        ("right_read_text_file", json!({ "path": file("right/a.txt") })),
        ("right_write_file", json!({ "path": file("right/b.txt"), "content": "new" })),
        ("left_read_text_file", json!({ "path": file("right/a.txt") })),
    ];
    let results = results(&app, &app.user("alice"), step).await;
    assert_eq!(results[..2], ["on the left", "on the right"]);
    assert_eq!(app.folder.read("right/b.txt"), "new");
    assert!(results[3].starts_with("Error: Access denied"), "{results:?}");
}
