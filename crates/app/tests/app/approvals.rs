use std::time::Duration;

use crate::fixture::Fixture;

fn app(front: &str) -> Fixture {
    Fixture::new()
        .touch(&["agents/chat/tools/refund.py", "agents/chat/subagents/clerk/agent.md", "tools/mail.py"])
        .front(front)
}

#[test]
fn a_list_or_a_bare_name_asks_the_owner_every_time() {
    for approve in ["[refund, clerk, recall]", "\n  refund:\n  clerk: {}\n  recall:", "\n- refund:\n- clerk\n- recall"]
    {
        let agent = app(&format!("memory: true\napprove: {approve}")).agent();
        assert_eq!(agent.approve.keys().collect::<Vec<_>>(), ["clerk", "recall", "refund"]);
        assert!(agent.approve.values().all(|rule| rule.by.is_empty() && rule.when.is_none() && rule.expires.is_none()));
    }
}

#[test]
fn a_rule_says_who_when_and_for_how_long() {
    let agent = app("approve:\n  refund: { by: [staff, boss], when: \"args.amount > 50\", expires: 24h }").agent();
    let rule = &agent.approve["refund"];
    assert_eq!(rule.by, ["staff", "boss"]);
    assert_eq!((rule.when.is_some(), rule.expires), (true, Some(Duration::from_hours(24))));
}

#[test]
fn every_mistake_in_the_rules_is_reported_at_its_line() {
    app("approve:\n  refnud:\n    by: []\n    expries: 1h\n  mail:\n  runBash:\n  remember:\n  clerk: {expires: 5, by: 'a, b'}\n  task: yes")
        .reports(&[
            ("agent.md:3", "did you mean `refund`?"),
            ("agent.md:4", "empty list"),
            ("agent.md:5", "did you mean `expires`?"),
            ("agent.md:6", "add it to `tools`"),
            ("agent.md:7", "add it to `tools`"),
            ("agent.md:8", "`memory: true`"),
            ("agent.md:9", "must be a duration"),
            ("agent.md:9", "one role"),
            ("agent.md:10", "keys with values"),
        ]);
    app("approve: [refund, clerc, refund]").reports(&[("agent.md:2", "`clerk`?"), ("agent.md:2", "named twice")]);
}

#[test]
fn a_tool_that_was_lost_to_another_mistake_is_not_reported_again() {
    app("tools: [zebra]\napprove: [zebra]").reports(&[("agent.md:2", "unknown tool")]);
    app("tool: [mail]\napprove: [mail]").reports(&[("agent.md:2", "did you mean `tools`?")]);
}
