use std::os::unix::fs::symlink;

use everthread_app::{Env, load};

use crate::fixture::{AGENT, Fixture};

fn ids(fixture: &Fixture) -> Vec<String> {
    fixture.app().agents.iter().map(|agent| agent.id.clone()).collect()
}

#[test]
fn folders_become_routes() {
    let fixture = Fixture::new().touch(&[
        "agents/(staff)/billing/agent.md",
        "agents/chat/deep/agent.md",
        "agents/tools/agent.md",
        "agents/_draft/agent.md",
        "agents/.old/agent.md",
        "agents/chat/tools/agent.md",
        "agents/chat/skills/one/agent.md",
        "agents/chat/subagents/helper/agent.md",
        "agents/AGENTS.md",
    ]);
    let fixture = fixture.file("agents/chat/skills/one/SKILL.md", "---\ndescription: One.\n---\n");
    assert_eq!(ids(&fixture), ["billing", "chat", "chat/deep", "tools"]);
}

#[test]
fn brackets_stay_literal_and_name_parameters() {
    let agent = Fixture::empty().touch(&["agents/hi/[tenant]/[...path]/[[...rest]]/agent.md"]).agent();
    assert_eq!(agent.route.as_str(), "/hi/[tenant]/[...path]/[[...rest]]#agent");
    assert_eq!(agent.params, ["tenant", "path", "rest"]);
}

#[test]
fn a_folder_that_gives_no_route_of_its_own_is_an_error() {
    for (file, words) in [
        ("agents/chat/(again)/agent.md", "also that of agents/chat"),
        ("agents/agent.md", "no name"),
        ("agents/(group)/agent.md", "no name"),
        ("agents/a#b/agent.md", "cannot be part of a route"),
        ("agents/[a/agent.md", "not a route parameter"),
        ("agents/[a]/[a]/agent.md", "twice"),
    ] {
        Fixture::new().touch(&[file]).reports(&[(file, words)]);
    }
}

#[test]
fn links_are_followed_and_loops_are_harmless() {
    let fixture = Fixture::new().touch(&["elsewhere/agent.md"]);
    for (link, target) in [("chat/here", "."), ("chat/up", ".."), ("root", ".."), ("me", "me"), ("far", "../elsewhere")]
    {
        symlink(target, fixture.path().join("agents").join(link)).unwrap();
    }
    assert_eq!(ids(&fixture), ["chat", "far"]);
}

#[test]
fn a_nearly_right_file_name_is_one_error() {
    for name in ["Agent.md", "agents.md", "AGENT.MD", "agent.md.txt", "agnet.md"] {
        let file = format!("agents/chat/{name}");
        let fixture = Fixture::empty().touch(&[&file, "agents/chat/subagents/helper/agent.md"]);
        assert!(fixture.reports(&[(&file, "rename it to `agent.md`")]).0.agents.is_empty());
        fixture.touch(&["agents/chat/deep/agent.md"]).reports(&[(&file, "rename it")]);
    }
}

#[test]
fn an_app_with_no_agent_is_told_how_to_get_one() {
    for (file, words) in [
        ("README.md", "everthread init"),
        ("agent/chat/agent.md", "rename the folder `agent`"),
        ("agents/chat.md", "to `agents/chat/agent.md`"),
        ("agent.md", "move `agent.md`"),
        ("agents", "must be a folder"),
    ] {
        Fixture::empty().touch(&[file]).reports(&[("agents", words)]);
    }
}

#[test]
fn the_root_must_be_a_folder_and_is_made_canonical() {
    let fixture = Fixture::new();
    let load = |path| load(&fixture.path().join(path), &Env::default());
    assert_eq!(load("agents/..").0.root, fixture.path().canonicalize().unwrap());
    for (path, message) in [("nope", "this folder does not exist"), (AGENT, "this is a file, not an app folder")] {
        assert_eq!(load(path).1.into_iter().map(|problem| problem.message).collect::<Vec<_>>(), [message]);
    }
}
