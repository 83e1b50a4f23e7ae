use everthread_app::Tool;

use crate::fixture::Fixture;

#[test]
fn an_agent_has_its_own_tools_and_the_shared_ones_that_it_names() {
    let agent = Fixture::new()
        .touch(&["tools/add.py", "tools/unused.py", "tools/own.js", "tools/look-up.ts"])
        .touch(&["agents/chat/tools/shout.mjs", "agents/chat/tools/own.js"])
        .front("tools: [look-up, add, shout]")
        .agent();
    let tools: Vec<_> =
        agent.tools.iter().map(|tool @ Tool::Code(code)| (tool.name(), code.file.to_str().unwrap())).collect();
    assert_eq!(
        tools,
        [
            ("own", "agents/chat/tools/own.js"),
            ("shout", "agents/chat/tools/shout.mjs"),
            ("look-up", "tools/look-up.ts"),
            ("add", "tools/add.py"),
        ]
    );
}

#[test]
fn helpers_tests_and_other_files_are_no_tools() {
    let names = "_db.py .a.py a.d.ts test_a.py a_test.py conftest.py a.test.js a.spec.ts notes.md lib/a.py test_it.js";
    let fixture = names.split(' ').fold(Fixture::new(), |app, name| app.file(&format!("agents/chat/tools/{name}"), ""));
    assert_eq!(fixture.agent().tools.iter().map(Tool::name).collect::<Vec<_>>(), ["test_it"]);
}

#[test]
fn an_unknown_tool_gets_a_suggestion() {
    Fixture::new().touch(&["tools/refund.py"]).front("tools:\n- refnud\n- refund.py\n- zebra\n- a, b").reports(&[
        ("agent.md:3", "did you mean `refund`?"),
        ("agent.md:4", "did you mean `refund`?"),
        ("agent.md:5", "add `tools/zebra.py`"),
        ("agent.md:6", "as a list"),
    ]);
}

#[test]
fn a_name_must_be_legal_and_belong_to_one_file() {
    let long = format!("tools/{}.py", "x".repeat(65));
    Fixture::new()
        .touch(&["tools/a.js", "tools/a.py", "tools/b.py", "agents/chat/tools/b.py", "tools/c d.py", &long])
        .front("tools: [a, b, c d]")
        .reports(&[
            ("agent.md:2", "both tools/b.py and agents/chat/tools/b.py"),
            ("tools/a.py", "also defined by tools/a.js"),
            ("tools/c d.py", "cannot name a tool"),
            (&long, "up to 64"),
        ]);
}

#[test]
fn a_tool_that_is_listed_twice_is_given_once() {
    let (app, _) = Fixture::new().touch(&["tools/a.py"]).front("tools: [a, a]").reports(&[("agent.md:2", "warning")]);
    assert_eq!(app.agents[0].tools.len(), 1);
}
