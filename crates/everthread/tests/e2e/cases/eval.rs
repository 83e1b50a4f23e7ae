//! `everthread eval`

use everthread_testkit::{
    Folder, Process, Script, Signal, Value, assert_has, call, each, everthread, fail, json, needs, say,
};

use super::{add_settings, assert_says, failure_of, shop_at, shop_with_model};

/// A case for each script, with its expectation. The steps are for `eval` to ignore.
fn write_cases(app: &Folder, cases: &[(&Script, &str)]) {
    let case = |(n, (script, expected)): (usize, &(&Script, &str))| {
        let turn = format!("say: '{}', model: [say: Scripted], expect: {{ {expected} }}", &***script);
        format!("- {{ name: 'case <{n}>', agent: support, mocks: {{ wipe: mocked }}, {turn} }}\n")
    };
    app.write("cases/a.yaml", String::from_iter(cases.iter().enumerate().map(case)));
}

fn report(app: &Folder) -> Value {
    app.read("report.json").parse().unwrap()
}

#[tokio::test]
async fn models_are_compared_and_an_outage_is_counted_apart() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    app.edit("everthread.toml", "model = 'mock/m'", "model = 'openai/has-no-key'");
    let odd = "<script>alert(1)</script>";
    let both = model.script([call("wipe", json!({ "label": "a" })), say("Yes")]);
    let (one, outage) =
        (model.script([say("Yes").then(say(odd))]), model.script([say("Yes").then(fail(503, "Overloaded"))]));
    write_cases(&app, &[(&both, "calls: wipe"), (&one, "contains: Yes"), (&outage, "not_calls: wipe")]);
    let said = app.succeeds("eval --model mock/a --model mock/b -j 1 --json report.json --html report.html").await;

    let table = [
        "mock/a mock/b",
        "Pass rate 100% 50%",
        "44% to 100% 9% to 91%",
        "Failed 0 1",
        "Outages 0 1",
        "Input tokens a trial 13 15",
    ];
    assert_says(&said, &[&table[..], &["Cases that differ", "cases/a.yaml:2 case <1> 1 passed 1 failed"]].concat());
    assert_says(&said, &["[6/6] Outage on mock/b", "Overloaded"]);
    assert_eq!((each(&one.requests(), "/model"), app.read("trace.log")), (json!(["a", "b"]), String::new()));
    let report = report(&app);
    assert_has(
        &report["variants"][1],
        json!({ "passed": 1, "failed": 1, "outages": 1, "pass_rate": 0.5, "cost": 0.06 }),
    );
    assert_eq!(each(report["cases"].as_array().unwrap(), "/differs"), json!([false, true, false]));
    let page = app.read("report.html");
    assert_says(&page, &["<svg", "case &lt;1&gt;", "differs", "&lt;script&gt;alert(1)", "Overloaded"]);
    assert!(!["<script", "src=", "href=", "url("].iter().any(|text| page.contains(text)));
}

#[tokio::test]
async fn two_versions_are_compared_on_the_same_cases() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let old = shop_at(&model.url);
    old.write("agents/support/agent.md", "---\ntools: [wipe]\napprove: [wipe]\n---\nThe old prompt.");
    let script = model.script([call("wipe", json!({ "label": "a" })), say("Done")]);
    write_cases(&app, &[(&script, "contains: Done, not_calls: refund")]);
    let command = format!("eval --against {} --repeat 3 --json report.json", old.arg());
    assert_says(
        &app.succeeds(&command).await,
        &[
            "a.yaml:1: in",
            "has no tool `refund`",
            "this app (mock/m)",
            old.arg(),
            "Pass rate 100% 0%",
            "3 passed 3 failed",
        ],
    );
    assert_eq!(script.requests().iter().filter(|sent| sent["messages"][0]["content"] == "The old prompt.").count(), 3);
    app.fails(&format!("{command} --min-pass 0.1"), &format!("{} (mock/m) has passed 0.000", old.arg())).await;
    app.succeeds("eval --min-pass 1").await;
}

