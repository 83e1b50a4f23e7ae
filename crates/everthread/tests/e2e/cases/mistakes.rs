//! Cases that are wrong in themselves. None is run until all are right.

use everthread_testkit::needs;

use super::{assert_says, failure_of, shop};

const GOOD: &str = "- name: greets
  agent: support
  mocks: { lookup_order: 1 }
  turns:
    - say: Hello
      model: [{ say: Hi }]
      answer: once
      expect:
        contains: Hi
";

/// What is replaced in [`GOOD`] and by what, the error, its line, and its help.
const TABLE: &[(&str, &str, &str, usize, &str)] = &[
    ("contains:", "contain:", "unknown key `contain`", 9, "did you mean `contains`?"),
    ("agent:", "agnet:", "unknown key `agnet`", 2, "did you mean `agent`?"),
    ("- say: Hello", "- sya: Hello", "unknown key `sya`", 5, "did you mean `say`?"),
    ("support", "suport", "the app has no agent `suport`", 2, "did you mean `support`?"),
    ("agent: support", "route: /support#workflow", "the app has no route", 2, "`/support#agent`"),
    ("lookup_order", "lookup_ordr", "has no tool `lookup_ordr`", 3, "did you mean `lookup_order`?"),
    ("lookup_order", "askUser", "`askUser` cannot be mocked", 3, "`answer`"),
    ("{ lookup_order: 1 }", "[{ tool: wipe }]", "either a `result` or an `error`", 3, "one of the two"),
    ("{ say: Hi }", "{ call: { refnud: {} } }", "has no tool `refnud`", 6, "did you mean `refund`?"),
    ("{ say: Hi }", "{ say: Hi, agent: clerk }", "reaches no agent `clerk`", 6, "`support`"),
    ("contains: Hi", "not_calls: [wype]", "has no tool `wype`", 9, "did you mean `wipe`?"),
    ("contains: Hi", "calls: [{ refunds: { amount: 1 } }]", "has no tool `refunds`", 9, "did you mean `refund`?"),
    (
        "contains: Hi",
        "not_calls: [{ refund: { amont: 1 } }]",
        "`refund` has no argument `amont`",
        9,
        "did you mean `amount`?",
    ),
    ("contains: Hi", "contains: *same", "anchors and aliases are not allowed", 9, "quotes"),
    ("contains: Hi", "contains: ''", "could never fail", 9, "fill it in"),
    ("contains: Hi", "contains:", "could never fail", 9, "fill it in"),
    ("contains: Hi", "not_calls: []", "could never fail", 9, "fill it in"),
    ("contains: Hi", "judge: ' '", "could never fail", 9, "fill it in"),
    ("contains: Hi", "matches: 'Hi|'", "could never fail", 9, "matches any text"),
    ("contains: Hi", "output: {}", "could never fail", 9, "keys"),
    ("        contains: Hi\n", "", "could never fail", 8, "add an expectation"),
    ("      expect:\n        contains: Hi\n", "", "this case expects nothing", 1, "add `expect:`"),
    ("contains: Hi", "matches: '(Hi'", "unclosed group", 9, "before a sign"),
    ("contains: Hi", "check: missing.py:f", "there is no file `missing.py`", 9, "path"),
    ("contains: Hi", "check: checks.py:is_polit", "is_polit", 9, "is_polite"),
    ("- say: Hello\n      model", "- model", "this turn says nothing", 5, "add `say:`"),
    ("say: Hello", "say: Hello\n      attach: pot.png", "there is no file `pot.png`", 6, "path"),
    ("  turns:", "  say: Hello\n  turns:", "`say` stands beside `turns`", 4, "move it"),
    ("contains: Hi\n", "contains: Hi\n- name: greets\n", "the same name", 10, "rename"),
];

#[tokio::test]
async fn each_mistake_has_its_place_and_a_suggestion() {
    needs!("python3");
    let app = shop();
    app.write("checks.py", "def is_polite(turn): ...\n");
    app.write("cases/good.yaml", GOOD);
    for (n, (old, new, ..)) in TABLE.iter().enumerate() {
        app.write(format!("cases/{n:02}.yaml"), GOOD.replacen(old, new, 1));
    }
    let said = failure_of(&app, "test").await;
    for (n, (_, new, error, line, help)) in TABLE.iter().enumerate() {
        let place = format!("cases/{n:02}.yaml:{line}:");
        let is_it = |problem: &str| [&place, *error, *help].iter().all(|text| problem.contains(text));
        assert!(said.split('×').any(is_it), "{new}\n{said}");
    }
    assert!(!said.contains("good.yaml") && !said.contains("passed"), "{said}");
}

#[tokio::test]
async fn no_case_is_a_failure_and_so_is_a_filter_that_matches_none() {
    needs!("python3");
    let app = shop();
    app.write("cases/empty.yaml", "# Nothing yet.\n");
    app.fails("test", "there are no cases").await;
    app.fails("eval", "there are no cases").await;

    app.write("cases/deep/saved on Windows.YML", format!("\u{feff}{}", GOOD.replace('\n', "  \r\n")));
    app.write("cases/other.yaml", GOOD.replace("greets", "fails").replace("contains: Hi", "contains: Bye"));
    app.fails("test -k refund", "-k \"refund\" matches none of the 2 cases").await;
    for filter in ["GREET", "deep/"] {
        assert_says(&app.succeeds(&format!("test -k {filter}")).await, &["1 passed, 0 failed"]);
    }
}
