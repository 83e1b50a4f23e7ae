use std::path::Path;

use everthread_app::{App, Backing};

use crate::fixture::Fixture;

const FLOW: &str = "agents/flow/workflow.py";
const BESIDE: &str = "agents/flow/agent.md";

fn routes(app: &App) -> Vec<&str> {
    app.agents.iter().map(|agent| agent.route.as_str()).collect()
}

#[test]
fn a_workflow_alone_is_a_route_with_its_own_tools() {
    let app =
        Fixture::empty().touch(&["agents/(g)/[tenant]/workflow.ts", "agents/(g)/[tenant]/tools/workflow.py"]).app();
    let flow = &app.agents[0];
    assert_eq!(routes(&app), ["/[tenant]#workflow"]);
    assert_eq!(flow.workflow.as_deref(), Some(Path::new("agents/(g)/[tenant]/workflow.ts")));
    assert_eq!((flow.params[0].as_str(), flow.tools[0].name(), flow.models.len()), ("tenant", "workflow", 1));
}

#[test]
fn an_agent_file_with_no_prompt_only_equips_the_workflow() {
    let app = Fixture::empty()
        .touch(&[FLOW, "tools/add.py"])
        .file(BESIDE, "---\nmodel: openai/m\ntools: [add]\napprove: [add]\nroles: [staff]\nside_b: human\n---\n \r\n")
        .app();
    let flow = &app.agents[0];
    assert_eq!(routes(&app), ["/flow#workflow"]);
    assert_eq!((flow.tools[0].name(), flow.approve.len(), flow.roles[0].as_str()), ("add", 1, "staff"));
}

#[test]
fn a_prompt_or_another_side_adds_the_agent_route() {
    let prompted = Fixture::empty().touch(&[FLOW]).file(BESIDE, "Help.").app();
    let handled =
        Fixture::empty().touch(&[FLOW, "agents/flow/handler.py"]).file(BESIDE, "---\nside_a: handler\n---\n").app();
    for app in [prompted, handled] {
        assert_eq!(routes(&app), ["/flow#agent", "/flow#workflow"]);
        assert_eq!((&app.agents[0].workflow, &app.agents[1].side_a), (&None, &Backing::Prompt));
    }
}

#[test]
fn a_workflow_alone_needs_no_sound_default_model() {
    let fixture = Fixture::empty().touch(&[FLOW]).env("OPENAI_API_KEY", "one\ntwo");
    assert_eq!(fixture.agent().models.len(), 1);
    fixture.file(BESIDE, "Help.").reports(&[(BESIDE, "OPENAI_API_KEY")]);
}

#[test]
fn a_mistake_that_two_routes_share_is_reported_once() {
    Fixture::empty()
        .touch(&[FLOW])
        .file(BESIDE, "---\ntitel: A\nmodel: openai/m\n---\nHelp.")
        .reports(&[("agent.md:2", "did you mean `title`?"), ("agent.md:3", "OPENAI_API_KEY")]);
}

#[test]
fn misplaced_and_misnamed_workflows_are_reported() {
    for (files, words) in [
        (&["agents/flow/workflow.js", FLOW][..], "also defined by agents/flow/workflow.js"),
        (&["agents/flow/workflows.py"], "rename `workflows.py` to `workflow.py`"),
        (&["agents/workflow.py"], "agents/NAME/workflow.py"),
        (&["agents/chat/subagents/a/agent.md", "agents/chat/subagents/a/workflow.py"], "never run"),
        (&["agents/(g)/flow/workflow.py", FLOW], "is also that of"),
    ] {
        Fixture::new().touch(files).reports(&[(files.last().unwrap(), words)]);
    }
}