#[tokio::test]
async fn only_a_judges_clear_yes_passes_and_no_verdict_helps_no_minimum() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let replies = [
        say(r#"{"reason": "It does.", "pass": true}"#),
        say(r#"{"reason": "It names no day.", "pass": false}"#),
        say("PASS, looks true to me"),
        say(r#"{"reason": "Hm.", "pass": "true"}"#),
        fail(500, "The judge is down"),
    ];
    let (agent, judges) = (model.script([say("On Monday.")]), replies.map(|reply| model.script([reply])));
    let expectations = judges.each_ref().map(|judge| format!("judge: 'Names a day. {}'", &**judge));
    write_cases(&app, &expectations.each_ref().map(|expected| (&agent, &**expected)));
    let said = failure_of(&app, "eval --min-pass 0.5 --json report.json").await;
    assert_says(&said, &["Pass rate 50%", "Errors 3", "Cases that failed", "case <1>", "The judge was mock/m"]);
    assert_says(&said, &["has passed 0.200 of all its trials"]);
    let verdicts = each(report(&app)["cases"].as_array().unwrap(), "/variants/0/trials/0/verdict");
    assert_eq!(verdicts, json!(["passed", "failed", "error", "error", "error"]));
    assert_says(&judges[0].history()[1], &["assistant: \"On Monday.\"", "Requirement: Names a day."]);

    app.succeeds("eval -k <0> --model mock/a --judge mock/j --min-pass 1").await;
    app.succeeds("eval -k <0> --model mock/a --min-pass 1").await;
    assert_eq!(each(&judges[0].requests(), "/model"), json!(["m", "j", "m"]));
    app.fails("eval -k <4>", "no trial of mock/m has passed or failed").await;
}

#[tokio::test]
async fn so_many_run_at_once_and_ctrl_c_keeps_those_that_have_finished() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let (quick, held) = (model.script([say("Yes")]), model.script([say("Wait | Yes")]));
    write_cases(&app, &[&quick, &held, &held, &held].map(|script| (script, "contains: Yes")));
    let args = "eval --jobs 2 --json report.json --html report.html".split(' ');
    let mut process = Process::spawn(everthread(args).current_dir(app.path()));
    held.until_paused(2).await;
    process.signal(Signal::INT);
    assert_eq!((process.exited().await.code(), held.requests().len()), (Some(1), 2));
    process.printed("interrupted, with 3 not finished", 1).await;
    assert_has(&report(&app)["variants"][0], json!({ "trials": 4, "passed": 1, "failed": 0 }));
    assert_says(&app.read("report.html"), &["case &lt;0&gt;", "Yes", "not finished"]);
}

#[tokio::test]
async fn what_is_wrong_with_the_command_shows_before_any_model_is_called() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let script = model.script([]);
    write_cases(&app, &[(&script, "contains: ok")]);
    app.fails("eval --model mock/a --model mok/b", "did you mean `mock`?").await;
    app.fails("eval --model gpt-5", "did you mean `openai/gpt-5`?").await;
    app.fails("eval --model openai/gpt-5", "`OPENAI_API_KEY` is not set").await;
    app.fails("eval --judge anthropic/claude", "the judge cannot be called").await;
    app.fails("eval --against missing", "this folder does not exist").await;
    app.fails("eval --html cases", "cannot write cases").await;
    assert_says(&app.run("eval --min-pass 90").await.1, &["from 0 to 1"]);
    add_settings(&app, "[providers.other]\nbase_url = '${UNSET_URL}'\n");
    app.fails("eval", "`UNSET_URL` is not set").await;
    assert_eq!(script.requests().len(), 0);
}

#[tokio::test]
async fn an_app_whose_key_is_missing_is_not_evaluated_or_recorded_on_its_script() {
    needs!("python3");
    let app = Folder::default();
    app.succeeds("init").await;
    for command in ["eval --min-pass 0.9", "test --record"] {
        app.fails(command, "has no model connected").await;
    }
    app.succeeds("eval --model scripted/echo --min-pass 1").await;
}

#[tokio::test]
async fn a_reader_that_has_gone_changes_no_result() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    write_cases(&app, &[(&model.script([]), "contains: never")]);
    for args in ["test", "eval --min-pass 1 --json report.json"] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = everthread(args.split(' '));
        command.current_dir(app.path()).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().await.unwrap().code(), Some(1));
    }
    assert_eq!(report(&app)["variants"][0]["failed"], 1);
}
