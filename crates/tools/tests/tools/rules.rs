use everthread_app::{Mode, Permissions};
use everthread_core::interrupt::{PathOperation, Rule, RuleKey, Subject};
use everthread_tools::{Ruling, rule, suggested_rule};

fn rules(key: RuleKey, patterns: &[&str]) -> Vec<Rule> {
    patterns.iter().map(|&pattern| Rule { key, pattern: pattern.into() }).collect()
}

pub(crate) fn permissions(key: RuleKey, allow: &[&str], deny: &[&str]) -> Permissions {
    Permissions { allow: rules(key, allow), deny: rules(key, deny), ..Permissions::default() }
}

pub(crate) fn command(line: &str) -> Subject {
    Subject::Command { command: line.into() }
}

fn read(path: &str) -> Subject {
    Subject::Path { operation: PathOperation::Read, path: path.into() }
}

fn memory(namespace: &str) -> Subject {
    let [identity, old_id, old_content, new_content] = Default::default();
    Subject::Memory { namespace: namespace.into(), identity, old_id, old_content, new_content }
}

fn subagent(parent: &str, name: &str) -> Subject {
    let [route_id, input_preview] = Default::default();
    Subject::Subagent { parent_route_id: parent.into(), name: name.into(), route_id, input_preview }
}

fn tool(name: &str) -> Subject {
    Subject::Tool { name: name.into(), args_preview: String::new() }
}

#[track_caller]
fn assert_lines(expected: Ruling, lines: &[&str]) {
    let permissions =
        permissions(RuleKey::Bash, &["ls", "cat", "git status", "npm"], &["sudo", "npm publish", "rm -rf *"]);
    let rulings = lines.iter().map(|line| (line, rule(&permissions, &[], &command(line))));
    assert_eq!(rulings.filter(|(_, ruling)| *ruling != expected).collect::<Vec<_>>(), []);
}

#[test]
#[rustfmt::skip]
fn a_line_runs_if_each_of_its_commands_is_allowed() {
    assert_lines(Ruling::Allow, &[
        "ls", "  ls -l *.txt ~ \n", "git  status -s", "'git' \"sta\"tus", "ls | cat && ls; ls &", "ls\nls", "(ls)",
        "cat $(ls)", "cat \"$(ls) $HOME ${HOME}\"", "ls 2>&1", "ls >/dev/null 2>&1", "ls &>/dev/null", "cat < a.txt",
        "cat <<< hi", "ls # sudo rm", "ls 'a; sudo x'", "cat sudo", "ls a\\ b", "npm install \"é ü\"", "cat \"a\nb\"",
    ]);
}

#[test]
#[rustfmt::skip]
fn any_other_line_asks() {
    assert_lines(Ruling::Ask, &[
        "", "# ls", "lsof", "git", "git statusx", "git push", "./ls", "/bin/ls", "ls; rm x", "ls\nrm x", "ls & rm x",
        "ls $(rm x)", "ls `rm x`", "ls \"$(rm x)\"", "cat <(rm x)", "ls > a", "ls >> a", "ls &> a", "ls >& a", "ls <> a",
        "ls >/dev/null/../a", "> a", "PATH=. ls", "a=1; ls", "l\\s", "l?", "$ls", "ls$x", "git $x", "git stat*", "ls 'a",
        "ls() { rm x; }; ls", "for a in b; do ls; done", "ls ${a:=b}", "ls $((a))", "ls $[a]", "ls\r", "ls\u{a0}x",
        "ls\\\nof", "ls \\ #; rm x", "ls {PATH}>/dev/null", "cat < $a", "cat <<E\n$(rm x)\nE", "time ls", "ls ''#; rm x",
    ]);
}

#[test]
fn a_word_that_could_expand_into_a_denied_command_asks() {
    assert_lines(Ruling::Ask, &["npm $(cat a)", "npm publis?", "npm $x publish", "npm {publish,x}"]);
}

#[test]
#[rustfmt::skip]
fn a_denied_command_is_found_anywhere_in_the_line() {
    assert_lines(Ruling::Deny, &[
        "sudo x", "ls; sudo x", "ls $(sudo x)", "ls `sudo x`", "(sudo x) > a", "for a in b; do sudo x; done",
        "/usr/bin/sudo x", "'su'\"do\" x", "s\\udo x", "$'sudo' x", "$\"sudo\" x", "su\\\ndo x", "A=1 sudo x", "a=$(sudo x)",
        "cat <(sudo x)", "cat <<E\n$(sudo x)\nE", "f() { sudo x; }", "sudo x\nif", "env A=1 sudo x", "time sudo x",
        "ls | xargs -n1 sudo", "bash -c 'ls; sudo x'", "eval sudo x", "npm 'publish'", "npm >/dev/null publish", "rm -rf *",
    ]);
}

