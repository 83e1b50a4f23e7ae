//! `langgraph.json`, the files named `graph` and `chain`, and a graph's input.

use everthread_app::{App, RouteInput};
use everthread_core::message::Role;
use serde_json::{Value, json};

use crate::fixture::Fixture;

const PROJECT: &str = "langgraph.json";

fn project(keys: Value) -> Fixture {
    Fixture::empty().touch(&["src/shop/agent.py", "web.ts"]).file(PROJECT, format!("{keys:#}"))
}

fn code(app: &App) -> Vec<String> {
    let show = |agent: &everthread_app::Agent| match &agent.runnable {
        Some(code) => format!("{} {}:{}", agent.route, code.file.display(), code.export),
        None => agent.route.to_string(),
    };
    app.agents.iter().map(|agent| show(agent)).collect()
}

fn input(given: Value) -> RouteInput {
    project(json!({ "graphs": { "g": "web.ts" } })).agent().read_input(Some(given)).unwrap()
}

#[test]
fn a_project_names_a_graph_by_its_file_or_its_module() {
    let graphs = json!({
        "by file": " ./src/shop/agent.py : make ",
        "by_module": "shop.agent:graph",
        "described": { "path": "./web.ts", "description": "On the web" },
    });
    let app = project(json!({ "dependencies": ["."], "graphs": graphs })).app();
    let expected = [
        "/by file#graph src/shop/agent.py:make",
        "/by_module#graph src/shop/agent.py:graph",
        "/described#graph web.ts:default",
    ];
    assert_eq!(code(&app), expected);
    assert_eq!(app.project.import_paths, [app.root]);
}

#[test]
fn a_project_loads_as_people_save_it() {
    let saved = "\u{feff}{\r\n\t\"graphs\": {\"g\": \"./web.ts:graph\"},\r\n\t\"env\": \" ./keys.env \"\r\n}\r\n";
    let app = project(json!({})).file(PROJECT, saved).file("keys.env", "\u{feff}TEA=green\r\n").app();
    assert_eq!((code(&app), app.env.get("TEA")), (vec!["/g#graph web.ts:graph".into()], Some("green")));
}

#[test]
fn a_projects_variables_stand_over_the_dotenv_file_and_under_the_environment() {
    let keys = json!({ "graphs": { "g": "web.ts" }, "env": { "A": 1, "B": "project" } });
    let app = project(keys).file(".env", "A=file\nC=file").env("B", "real").app();
    assert_eq!(["A", "B", "C"].map(|name| app.env.get(name).unwrap()), ["1", "real", "file"]);
}

#[test]
fn what_is_not_acted_on_is_named_with_its_line() {
    let keys =
        json!({ "$schema": "", "graphs": { "g": "web.ts" }, "store": {}, "dependencies": ["numpy"], "env": "no.env" });
    project(keys).reports(&[
        (":6", "`store` is not used"),
        (":7", "not installed for you: numpy"),
        (":10", "no file `no.env`"),
    ]);
}

#[test]
fn a_mistake_in_a_project_is_an_error_with_its_line() {
    for (keys, line, words) in [
        (json!({ "graphs": {} }), ":2", "at least one graph"),
        (json!({ "graphs": { "g": "./gone.py:graph" } }), ":3", "no file or module `./gone.py`"),
        (json!({ "graphs": { "g": 7 } }), ":3", "has no path"),
        (json!({ "graphs": { "a#b": "web.ts" } }), ":3", "cannot be part of a route"),
        (json!({ "dependencies": ["./gone"], "graphs": { "g": "web.ts" } }), ":3", "no folder `./gone`"),
        (json!({ "env": 7, "graphs": { "g": "web.ts" } }), ":2", "`env` must be"),
    ] {
        assert!(project(keys).reports(&[(line, words)]).1[0].is_error());
    }
    project(json!({})).file(PROJECT, "{\n\"graphs\": {,}}").reports(&[("langgraph.json:2", "not a JSON object")]);
}

#[test]
fn a_folder_with_a_listed_graphs_name_gives_it_settings() {
    let app =
        project(json!({ "graphs": { "g": "web.ts" } })).file("agents/g/agent.md", "---\nroles: [staff]\n---\n").app();
    assert_eq!((code(&app), app.agents[0].roles[0].as_str()), (vec!["/g#graph web.ts:default".into()], "staff"));
}

#[test]
fn a_folder_may_have_an_agent_a_graph_and_a_chain() {
    let app = Fixture::new()
        .file("agents/chat/graph.py", "graph = 1")
        .file("agents/chat/chain.ts", "export const chain = 1")
        .app();
    assert_eq!(
        code(&app),
        ["/chat#agent", "/chat#graph agents/chat/graph.py:graph", "/chat#chain agents/chat/chain.ts:chain"]
    );
}

#[test]
fn a_helper_that_has_a_reserved_name_stays_a_plain_module() {
    let fixture = Fixture::new()
        .file("agents/chat/graph.py", "def plot(): ...")
        .file("agents/flow/chain.py", "chain = 1")
        .touch(&["agents/flow/workflow.py"]);
    let (app, problems) =
        fixture.reports(&[("chat/graph.py", "exports no graph"), ("flow/chain.py", "beside a workflow")]);
    assert_eq!(code(&app), ["/chat#agent", "/flow#workflow"]);
    assert!(!problems.iter().any(|problem| problem.is_error()));
}

#[test]
fn a_projects_own_file_named_workflow_is_no_workflow() {
    let app = project(json!({ "graphs": { "g": "agents/listed/workflow.ts" } }))
        .touch(&["agents/listed/workflow.ts", "agents/built/tools/search.py"])
        .file("agents/built/workflow.py", "workflow = StateGraph(State)")
        .file("agents/ours/workflow.py", "def workflow(input): return StateGraph(State)")
        .app();
    assert_eq!(code(&app), ["/g#graph agents/listed/workflow.ts:default", "/ours#workflow"]);
}

#[test]
fn a_message_has_one_id_in_the_graphs_input_and_in_the_thread() {
    let RouteInput { messages, value, .. } =
        input(json!({ "messages": [{ "type": "human", "content": "Hi" }], "n": 1 }));
    assert_eq!(
        value,
        Some(json!({ "messages": [{ "type": "human", "content": "Hi", "id": messages[0].id }], "n": 1 }))
    );
}

#[test]
fn the_thread_copies_only_what_makes_a_conversation() {
    let calls = json!([{ "id": "a", "name": "look", "args": {} }, { "id": "unanswered", "name": "look", "args": {} }]);
    let given = json!({ "messages": [
    7,
    { "type": "ai", "content": "", "tool_calls": calls },
    { "type": "tool", "content": "Found", "tool_call_id": "a" },
    { "type": "tool", "content": "Stray", "tool_call_id": "unknown" },
] });
    let RouteInput { messages, value, .. } = input(given);
    let copied = Vec::from_iter(messages.iter().map(|it| (it.role, it.calls().count())));
    assert_eq!(copied, [(Role::Assistant, 1), (Role::Tool, 0)]);
    assert_eq!(value.unwrap()["messages"].as_array().unwrap().len(), 4);
}
