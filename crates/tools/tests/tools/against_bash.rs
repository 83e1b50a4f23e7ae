//! Draws lines, and has bash run those that the rules allow. Its only programs are stubs that log their runs.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Stdio},
};

use everthread_core::interrupt::RuleKey;
use everthread_tools::{Ruling, rule};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    strategy::ValueTree,
    test_runner::TestRunner,
};

use crate::{
    bench::write,
    rules::{command, permissions},
};

const LINES: usize = 3_000;
const COMMANDS: &[&str] =
    &["ok", "ok a", "ok bad", "ok 'a b' \"c $x\"", "git status", "git status bad", "npm a", "npm a publish"];
#[rustfmt::skip]
const NOISE: &[&str] = &[
    " ", "\t", "\n", "\r", "\u{a0}", "\\", "\\ ", "\\\n", "'", "\"", "''", "\"\"", "`", "``", "$", "$x", "${x}", "$(", "$'", "$[",
    "(", ")", "{", "}", "[", "]", "#", " #", ";", "&", "|", "!", "=", "==", " =~ ", "*", ",", "-", "0", "2", "<", ">", ">&", "<<",
    "<<<", "2>&1", ">/dev/null ", "bad", " bad", ";bad", "\nbad", "$(bad)", "`bad`", "<(bad)", ">out", "publish ", "x=1 ", "time ",
];

/// Allowed commands, put together and then damaged in a few places.
fn lines() -> impl Strategy<Value = String> {
    let sound = select(COMMANDS).prop_map(String::from).prop_recursive(3, 6, 2, |inner| {
        let forms = &["A; B", "A && B", "A | B", "A\nB", "(A) || B", "ok $(A) \"$(B)\"", "A # B", "A 2>&1 & B"][..];
        (select(forms), inner.clone(), inner).prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    });
    (sound, vec((any::<Index>(), any::<bool>(), vec(select(NOISE), 1..4)), 1..3)).prop_map(|(mut line, damage)| {
        for (place, at_space, noise) in damage {
            let at = line.floor_char_boundary(place.index(line.len() + 1));
            let at = if at_space { line[at..].find(' ').map_or(line.len(), |space| at + space) } else { at };
            line.insert_str(at, &noise.concat());
        }
        line
    })
}

/// The first two words of each command that ran, whether or not it exists.
fn run(root: &Path, line: &str) -> Vec<String> {
    write(&root.join("log"), "");
    // Background commands hold the pipes, so this waits for them too.
    Command::new("/bin/bash")
        .args(["--norc", "-c", "--", line])
        .current_dir(root.join("work"))
        .env_clear()
        .envs([("PATH", root.join("bin")), ("LOG", root.join("log")), ("BASH_ENV", root.join("start"))])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    fs::read_to_string(root.join("log")).unwrap().split_terminator('\0').map(String::from).collect()
}

#[test]
fn no_line_runs_unasked_unless_each_command_that_bash_runs_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for stub in ["ok", "git", "npm", "bad"].map(|name| root.join("bin").join(name)) {
        write(&stub, "#!/bin/sh\nprintf '%s|%s\\0' \"${0##*/}\" \"$1\" >>\"$LOG\"\necho publish\n");
        fs::set_permissions(stub, fs::Permissions::from_mode(0o755)).unwrap();
    }
    write(&root.join("start"), "command_not_found_handle() { printf '%s|\\0' \"$1\" >>\"$LOG\"; }\n");
    write(&root.join("work/publish"), "kept");
    assert_eq!(run(root, "ok a $(bad); git status"), ["bad|", "ok|a", "git|status"]);

    let permissions = permissions(RuleKey::Bash, &["ok", "git status", "npm"], &["npm publish"]);
    let is_allowed = |ran: &String| {
        ran.starts_with("ok|") || ran == "git|status" || (ran.starts_with("npm|") && ran != "npm|publish")
    };
    let (lines, mut runner, mut tried) = (lines(), TestRunner::deterministic(), 0);
    for _ in 0..LINES {
        let line = lines.new_tree(&mut runner).unwrap().current();
        if rule(&permissions, &[], &command(&line)) == Ruling::Allow {
            let ran = run(root, &line);
            assert!(ran.iter().all(is_allowed), "{line:?} ran {ran:?}");
            assert_eq!(fs::read_dir(root.join("work")).unwrap().count(), 1, "{line:?} made a file");
            assert_eq!(fs::read(root.join("work/publish")).unwrap(), b"kept", "{line:?} changed a file");
            tried += 1;
        }
    }
    assert!(tried > LINES / 50, "only {tried} lines were allowed, too few to show anything");
}