#[test]
fn deep_nesting_gets_a_ruling() {
    let nested = |inner| format!("{}{inner}{}", "ls $(".repeat(10_000), ")".repeat(10_000));
    assert_lines(Ruling::Deny, &[&nested("sudo")]);
    assert_lines(Ruling::Ask, &[&nested("rm")]);
}

#[test]
fn always_allows_lines_that_start_with_the_same_two_words() {
    let saved = [suggested_rule(&command(" echo\tagain one"))];
    assert_eq!(saved[..], rules(RuleKey::Bash, &["echo again"]));
    let rulings = ["echo again two", "echo other", "echo again; rm x"]
        .map(|line| rule(&Permissions::default(), &saved, &command(line)));
    assert_eq!(rulings, [Ruling::Allow, Ruling::Ask, Ruling::Ask]);
}

#[test]
fn always_allows_nothing_if_the_two_words_are_not_one_plain_command() {
    for approved in
        ["ls; rm x", "rm ; ls", "rm #x", "rm >/dev/null x", "rm 2>&1", "A=1 rm x", "rm $x", "rm 'x y'", "rm *", ""]
    {
        let saved = [suggested_rule(&command(approved))];
        for line in [approved, "ls", "rm", "rm x", "ls; rm y"] {
            assert_eq!(rule(&Permissions::default(), &saved, &command(line)), Ruling::Ask, "{line} after {approved}");
        }
    }
}

#[test]
fn the_mode_decides_what_no_rule_covers() {
    use Ruling::{Allow, Ask, Deny, FailClosed};
    let saved = rules(RuleKey::Tool, &["saved", "both"]);
    let subjects =
        [tool("allowed"), tool("both"), tool("saved"), tool("allowed2"), command("allowed"), memory("route=/a")];
    for (mode, expected) in [
        (Mode::Interactive, [Allow, Deny, Allow, Ask, Ask, Ask]),
        (Mode::NonInteractive, [Allow, Deny, FailClosed, FailClosed, FailClosed, Allow]),
        (Mode::Bypass, [Allow; 6]),
    ] {
        let permissions = Permissions { mode, ..permissions(RuleKey::Tool, &["allowed", "both"], &["both"]) };
        assert_eq!(subjects.each_ref().map(|subject| rule(&permissions, &saved, subject)), expected, "{mode:?}");
    }
}

#[test]
fn path_rules_match_whole_segments_and_open_secrets_only_by_name() {
    let permissions = permissions(RuleKey::ReadFile, &["/data", "/app/", "/b/.env", "etc", ""], &["/data/hr/"]);
    for (path, expected) in [
        ("/data/a/b", Ruling::Allow),
        ("/data/hr", Ruling::Deny),
        ("/data/hrs", Ruling::Allow),
        ("/database", Ruling::Ask),
        ("/etc/a", Ruling::Ask),
        ("/app/.env", Ruling::Ask),
        ("/app/.everthread/local-token", Ruling::Ask),
        ("/b/.env", Ruling::Allow),
    ] {
        assert_eq!(rule(&permissions, &[], &read(path)), expected, "{path}");
    }
    let write = Subject::Path { operation: PathOperation::Write, path: "/data/a".into() };
    assert_eq!(rule(&permissions, &[], &write), Ruling::Ask);
}

#[test]
fn a_suggested_rule_allows_its_subject_and_not_a_neighbour() {
    for (subject, pattern, neighbour) in [
        (read("/data/a.txt"), "/data/", read("/data2/a.txt")),
        (read("/a.txt"), "/", tool("/")),
        (tool("refund"), "refund", tool("refunds")),
        (subagent("/chat", "helper"), r#"["/chat","helper"]"#, subagent("/chat2", "helper")),
        (memory("app=x|route=/a|user=b"), "app=x|route=/a|", memory("app=x|route=/ab|user=b")),
        (memory("user=b"), "user=b|", memory("user=bc")),
    ] {
        let saved = [suggested_rule(&subject)];
        assert_eq!(saved[0].pattern, pattern);
        assert_eq!(
            [subject, neighbour].map(|it| rule(&Permissions::default(), &saved, &it)),
            [Ruling::Allow, Ruling::Ask]
        );
    }
}
