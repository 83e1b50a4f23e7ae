use everthread_app::{Backing, PromptVars};
use serde_json::{Map, json};

use crate::fixture::{AGENT, Fixture};

const SIDE_B: &str = "agents/chat/side_b.md";
const SCOUT: &str = "agents/chat/subagents/scout/agent.md";

/// `chat` with this front matter and no prompt, and these files beside it.
fn chat(yaml: &str, files: &[&str]) -> Fixture {
    let fixture = Fixture::empty().file(AGENT, format!("---\n{yaml}\n---\n"));
    files.iter().fold(fixture, |fixture, file| fixture.file(&format!("agents/chat/{file}"), ""))
}

fn handler(file: &str) -> Backing {
    Backing::Handler(format!("agents/chat/{file}").into())
}

#[test]
fn each_side_takes_each_backing() {
    for (yaml, files, a, b) in [
        ("", &[][..], Backing::Prompt, Backing::Human),
        ("side_a: handler", &["handler.py", "handler.test.ts"], handler("handler.py"), Backing::Human),
        ("side_b: handler", &["handler.ts"], Backing::Prompt, handler("handler.ts")),
        ("side_a: Human\nside_b: prompt", &["side_b.md"], Backing::Human, Backing::Prompt),
        (
            "side_a: handler\nside_b: handler",
            &["handler.js", "handler_b.mjs"],
            handler("handler.js"),
            handler("handler_b.mjs"),
        ),
    ] {
        let agent = chat(yaml, files).agent();
        assert_eq!((&agent.side_a, &agent.side_b), (&a, &b));
        assert_eq!(agent.side_b_prompt.is_some(), b.name() == "prompt");
        assert_eq!((agent.max_session_turns, agent.background, &agent.workflow), (20, false, &None));
    }
}

#[test]
fn side_b_is_a_template_whose_failures_name_its_own_file() {
    let agent = chat("side_b: prompt\nmax_session_turns: 2", &[])
        .file(SIDE_B, "\u{feff}\r\nScore {{ context.n + 1 }}.\r\n")
        .agent();
    let render = |context: serde_json::Value| {
        let vars = PromptVars {
            user: &json!({}),
            today: "",
            params: &Map::new(),
            context: context.as_object().unwrap(),
            state: &Map::new(),
        };
        agent.side_b_prompt.as_ref().unwrap().render(&vars)
    };
    assert_eq!((render(json!({"n": 1})).unwrap().as_str(), agent.max_session_turns), ("Score 2.", 2));
    assert!(render(json!({"n": []})).unwrap_err().to_string().starts_with("line 2 of side_b.md"));
}

#[test]
fn mistakes_in_side_b_are_reported_there() {
    chat("side_b: prompt", &[])
        .file(SIDE_B, "---\ntitle: B\n---\nIt is {{ todya }}.")
        .reports(&[("side_b.md:1", "no front matter"), ("side_b.md:4", "did you mean `today`?")]);
}

#[test]
fn each_mistake_about_sides_is_reported_once() {
    for (yaml, files, place, words) in [
        ("side_a: human", &[][..], "agent.md:2", "both sides are human"),
        ("side_a: handler", &[], "agent.md:2", "add `handler.py`"),
        ("side_a: handler", &["Handlers.cjs"], "agent.md:2", "rename `Handlers.cjs` to `handler.js`"),
        ("side_a: handler\nside_b: handler", &["handler.py"], "agent.md:3", "add `handler_b.py`"),
        ("side_a: handler", &["handler.js", "handler.py"], "handler.py", "also defined by agents/chat/handler.js"),
        ("side_a: handlr", &["handler.py"], "agent.md:2", "did you mean `handler`?"),
        ("sideA: handler", &["handler.py"], "agent.md:2", "did you mean `side_a`?"),
        ("side_b: prompt", &["side-b.md"], "agent.md:2", "rename `side-b.md`"),
        ("", &["handler.py"], "handler.py", "warning: no side uses"),
        ("", &["side_b.md"], "side_b.md", "warning: no side uses"),
        ("side_b: handler", &["handler.py", "handler_b.py"], "handler_b.py", "only when both sides"),
        ("", &["relay/handler.py"], "handler.py", "warning: no agent uses"),
        ("max_session_turns: 4", &[], "agent.md:2", "warning: `max_session_turns` has no effect"),
        ("side_b: prompt\nmax_session_turns: 0", &["side_b.md"], "agent.md:3", "out of range"),
        ("background: true", &[], "agent.md:2", "only a subagent"),
    ] {
        chat(yaml, files).reports(&[(place, words)]);
    }
}

#[test]
fn a_prompt_that_no_side_uses_gets_a_warning() {
    Fixture::new()
        .front("side_a: handler")
        .touch(&["agents/chat/handler.py"])
        .reports(&[("agent.md:4", "warning: this text is unused")]);
}

#[test]
fn only_a_background_subagent_has_other_sides() {
    let scout = |yaml| {
        Fixture::new().file(SCOUT, format!("---\n{yaml}\n---\n")).touch(&["agents/chat/subagents/scout/side_b.md"])
    };
    let agent = scout("side_b: prompt\nbackground: true").agent();
    assert_eq!((agent.subagents[0].background, &agent.subagents[0].side_b), (true, &Backing::Prompt));
    scout("side_a: prompt\nside_b: prompt").reports(&[("scout/agent.md:3", "add `background: true`")]);
    scout("side_b: prompt\nbackgrund: true").reports(&[("scout/agent.md:3", "did you mean `background`?")]);
}

#[test]
fn a_model_must_be_usable_only_if_a_prompt_calls_it() {
    let relay = || chat("model: openai/m\nside_a: handler", &["handler.py"]);
    assert!(!relay().agent().models.is_empty());
    relay().file(SCOUT, "---\nmodel: scripted/own\n---\n").app();
    relay().touch(&[SCOUT, "agents/chat/subagents/other/agent.md"]).reports(&[("chat/agent.md:2", "OPENAI_API_KEY")]);
    chat("model: openai/m\nside_a: human\nside_b: prompt", &["side_b.md"]).reports(&[("agent.md:2", "OPENAI_API_KEY")]);
    chat("model: opnai/m\nside_a: handler", &["handler.py"]).reports(&[("agent.md:2", "did you mean `openai`?")]);
}
