use everthread_app::{Mode, Permissions, Sandbox};
use everthread_core::interrupt::{Rule, RuleKey};

use crate::fixture::{Fixture, TOML};

const VARIABLE: &str = "EVERTHREAD_PERMISSIONS_MODE";

fn rule(key: RuleKey, pattern: &str) -> Rule {
    Rule { key, pattern: pattern.into() }
}

#[test]
fn every_key_is_read() {
    let toml = r#"
        [permissions]
        mode = "non-interactive"
        allow = { bash = ["ls", " git status "], tool = "refund", memory = ["route=/a|"] }
        deny.subagent = ['["/a","b"]']
        sandbox = "none"
        network = true
    "#;
    let expected = Permissions {
        mode: Mode::NonInteractive,
        allow: vec![
            rule(RuleKey::Bash, "ls"),
            rule(RuleKey::Bash, "git status"),
            rule(RuleKey::Tool, "refund"),
            rule(RuleKey::Memory, "route=/a|"),
        ],
        deny: vec![rule(RuleKey::Subagent, r#"["/a","b"]"#)],
        sandbox: Sandbox::None,
        network: true,
    };
    assert_eq!(Fixture::new().toml(toml).app().config.permissions, expected);
}

#[test]
fn the_environment_overrides_the_mode_with_or_without_a_file() {
    let mode = |fixture: Fixture, value| fixture.env(VARIABLE, value).app().config.permissions.mode;
    let bypassing = || Fixture::new().toml("permissions.mode = 'bypass'");
    assert_eq!(mode(bypassing(), " Interactive "), Mode::Interactive);
    assert_eq!(mode(bypassing(), ""), Mode::Bypass);
    assert_eq!(mode(Fixture::new(), "non-interactive"), Mode::NonInteractive);
    bypassing().env(VARIABLE, "noninteractive").reports(&[(TOML, "did you mean `non-interactive`?")]);
}

#[test]
fn paths_become_real_as_far_as_they_exist() {
    let toml = "[permissions.deny]\nreadFile = ['short/', 'short/new/a', 'short/..']\nwriteFile = 'new/../short'\nlistDir = '/'";
    let app = Fixture::new().touch(&["data/deep/a"]).link("short", "data/deep").toml(toml).app();
    let under = |key, path| rule(key, &format!("{}/{path}", app.root.display()));
    let expected = [
        under(RuleKey::ReadFile, "data/deep/"),
        under(RuleKey::ReadFile, "data/deep/new/a"),
        under(RuleKey::ReadFile, "data"),
        under(RuleKey::WriteFile, "data/deep"),
        rule(RuleKey::ListDir, "/"),
    ];
    assert_eq!(app.config.permissions.deny, expected);
}

#[test]
fn a_rule_that_would_cover_everything_or_nothing_is_reported() {
    let toml = "[permissions]\nmode = 'bypas'\nsandbox = 'off'\n[permissions.deny]\nbash = [' ',\n'git *']\n\
                readFile = '~/.ssh'\nwrite_file = 'a'";
    Fixture::new().toml(toml).reports(&[
        ("toml:2", "did you mean `bypass`?"),
        ("toml:3", "`auto`, `none`"),
        ("toml:5", "blank"),
        ("toml:6", "no wildcard"),
        ("toml:7", "${HOME}"),
        ("toml:8", "did you mean `writeFile`?"),
    ]);
}
