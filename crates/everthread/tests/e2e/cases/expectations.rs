//! Each kind of expectation, met and not met.

use everthread_testkit::needs;

use super::{assert_says, failure_of, shop};

const REFUND: &str = "
  agent: support
  say: My teapot is broken
  model:
    - call: { lookup_order: { order_id: A-1 } }
    - call: { refund: { amount: 89 } }
    - say: Refunded 89 euros.
  answer: once
";
const SUM: &str = "\n  route: /sum#workflow\n  input: [2, 3]\n";
const NO_SUM: &str = "\n  route: /sum#workflow\n  input: [2, x]\n";

const CHECKS: &str = "
def is_whole(turn):
    assert (turn.status, turn.text, turn.asks) == ('completed', 'Refunded 89 euros.', ['refund'])
    assert [(call.name, call.result) for call in turn.calls] == [('lookup_order', {'total': 89}), ('refund', '89 by user')]
    assert [message.role for message in turn.messages] == ['user', 'assistant']

def is_short(turn):
    assert len(turn.text) < 5

def says_no(turn):
    return False

def says_why(turn):
    return 'too long'
";

/// The start of a case, what it expects, and what the failure then says. With nothing there, it passes.
const TABLE: &[(&str, &str, &[&str])] = &[
    (REFUND, "calls: [lookup_order, { refund: { amount: 89.0 } }]", &[]),
    (
        REFUND,
        "calls: [refund, lookup_order]",
        &["expected: refund lookup_order", "actual: lookup_order {\"order_id\":\"A-1\"} refund"],
    ),
    (REFUND, "calls: [{ refund: { amount: 90 } }]", &["expected: refund {\"amount\":90}", "refund {\"amount\":89}"]),
    (SUM, "calls: []", &[]),
    (REFUND, "calls: []", &["expected: (none)", "actual: lookup_order"]),
    (REFUND, "not_calls: [wipe, { refund: { amount: 1 } }]", &[]),
    (REFUND, "not_calls: [refund]", &["`not_calls` is not met", "expected: no refund"]),
    (REFUND, "asks: [refund]", &[]),
    (REFUND, "asks: [lookup_order]", &["expected: lookup_order", "actual: refund"]),
    (REFUND, "contains: [Refunded, 89]", &[]),
    (REFUND, "contains: refunded", &["expected: refunded", "actual: Refunded 89 euros."]),
    (REFUND, "contains: teapot", &["`contains` is not met"]),
    (REFUND, r"matches: '(?i)^refunded \d+'", &[]),
    (REFUND, r"matches: '\d+ dollars'", &[r"expected: \d+ dollars", "actual: Refunded 89 euros."]),
    (SUM, "output: { sum: 5 }", &[]),
    (SUM, "output: { sum: 6 }", &["expected: {\"sum\":6}", "actual: {\"sum\":5,\"terms\":2}"]),
    (NO_SUM, "error: unsupported operand", &[]),
    (SUM, "error: unsupported operand", &["expected: unsupported operand", "actual: (none)"]),
    (NO_SUM, "calls: []", &["the run has failed", "unsupported operand"]),
    (REFUND, "check: checks.py:is_whole", &[]),
    (REFUND, "check: checks.py:is_short", &["expected: cases/checks.py:is_short", "assert len(turn.text) < 5"]),
    (REFUND, "check: checks.py:says_no", &["actual: it returned false"]),
    (REFUND, "check: checks.py:says_why", &["must return true, false or nothing", "too long"]),
    (SUM, "check: checks.mjs:isFive", &[]),
    (REFUND, "check: checks.mjs:isFive", &["`check` is not met"]),
];

#[tokio::test]
async fn each_kind_passes_and_fails() {
    needs!("python3", "node");
    let app = shop();
    app.write(
        "agents/sum/workflow.py",
        "def workflow(input, ctx):\n    return {'sum': sum(input), 'terms': len(input)}\n",
    );
    app.write("cases/checks.py", CHECKS);
    app.write("checks.mjs", "export const isFive = async (turn) => turn.output.sum === 5;");
    for (n, (case, expected, _)) in TABLE.iter().enumerate() {
        app.write(format!("cases/{n:02}.yaml"), format!("- name: case {n}{case}  expect:\n    {expected}\n"));
    }
    let said = failure_of(&app, "test").await;
    for (n, (_, expected, failure)) in TABLE.iter().enumerate() {
        let heading = format!(" cases/{n:02}.yaml:1  case {n}\n");
        let (before, after) = said.split_once(&heading).unwrap_or_else(|| panic!("{said}"));
        assert_eq!(
            before.trim_end().ends_with("\nok") || before.trim() == "ok",
            failure.is_empty(),
            "{expected}\n{said}"
        );
        assert_says(after.split("\n\n").next().unwrap(), failure);
    }
}

#[tokio::test]
async fn a_failure_has_its_line_and_the_transcript_in_text_and_in_junit() {
    needs!("python3");
    let (app, odd) = (shop(), r#""<b>&</failure>]]> \e[2J \uFFFF""#);
    let cases =
        format!("- name: good{REFUND}  expect: {{ contains: Refunded, judge: Is polite. }}\n- name: <bad>{REFUND}");
    app.write(
        "cases/a.yaml",
        cases.replace("My teapot is broken", odd) + "  expect:\n    asks: refund\n    contains: Sorry\n",
    );
    let said = failure_of(&app, "test --junit out/junit.xml").await;
    let transcript = [
        "user <b>&</failure>]]>",
        "call lookup_order",
        "result lookup_order {\"total\":89}",
        "asks refund",
        "answer once",
    ];
    let failure =
        [&["cases/a.yaml:20: `contains` is not met"], &transcript[..], &["assistant Refunded 89 euros."]].concat();
    assert_says(
        &said,
        &[
            &["ok cases/a.yaml:1 good", "FAIL cases/a.yaml:10 <bad>"],
            &failure[..],
            &["1 passed, 1 failed", "`judge` was skipped"],
        ]
        .concat(),
    );
    assert!(!said.contains('\u{1b}'));

    let read = "import xml.etree.ElementTree as xml
for case in xml.parse('out/junit.xml').iter('testcase'):
    print(case.get('name'), case.get('file'), case.get('line'), [part.tag for part in case], *case.itertext())";
    let mut python = tokio::process::Command::new("python3");
    let (_, parsed) = everthread_testkit::run_to_end(python.args(["-Xutf8", "-c", read]).current_dir(app.path())).await;
    assert_says(&parsed, &[&["good cases/a.yaml 1 []", "<bad> cases/a.yaml 10 ['failure']"], &failure[..]].concat());
}
