//! Matches command rules against the simple commands of a line.
//!
//! Doubt counts against the line both ways: an allow rule needs a certain match, and a deny rule takes a likely one.

use super::{Ruling, line::Line, word::Word};

/// Programs whose arguments hold another command.
const WRAPPERS: &[&str] = &[
    "builtin", "command", "coproc", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf", "sudo", "time",
    "timeout", "xargs",
];
/// Programs whose arguments hold another line.
const SHELLS: &[&str] = &["bash", "dash", "eval", "sh", "trap", "zsh"];
const MAX_NESTED_SHELLS: usize = 3;

/// `None` if the rules do not settle it.
pub(super) fn judge(text: &str, allow: &[&str], deny: &[&str]) -> Option<Ruling> {
    let line = Line::parse(text);
    let deny: Vec<_> = deny.iter().map(|pattern| deny_words(pattern)).filter(|words| !words.is_empty()).collect();
    if !deny.is_empty() && is_denied(&line, &deny, MAX_NESTED_SHELLS) {
        return Some(Ruling::Deny);
    }

    let allow: Vec<_> = allow.iter().filter_map(|pattern| Line::only_words(pattern)).collect();
    let is_allowed = |command: &Vec<Word>| {
        allow.iter().any(|rule| certainly_starts(command, rule)) && !deny.iter().any(|rule| may_start(command, rule))
    };
    (line.is_plain && !line.commands.is_empty() && line.commands.iter().all(is_allowed)).then_some(Ruling::Allow)
}

fn deny_words(pattern: &str) -> Vec<Word> {
    Line::only_words(pattern).unwrap_or_else(|| pattern.split_whitespace().map(Word::guess).collect())
}

fn is_denied(line: &Line, deny: &[Vec<Word>], shells_left: usize) -> bool {
    line.commands.iter().any(|command| {
        let is_one_of = |names: &[&str], word: &Word| names.contains(&word.program());
        let starts = if command.first().is_some_and(|name| is_one_of(WRAPPERS, name)) { command.len() } else { 1 };
        if (0..starts).any(|at| deny.iter().any(|rule| reads_as(&command[at..], rule))) {
            return true;
        }
        let shell = command.iter().take(starts).position(|word| is_one_of(SHELLS, word));
        shell.filter(|_| shells_left > 0).is_some_and(|at| {
            let arguments = command[at + 1..].iter().map(|word| word.text.as_str());
            let script: Vec<_> = arguments.skip_while(|argument| argument.starts_with('-')).collect();
            is_denied(&Line::parse(&script.join(" ")), deny, shells_left - 1)
        })
    })
}

fn certainly_starts(command: &[Word], rule: &[Word]) -> bool {
    rule.iter().all(|word| word.is_literal) && command.starts_with(rule)
}

fn reads_as(command: &[Word], rule: &[Word]) -> bool {
    agreeing(command, rule) == rule.len()
}

/// Whether an expansion could complete the rule, as `git $(echo push)` does `git push`.
fn may_start(command: &[Word], rule: &[Word]) -> bool {
    command.get(agreeing(command, rule)).is_some_and(|word| !word.is_literal)
}

/// How many leading words read the same. The program may be named by any path.
fn agreeing(command: &[Word], rule: &[Word]) -> usize {
    let pairs = command.iter().zip(rule).enumerate();
    pairs.take_while(|(at, (a, b))| if *at == 0 { a.program() == b.program() } else { a.text == b.text }).count()
}
