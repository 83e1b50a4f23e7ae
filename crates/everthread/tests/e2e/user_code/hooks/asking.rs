//! `before_tool` and consent: what was approved is what runs.

use super::*;

scenarios![
    what_was_approved_runs_after_a_crash_whatever_the_hook_would_say_now,
    no_rule_and_no_mode_answers_a_hook,
    edited_arguments_pass_the_hook_again_and_only_a_denial_counts,
    the_owner_and_an_approver_each_answer_for_themselves,
    an_approval_from_before_the_hook_does_not_cover_its_arguments,
];

/// A hook that never says the same thing twice.
const FICKLE: [&str; 2] = [
    "await trace('hook')\nreturn {'args': {'label': f\"try {len(open('trace.log').readlines())}\"}, 'ask': 'Sure?'}",
    "await trace('hook');
    return { args: { label: `try ${fs.readFileSync('trace.log', 'utf8').split('\\n').length - 1}` }, ask: 'Sure?' };",
];

fn asking(app: AppBuilder) -> AppBuilder {
    with_hook(app, "", "before_tool", FICKLE[0], FICKLE[1])
}

fn edit(interrupt: &Value, label: &str) -> Value {
    let mut answer = answer(interrupt, "once");
    answer["args"] = json!({ "label": label });
    answer
}

async fn what_was_approved_runs_after_a_crash_whatever_the_hook_would_say_now(language: Language) {
    let (mut app, thread) = started(asking(chat_in(language)), "chat").await;
    let script = app.script([calls([labelled("gated", "a")])]);
    let interrupt = thread.park(&script).await.remove(0);
    assert_has(&interrupt["value"], json!({ "message": "Sure?", "allowAlways": false }));
    assert_eq!(interrupt["value"]["detail"]["argsPreview"], r#"{"label":"try 1"}"#);

    let thread = after_crash(&mut app, &thread).await;
    assert_eq!(thread.client.inbox().await[0]["args"], json!({ "label": "try 1" }));
    thread.resume([answer(&interrupt, "once")]).await;
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(script.results(), ["did try 1"]);
    assert_eq!(traces(&app), ["hook", "try 1"]);
}

async fn no_rule_and_no_mode_answers_a_hook(language: Language) {
    let under = |permissions: &str| started(asking(chat_in(language)).config(permissions), "chat");
    for permissions in ["[permissions]\nallow = { tool = ['work'] }", "[permissions]\nmode = 'bypass'"] {
        let (app, thread) = under(permissions).await;
        for choice in ["always", "deny"] {
            let interrupts = thread.park(&app.script([calls([labelled("work", "a")])])).await;
            thread.resume([answer(&interrupts[0], choice)]).await;
            thread.settled().await;
        }
        assert_eq!(traces(&app), ["hook", "try 1", "hook"]);
    }
    let (app, thread) = under("[permissions]\nmode = 'non-interactive'\nallow = { tool = ['work'] }").await;
    let results = results_of(&app, &thread, [labelled("work", "a")]).await;
    assert_eq!(results, ["[B4_E3001] Permission denied (fail-closed): tool work"]);
}

async fn edited_arguments_pass_the_hook_again_and_only_a_denial_counts(language: Language) {
    let app = with_hook(
        chat_in(language),
        "",
        "before_tool",
        &format!("if call['args']['label'] == 'bad': return {{'deny': 'Never'}}\n{}", FICKLE[0]),
        &format!("if (call.args.label === 'bad') return {{ deny: 'Never' }};\n{}", FICKLE[1]),
    );
    let (app, thread) = started(app, "chat").await;
    for (label, expected) in [("good", "did good"), ("bad", "Error: Permission denied by a hook: Never")] {
        let script = app.script([calls([labelled("work", "a")])]);
        let interrupts = thread.park(&script).await;
        thread.resume([edit(&interrupts[0], label)]).await;
        assert_eq!(thread.settled().await, "idle stop_on_response");
        assert_eq!(script.results().last().unwrap().lines().next(), Some(expected));
    }
    assert_eq!(traces(&app), ["hook", "hook", "good", "hook"]);
}

async fn the_owner_and_an_approver_each_answer_for_themselves(language: Language) {
    let app = with_hook(
        asking(chat_in(language)),
        "agents/chat/",
        "before_tool",
        "return {'ask': 'Allowed?', 'by': ['staff']}",
        "return { ask: 'Allowed?', by: ['staff'] };",
    );
    let (app, thread) = started(app, "chat").await;
    let script = app.script([calls([labelled("work", "a")])]);
    let owners = thread.park(&script).await;
    thread.resume([edit(&owners[0], "edited")]).await;
    assert_eq!(thread.settled().await, "idle awaiting_human");

    let staffs = thread.interrupts().await.remove(0);
    assert_has(&staffs["value"], json!({ "message": "Allowed?", "by": ["staff"] }));
    assert_eq!(thread.resume([answer(&staffs, "once")]).await.refusal(), 403);
    app.user("sam").thread(&thread.id).resume([answer(&staffs, "once")]).await;
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(traces(&app), ["hook", "hook", "edited"]);
}

async fn an_approval_from_before_the_hook_does_not_cover_its_arguments(language: Language) {
    let app = with_hook(chat_in(language), "_later/", "before_tool", FICKLE[0], FICKLE[1]);
    let (mut app, thread) = started(app, "chat").await;
    let first = thread.park(&app.script([calls([labelled("gated", "a")])])).await;
    app.folder.write(language.file("hooks"), app.folder.read(&language.file("_later/hooks")));
    let thread = after_crash(&mut app, &thread).await;
    thread.resume([answer(&first[0], "once")]).await;
    assert_eq!(thread.settled().await, "idle awaiting_human");
    assert_eq!(thread.interrupts().await[0]["value"]["detail"]["argsPreview"], r#"{"label":"try 1"}"#);
    assert_eq!(traces(&app), ["hook"]);
}

#[tokio::test]
async fn another_replica_runs_what_was_approved() {
    needs_postgres!();
    needs!("python3");
    let (app, thread) = started(asking(chat_in(Language::Python)).on_postgres(), "chat").await;
    let interrupts = thread.park(&app.script([calls([labelled("work", "a")])])).await;
    let (_process, other) = app.replica().await;
    let thread = other.user("alice").thread(&thread.id);
    thread.resume([answer(&interrupts[0], "once")]).await;
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(traces(&app), ["hook", "try 1"]);
}
