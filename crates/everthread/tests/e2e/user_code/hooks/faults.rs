//! Hooks that hang or lose their worker, and calls that are cut off after them.

use super::*;

scenarios![
    a_hook_that_hangs_is_stopped_by_a_cancel_or_by_its_time_limit,
    a_hook_that_loses_its_worker_is_asked_again_and_three_times_at_most,
    an_idempotent_call_runs_again_after_a_crash_with_the_same_arguments,
];

async fn a_hook_that_hangs_is_stopped_by_a_cancel_or_by_its_time_limit(language: Language) {
    let hanging =
        || with_hook(chat_in(language), "", "before_tool", "await trace('hook', True)", "await trace('hook', true);");
    let app = hanging().with_users().start().await;
    let run = app.user("alice").start_run(&app.script([calls([labelled("work", "a")])]), json!({})).await;
    app.until_started("hook").await;
    run.cancel().await;
    assert_eq!((&run.rested().await["status"], app.starts("a")), (&json!("cancelled"), 0));

    let (app, thread) = started(hanging().config("[limits]\ntool_call = '1s'"), "chat").await;
    let results = results_of(&app, &thread, [labelled("work", "a")]).await;
    assert_says(&json!(results[0]), "The before_tool hook failed: It was stopped after 1s (limits.tool_call)");
    assert_eq!(app.starts("a"), 0);
}

async fn a_hook_that_loses_its_worker_is_asked_again_and_three_times_at_most(language: Language) {
    let app = with_hook(
        chat_in(language),
        "",
        "before_tool",
        "await trace('hook')\nif len(open('trace.log').readlines()) < 5: os._exit(1)",
        "await trace('hook');
        if (fs.readFileSync('trace.log', 'utf8').split('\\n').length <= 5) process.kill(process.pid, 9);",
    );
    let (app, thread) = started(app, "chat").await;
    let results = results_of(&app, &thread, [labelled("work", "a"), labelled("work", "b")]).await;
    assert_says(&json!(results[0]), "The call was not run. The before_tool hook failed: ");
    assert_eq!((results[1].as_str(), app.starts("hook"), app.starts("a")), ("did b", 5, 0));
}

async fn an_idempotent_call_runs_again_after_a_crash_with_the_same_arguments(language: Language) {
    let app = with_hook(
        chat_in(language),
        "",
        "before_tool",
        "await trace('hook')\nreturn {'args': {'label': 'changed', 'hold': True}}",
        "await trace('hook');\nreturn { args: { label: 'changed', hold: true } };",
    );
    let (mut app, thread) = started(app, "chat").await;
    thread.say(&app.script([calls([labelled("again", "a")])])).await;
    app.until_started("changed").await;
    let thread = after_crash(&mut app, &thread).await;
    app.let_go("changed");
    thread.until_message("did changed").await;
    assert_eq!(traces(&app), ["hook", "changed", "changed"]);
}
