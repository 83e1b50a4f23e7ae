//! Code that goes wrong fails its own call, and no other.

use super::{probe::*, *};

scenarios![
    with sync_python:
    a_throw_gives_the_client_a_short_message_and_the_log_a_traceback,
    an_exit_fails_one_call,
    a_call_that_hangs_is_stopped_at_the_limit,
];
scenarios![
    a_worker_that_dies_is_replaced,
    a_value_that_is_not_json_fails_one_call,
    a_flood_of_output_is_cut_short_in_the_log,
    a_result_that_is_too_large_fails_one_call,
];

/// An app whose function does this under the label `bad`, holds under `held`, and otherwise works.
fn faulty(language: Language, python: &str, javascript: &str) -> AppBuilder {
    probed(
        language,
        &format!("if label == 'bad':\n{}await trace(label, label == 'held')\nreturn ['fine']", indented(python, 4)),
        &format!("if (label === 'bad') {{ {javascript} }}\nawait trace(label, label === 'held');\nreturn ['fine'];"),
    )
}

/// The error of each entry. Its thread must then take another call.
async fn errors(app: &TestApp, entries: &[Entry]) -> Vec<String> {
    let mut errors = Vec::new();
    for entry in entries {
        let mut probe = entry.on(app).await;
        errors.push(probe.try_run(app, "bad").await.expect_err(&format!("{entry:?}")));
        assert_eq!(probe.run(app).await, json!(["fine"]));
    }
    errors
}

/// The same, while another call is in flight in the worker, which must finish.
async fn errors_beside_a_call(app: &TestApp, entries: &[Entry]) -> Vec<String> {
    let mut bystander = Entry::Endpoint.on(app).await;
    let meanwhile = async {
        app.until_started("held").await;
        let errors = errors(app, entries).await;
        app.let_go("held");
        errors
    };
    let (held, errors) = tokio::join!(bystander.try_run(app, "held"), meanwhile);
    assert_eq!(held, Ok(json!(["fine"])));
    errors
}

async fn a_throw_gives_the_client_a_short_message_and_the_log_a_traceback(language: Language) {
    let app = faulty(language, "raise ValueError('exploded')", "throw new RangeError('exploded');").start().await;
    let errors = errors_beside_a_call(&app, &ENTRIES).await;
    for (error, file) in errors.iter().zip(["tools/probe", "relay/handler", "flow/workflow", "endpoints/probe"]) {
        assert!(error.len() < 200 && !error.contains(&language.file(file)), "{error}");
        app.process.printed(&(language.file(file) + language.pick(r#"\", line "#, ":")), 1).await;
    }
    assert!(errors[..3].iter().all(|error| error.contains("exploded")), "{errors:?}");
}

async fn an_exit_fails_one_call(language: Language) {
    let app = faulty(language, "sys.exit(3)", "process.exit(3);").start().await;
    let errors = errors_beside_a_call(&app, &ENTRIES).await;
    assert!(errors[..3].iter().all(|error| error.to_lowercase().contains("exit")), "{errors:?}");
}

async fn a_worker_that_dies_is_replaced(language: Language) {
    let app = faulty(language, "os._exit(3)", "process.kill(process.pid, 'SIGKILL');").start().await;
    let errors = errors(&app, &ENTRIES).await;
    assert!(errors[..3].iter().all(|error| error.contains("worker")), "{errors:?}");
}

async fn a_call_that_hangs_is_stopped_at_the_limit(language: Language) {
    let hanging = faulty(language, "await trace('stuck', True)", "await trace('stuck', true);");
    let app = hanging.config("[limits]\ntool_call = '2s'").start().await;
    let stopped = async |entry| {
        let error = errors(&app, &[entry]).await.remove(0);
        assert!(error.contains("limits.tool_call"), "{entry:?}: {error}");
    };
    tokio::join!(stopped(Entry::Tool), stopped(Entry::Handler), stopped(Entry::Workflow), stopped(Entry::Endpoint));
}

async fn a_value_that_is_not_json_fails_one_call(language: Language) {
    let app = faulty(language, "return {'sum': float('nan')}", "return { sum: NaN };").start().await;
    let errors = errors_beside_a_call(&app, &ENTRIES).await;
    assert!(errors[..3].iter().all(|error| error.contains("not JSON")), "{errors:?}");
}

async fn a_flood_of_output_is_cut_short_in_the_log(language: Language) {
    let app = faulty(language, r"print('flood\n' * 100_000)", r"console.log('flood\n'.repeat(100_000));").start().await;
    for entry in ENTRIES {
        assert_eq!(entry.on(&app).await.try_run(&app, "bad").await, Ok(json!(["fine"])));
    }
    app.process.printed("flood", 1).await;
    assert!(app.process.output().matches("flood").count() < 100_000);
}

async fn a_result_that_is_too_large_fails_one_call(language: Language) {
    let app = faulty(language, "return 'x' * (65 << 20)", "return 'x'.repeat(65 << 20);").start().await;
    let errors = errors_beside_a_call(&app, &[Entry::Handler, Entry::Workflow]).await;
    assert!(errors.iter().all(|error| error.contains("MiB")), "{errors:?}");
}
