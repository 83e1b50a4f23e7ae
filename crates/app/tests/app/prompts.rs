use serde_json::json;

use crate::fixture::{AGENT, Fixture, render};

/// The prompt starts on line 5.
fn prompt(text: &str) -> Fixture {
    Fixture::new().file(AGENT, format!("---\ntitle: Chat\n---\n\n{text}\n"))
}

#[test]
fn a_template_sees_its_four_variables() {
    let agent =
        prompt("{{ user.id }} {{ user.roles | join }} {{ today }} {{ params.tenant }} {{ context.a | tojson }}");
    assert_eq!(render(&agent.agent(), json!({"a": [1]})).unwrap(), "alice staff 2030-01-02 acme [1]");
}

#[test]
fn values_are_neither_escaped_nor_interpreted() {
    let note = "<b> & {{ user.id }} {% if";
    assert_eq!(render(&prompt("{{ context.note }}").agent(), json!({ "note": note })).unwrap(), note);
}

#[test]
fn a_missing_value_is_empty() {
    assert_eq!(render(&prompt("[{{ context.plan.name }}]").agent(), json!({})).unwrap(), "[]");
}

#[test]
fn names_that_the_template_defines_are_known() {
    let text = "{% if user.admin %}{% set who = 'boss' %}{% else %}{% set who = 'guest' %}{% endif %}{{ who }}\
                {% for n in range(2) %}{{ loop.index + n }}{% endfor %}{% raw %} {{ braces }}{% endraw %} {\"a\": {}}";
    assert_eq!(render(&prompt(text).agent(), json!({})).unwrap(), "guest13 {{ braces }} {\"a\": {}}");
}

#[test]
fn unknown_names_are_errors_at_their_real_lines() {
    prompt(
        "usr {% raw %}{{ usr }}{% endraw %}{# usr #} {{ context.usr }}\n{{ usr.id }}\n{{ today | uper }}\n{{ shop }}",
    )
    .reports(&[("agent.md:6", "did you mean `user`?"), ("agent.md:7", "uper"), ("agent.md:8", "`shop`")]);
}

#[test]
fn a_syntax_error_is_at_its_real_line() {
    for (text, words) in [
        ("Hi\n{{ user.id\nmore\ntext", "close each"),
        ("Hi\n{{\"a\": 1}}", "{% raw %}"),
        ("Hi\n{% if user.admin %}\nmore", "{% endif %}"),
        ("Hi\n{{\u{a0}today }}", "no-break space"),
        ("Hi\n# Title {#anchor}\nmore", "{% raw %}"),
    ] {
        prompt(text).reports(&[("agent.md:6", words)]);
    }
}

#[test]
fn a_failure_on_one_runs_values_names_the_line() {
    let agent = prompt("Hi\n{{ context.n + 1 }}").agent();
    assert_eq!(render(&agent, json!({"n": 1})).unwrap(), "Hi\n2");
    assert_eq!(render(&agent, json!({"n": "x"})).unwrap_err().line, 6);
}
