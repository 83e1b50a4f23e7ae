use crate::fixture::{Fixture, model_names};

/// The `agent.md` of the subagent that is reached from `chat` through `names`.
fn file(names: &[&str]) -> String {
    format!("agents/chat/subagents/{}/agent.md", names.join("/subagents/"))
}

#[test]
fn subagents_nest_under_their_parent_and_are_no_routes_of_the_app() {
    let app = Fixture::empty()
        .touch(&["agents/(g)/[tenant]/chat/agent.md", "agents/(g)/[tenant]/chat/subagents/a/agent.md", "tools/add.py"])
        .file("agents/(g)/[tenant]/chat/subagents/a/subagents/b/agent.md", "---\ntools: [add]\napprove: [add]\n---\n")
        .app();
    let b = &app.agents[0].subagents[0].subagents[0];
    assert_eq!((app.agents.len(), app.agents[0].name.as_str(), b.name.as_str()), (1, "chat", "b"));
    assert_eq!(b.id, "[tenant]/chat/subagents/a/subagents/b");
    assert_eq!(b.route.as_str(), "/[tenant]/chat/subagents/a/subagents/b#agent");
    assert_eq!((&b.params, b.tools[0].name(), b.approve.len()), (&vec!["tenant".to_owned()], "add", 1));
}

#[test]
fn a_subagent_that_names_no_model_has_its_parents() {
    let agent = Fixture::new()
        .toml("model = 'scripted/app'")
        .front("model: scripted/root\ncontext_window: 99")
        .touch(&[&file(&["a"]), &file(&["b", "c"])])
        .file(&file(&["b"]), "---\nmodel: scripted/own\n---\n")
        .agent();
    assert_eq!(agent.subagents[0].models, agent.models);
    assert_eq!(model_names(&agent.subagents[1].subagents[0]), ["scripted/own"]);
}

#[test]
fn three_levels_are_the_most() {
    let three = Fixture::new().touch(&[&file(&["a"]), &file(&["a", "b"]), &file(&["a", "b", "c"])]);
    assert_eq!(three.agent().subagents[0].subagents[0].subagents[0].name, "c");
    three.touch(&[&file(&["a", "b", "c", "d"])]).reports(&[("d/agent.md", "only 3 deep")]);
}

#[test]
fn a_link_back_up_is_skipped_and_one_to_another_agent_is_followed() {
    let (app, _) = Fixture::new()
        .touch(&["agents/other/agent.md"])
        .link("agents/chat/subagents/me", "..")
        .link("agents/chat/subagents/other", "../../other")
        .link("agents/chat/subagents/top", "../../..")
        .reports(&[("subagents/me", "warning"), ("subagents/top", "warning")]);
    assert_eq!(app.agents[0].subagents.iter().map(|agent| &agent.id).collect::<Vec<_>>(), ["chat/subagents/other"]);
}

#[test]
fn mistakes_in_and_around_subagents_are_reported() {
    Fixture::new()
        .file(&file(&["a"]), "---\ntitel: A\n---\n")
        .touch(&[&file(&["b c"]), "agents/chat/subagents/d.md", "agents/chat/subagents/e/Agent.md"])
        .reports(&[
            ("a/agent.md:2", "did you mean `title`?"),
            ("b c", "cannot name a subagent"),
            ("d.md", "subagents/d/agent.md"),
            ("subagents/e", "rename `Agent.md`"),
        ]);
}
