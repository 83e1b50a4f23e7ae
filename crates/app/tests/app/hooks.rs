//! Which files are imported for their hooks.

use crate::fixture::Fixture;

#[test]
fn a_file_is_imported_if_it_may_have_a_hook_and_must_import_if_it_declares_one() {
    for (file, source, declares) in [
        ("hooks.py", "async def before_model(request): pass", true),
        ("hooks.py", "from guards import (\n    before_tool,\n)", true),
        ("hooks.py", "from guards import log, after_tool", true),
        ("hooks.js", "module.exports = {\n  async beforeTool(call) {},\n};", true),
        ("hooks.js", "exports.onEvent = () => {};", true),
        ("hooks.ts", "export const afterTool: AfterTool = () => {};", true),
        ("hooks.py", "from guards import *", false),
        ("hooks.py", "class Bus:\n    def on_event(self): pass", false),
        ("hooks.py", "@app.on_event('startup')\ndef start(): pass", false),
        ("hooks.mjs", "// beforeTool comes later", false),
    ] {
        assert_eq!(Fixture::new().file(file, source).app().hooks[0].declares_hook(), declares, "{source}");
    }
}

#[test]
fn a_file_that_names_no_hook_is_never_imported() {
    let fixture = Fixture::new().file("agents/chat/hooks.py", "def event(): pass\ndef befor_tool(call): pass");
    let (app, _) = fixture.reports(&[("hooks.py", "stays a plain module"), ("hooks.py:2", "mean `before_tool`?")]);
    assert!(app.agents[0].hooks.is_empty());
}

#[test]
fn hooks_under_another_name_or_away_from_any_agent_get_a_warning() {
    let source = "def before_tool(call): pass";
    Fixture::new().file("hook.py", source).reports(&[("hook.py", "rename `hook.py` to `hooks.py`")]);
    Fixture::new().file("agents/hooks.py", source).reports(&[("agents/hooks.py", "never run")]);
    Fixture::new().file("books.py", "BOOKS = []").reports(&[]);
}
