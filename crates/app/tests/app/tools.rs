use everthread_app::{Builtin, Tool};

use crate::fixture::Fixture;

fn origin(tool: &Tool) -> &str {
    match tool {
        Tool::Code(code) => code.file.to_str().unwrap(),
        Tool::Builtin(_) => "built in",
        Tool::Mcp(_) => "MCP",
    }
}

#[test]
fn an_agent_has_its_own_tools_and_the_shared_ones_that_it_names() {
    let agent = Fixture::new()
        .touch(&["tools/add.py", "tools/unused.py", "tools/own.js", "tools/look-up.ts"])
        .touch(&["agents/chat/tools/shout.mjs", "agents/chat/tools/own.js"])
        .front("tools: [look-up, add, shout]")
        .agent();
    let tools: Vec<_> = agent.tools.iter().map(|tool| (tool.name(), origin(tool))).collect();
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

#[test]
fn built_in_tools_are_listed_by_name() {
    let agent =
        Fixture::new().front("tools: [readFile, writeFile, editFile, listDir, runBash, writeTodos, askUser]").agent();
    assert_eq!(agent.tools, Builtin::ALL.map(Tool::Builtin));
    Fixture::new().front("tools:\n- read_file\n- bash\n- task\n- readSkill\n- remember\n- recall").reports(&[
        ("agent.md:3", "did you mean `readFile`?"),
        ("agent.md:4", "did you mean `runBash`?"),
        ("agent.md:5", "subagents/NAME/agent.md"),
        ("agent.md:6", "skills/NAME/SKILL.md"),
        ("agent.md:7", "`memory: true`"),
        ("agent.md:8", "`memory: true`"),
    ]);
}

#[test]
fn a_file_may_take_a_built_in_name_only_where_the_agent_lacks_that_tool() {
    let app = || {
        Fixture::new()
            .touch(&["agents/chat/tools/readFile.py", "agents/chat/tools/remember.py"])
            .touch(&["tools/task.py", "tools/runBash.py"])
    };
    let agent = app().front("tools: [task]\nmemory: {writes: off}").agent();
    assert!(agent.tools.iter().map(origin).all(|file| file.ends_with(".py")) && agent.tools.len() == 3);
    app()
        .touch(&["agents/chat/subagents/a/agent.md"])
        .front("tools:\n- readFile\n- runBash\n- task\nmemory: true")
        .reports(&[
            ("agent.md:3", "both a built-in tool and agents/chat/tools/readFile.py"),
            ("agent.md:4", "both a built-in tool and tools/runBash.py"),
            ("tools/remember.py", "rename this file"),
            ("tools/task.py", "a built-in tool that `chat` has"),
        ]);
}
