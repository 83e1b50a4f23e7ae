//! Which files are hooks, and which stay plain modules.

use super::*;

scenarios![saving_a_hook_changes_new_runs, hooks_that_cannot_be_imported_keep_the_app_from_starting];

const PYTHON: &str = "def before_tool(call): pass\n";
const JAVASCRIPT: &str = "export function beforeTool() {}\n";
const PLAIN: &str = "stays a plain module";

/// What `check` prints of an app with these files, which it must accept.
async fn checked(files: &[(&str, &str)]) -> String {
    let folder = Folder::default();
    folder.write("agents/chat/agent.md", "Be brief.");
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let (code, said) = run_to_end(&mut everthread(["check", folder.arg()])).await;
    assert_eq!(code, 0, "{said}");
    said.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
}

async fn saving_a_hook_changes_new_runs(language: Language) {
    let replying = ["return {'reply': 'old'}", "return { reply: 'old' };"];
    let app = with_hook(chat_in(language).dev(), "", "before_model", replying[0], replying[1]).start().await;
    let says = async |text: &str| app.stream("t", "Hello").await.finish().await.text() == text;
    assert!(says("old").await);
    app.folder.edit(&language.file("hooks"), "'old'", "'new'");
    eventually("the new hook answers", async || says("new").await).await;
    std::fs::remove_file(app.folder.path().join(language.file("hooks"))).unwrap();
    eventually("the model answers", async || says("ok").await).await;
}

async fn hooks_that_cannot_be_imported_keep_the_app_from_starting(language: Language) {
    let source = language.pick(format!("import absent\n{PYTHON}"), format!("import 'absent';\n{JAVASCRIPT}"));
    let said = app().file(&language.file("hooks"), source).mistakes().await;
    assert!(said.contains("absent") && said.contains(&language.file("hooks")), "{said}");
}

#[tokio::test]
async fn a_helper_named_hooks_stays_a_plain_module() {
    needs!("python3", "node");
    let method = "from . import absent\nclass Bus:\n    def on_event(self, event): pass\n";
    let cases: [&[_]; 5] = [
        &[("hooks.py", "raise SystemExit(1)")],
        &[("agents/chat/hooks.py", method)],
        &[("hooks.py", "# Calls on_event.\nHOOKS = []"), ("hooks.js", "module.exports = { useThing() {} };")],
        &[("hooks.py", PYTHON), ("hooks.js", "export const useThing = () => 1;")],
        &[("hooks.ts", "export * from 'absent';")],
    ];
    for files in cases {
        let said = checked(files).await;
        assert!(said.contains(PLAIN), "{files:?}: {said}");
    }
}

#[tokio::test]
async fn hooks_may_come_from_another_file_and_one_that_would_never_run_gets_a_warning() {
    needs!("python3", "node");
    let python = [("hooks.py", "from guards import *"), ("guards.py", PYTHON)];
    for files in [python, [("hooks.mjs", "export * from './guards.mjs';"), ("guards.mjs", JAVASCRIPT)]] {
        let said = checked(&files).await;
        assert!(!said.contains(PLAIN) && !said.contains("never runs"), "{said}");
    }
    for (file, source, expected) in [
        ("hooks.py", format!("{PYTHON}def after_tol(call): pass"), "did you mean `after_tool`?"),
        ("hooks.mjs", format!("{JAVASCRIPT}export const onEvnt = () => {{}};"), "did you mean `onEvent`?"),
        ("hooks.mjs", format!("{JAVASCRIPT}function afterTool() {{}}"), "`afterTool` is not exported"),
    ] {
        let said = checked(&[(file, &source)]).await;
        assert!(said.contains(expected) && said.contains(&format!("{file}:2")), "{said}");
    }
}

#[tokio::test]
async fn two_files_with_hooks_in_one_folder_are_an_error() {
    needs!("python3", "node");
    let said = app().file("hooks.py", PYTHON).file("hooks.mjs", JAVASCRIPT).mistakes().await;
    assert!(said.contains("hooks are also defined by hooks.mjs"), "{said}");
}
