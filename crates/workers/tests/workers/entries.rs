//! Loading and calling endpoints and policies.

use everthread_workers::Kind;
use serde_json::json;

use crate::app::{App, Echo, IDENTITY, Language};

#[tokio::test]
async fn an_endpoint_is_answered_in_one_form_whatever_it_returns() {
    let request = json!({"params": {"id": "7"}, "user": {"id": "al"}, "body": null, "body_base64": "/wA="});
    let scenarios = [
        (
            "[request.params['id'], request['user'].id]",
            "[request.params.id, request.user.id]",
            json!({"status": 200, "headers": [], "json": ["7", "al"]}),
        ),
        (
            "Response(request.body, 201, {'x-a': 'b'})",
            "new Response(request.body, 201, {'x-a': 'b'})",
            json!({"status": 201, "headers": [["x-a", "b"]], "base64": "/wA="}),
        ),
        ("Response('hi')", "new Response('hi')", json!({"status": 200, "headers": [], "text": "hi"})),
        ("Response(None, 204)", "new Response(null, 204)", json!({"status": 204, "headers": []})),
    ];
    for language in Language::all() {
        let app = App::new();
        // The names differ only in what a module's name cannot hold.
        for ((python, node, expected), name) in scenarios.iter().zip(["[id].post", "[id]_post", "[*]", "a b"]) {
            let source = language.pick(
                format!("from everthread import Response\ndef endpoint(request): return {python}"),
                format!("import {{ Response }} from 'everthread'; export default (request) => {node}"),
            );
            let file = app.write(&format!("notes/{name}.{}", language.pick("py", "mjs")), &source);
            assert_eq!(app.workers.check(Kind::Endpoint, &file).await, Ok(()));
            let answer = app.workers.run(Kind::Endpoint, &file, &request, &IDENTITY, &Echo).await;
            assert_eq!(answer.as_ref(), Ok(expected), "{source}");
        }
    }
}

#[tokio::test]
async fn a_policy_lists_its_hooks_and_is_refused_if_one_would_never_run() {
    for language in Language::all() {
        let app = App::new();
        let policy = |names: &[&str]| {
            let hook = |name| {
                language.pick(
                    format!("def {name}(request): return request.thread and request.thread.owner\n"),
                    format!("export const {name} = (request) => request.thread?.owner;\n"),
                )
            };
            let source: String = names.iter().map(hook).collect();
            app.write(&format!("{}/policy.{}", names.concat(), language.pick("py", "mjs")), &source)
        };
        let file = policy(&["middleware", "thread_access"]);
        assert_eq!(app.workers.describe_policy(&file).await.unwrap(), ["middleware", "thread_access"]);
        assert_eq!(
            app.workers.ask_policy(&file, "thread_access", &json!({"thread": {"owner": "al"}})).await,
            Ok(json!("al"))
        );
        assert_eq!(app.workers.ask_policy(&file, "middleware", &json!({})).await, Ok(json!(null)));

        app.workers.describe_policy(&policy(&["helper"])).await.unwrap_err();
        for miss in ["thread_acess", "ThreadAccess", "authentication"] {
            let error = app.workers.describe_policy(&policy(&["middleware", miss])).await.unwrap_err();
            assert!(error.message.contains(miss), "{error}");
        }
    }
}

#[tokio::test]
async fn a_python_function_that_cannot_be_called_is_refused_when_it_is_loaded() {
    let scenarios = [
        ("def handle(message): pass", "there is no function `handler`"),
        ("handler = 1", "`handler` is not a function"),
        ("def handler(message): yield", "`handler` is a generator"),
        ("def handler(message, ctx, more): pass", "`handler` has a parameter `more` that nothing fills"),
    ];
    let app = App::new();
    for (n, (source, message)) in scenarios.into_iter().enumerate().filter(|_| Language::Python.is_installed()) {
        let file = app.write(&format!("{n}/handler.py"), source);
        assert_eq!(app.workers.check(Kind::Handler, &file).await.unwrap_err().message, message);
    }
}
