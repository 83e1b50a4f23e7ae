use everthread_app::Endpoints;
use serde_json::{Value, json};

use crate::fixture::Fixture;

fn with(files: &[&str]) -> Fixture {
    files.iter().fold(Fixture::new(), |fixture, file| fixture.file(&format!("endpoints/{file}"), ""))
}

/// The file that answers `METHOD a/b`, and its parameters.
fn find(endpoints: &Endpoints, request: &str) -> Option<(String, Value)> {
    let (method, path) = request.split_once(' ').unwrap();
    let (file, params) = endpoints.find(method, &path.split('/').map(String::from).collect::<Vec<_>>())?;
    Some((file.strip_prefix("endpoints").unwrap().display().to_string(), params.into()))
}

#[test]
fn static_beats_dynamic_beats_catch_all_from_the_left() {
    let routes = [
        ("GET notes", "notes/index.ts", json!({})),
        ("POST notes", "notes.Post.py", json!({})),
        ("GET notes/new", "notes/new.js", json!({})),
        ("GET notes/7", "notes/[id].py", json!({"id": "7"})),
        ("DELETE notes/new", "notes/[key].delete.mjs", json!({"key": "new"})),
        ("GET notes/7/tags", "notes/[*].py", json!({"*": "7/tags"})),
        ("PUT notes", "notes/[*].put.py", json!({"*": ""})),
        ("GET a/b/tags", "[kind]/[id]/tags.py", json!({"kind": "a", "id": "b"})),
        ("GET report.csv", "report.csv.py", json!({})),
    ];
    let endpoints = with(&routes.each_ref().map(|route| route.1)).app().endpoints;
    assert_eq!(endpoints.files().count(), routes.len());
    for (request, file, params) in routes {
        assert_eq!(find(&endpoints, request), Some((file.into(), params)), "{request}");
    }
    for request in ["PATCH notes", "POST notes/7", "GET a/b", "GET a//tags", "GET a/b/tags/c", "GET Notes"] {
        assert_eq!(find(&endpoints, request), None, "{request}");
    }
}

#[test]
fn no_route_matches_a_reserved_first_segment() {
    let endpoints = with(&["[name].py", "[*].py", "notes/stop.py"]).app().endpoints;
    for path in ["messages", "fs/a", "stop", "stream", "interrupts/1", "_x", ""] {
        assert_eq!(find(&endpoints, &format!("GET {path}")), None, "{path}");
    }
    assert_eq!(endpoints.find("GET", &[]), None);
    assert_eq!(find(&endpoints, "GET notes/stop").unwrap().0, "notes/stop.py");
    assert_eq!(find(&endpoints, "GET stops").unwrap().0, "[name].py");
}

#[test]
fn helpers_tests_and_links_back_up_are_no_routes() {
    let skipped = [
        "_db.py",
        "_lib/__init__.py",
        "a/_lib/db.py",
        "test_a.py",
        "a.post.test.ts",
        "a.d.ts",
        "a.md",
        "__pycache__/a.pyc",
        "node_modules/a.js",
    ];
    let app = with(&skipped).link("endpoints/a/up", "..").link("endpoints/root", "..").app();
    assert_eq!(app.endpoints.files().count(), 0);
}

#[test]
fn every_mistake_in_a_route_is_reported_at_once() {
    let mistakes = [
        ("[*]/a.py", "not last"),
        ("[...rest].py", "or `[*]`"),
        ("[id.py", "not a route parameter"),
        ("[id]/[id].py", "twice"),
        ("_admin/stats.py", "`_admin` is reserved"),
        ("_debug.post.py", "`_debug` is reserved"),
        ("a .py", "no space"),
        ("fs/[*].py", "`fs` is reserved"),
        ("index.py", "the thread itself"),
        ("messages.post.py", "`messages` is reserved"),
        ("notes.psot.py", "did you mean `.post`?"),
    ];
    with(&mistakes.map(|(file, _)| file)).reports(&mistakes);
}

#[test]
fn two_files_for_one_route_and_method_are_an_error() {
    for files in [["a.js", "a.py"], ["a/index.py", "a.get.py"], ["a/[id].put.py", "a/[key].PUT.py"]] {
        with(&files).reports(&[(files[1], &format!("also answered by endpoints/{}", files[0]))]);
    }
}

#[test]
fn a_misnamed_folder_gets_a_warning() {
    Fixture::new().touch(&["endpoint/notes.py"]).reports(&[("endpoint", "rename it to `endpoints`")]);
}
