//! Decides from the rules alone whether a subject is allowed, refused, or must be asked about.

mod command;
mod consent;
mod line;
mod syntax;
mod word;

use std::path::Path;

use everthread_app::{Mode, Permissions};
use everthread_core::interrupt::{Rule, RuleKey, Subject};
use serde_json::json;

pub use self::consent::{Terms, is_allowed_unattended};
use crate::private::has_reserved_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// A deny rule matches.
    Deny,
    /// No rule matches, and there is nobody to ask.
    FailClosed,
    Ask,
}

/// `saved` are the `always` rules of the thread's owner. They count only in interactive mode.
pub fn rule(permissions: &Permissions, saved: &[Rule], subject: &Subject) -> Ruling {
    let (saved, otherwise) = match (permissions.mode, subject) {
        (Mode::Bypass, _) => return Ruling::Allow,
        (Mode::Interactive, _) => (saved, Ruling::Ask),
        (Mode::NonInteractive, Subject::Memory { .. }) => (&[][..], Ruling::Allow),
        (Mode::NonInteractive, _) => (&[][..], Ruling::FailClosed),
    };
    let key = key_of(subject);
    let allow = patterns(permissions.allow.iter().chain(saved), key);
    let deny = patterns(permissions.deny.iter(), key);
    let first_match = |matches: &dyn Fn(&str) -> bool| {
        let denied = deny.iter().any(|pattern| matches(pattern)).then_some(Ruling::Deny);
        denied.or_else(|| allow.iter().any(|pattern| matches(pattern)).then_some(Ruling::Allow))
    };

    let ruling = match subject {
        Subject::Command { command } => command::judge(command, &allow, &deny),
        Subject::Path { path, .. } => judge_path(Path::new(path), &allow, &deny),
        Subject::Tool { name, .. } => first_match(&|pattern| pattern == name),
        Subject::Subagent { parent_route_id, name, .. } => first_match(&|pattern| {
            serde_json::from_str::<[String; 2]>(pattern).is_ok_and(|pair| pair.each_ref() == [parent_route_id, name])
        }),
        Subject::Memory { namespace, .. } => first_match(&|pattern| format!("{namespace}|").starts_with(pattern)),
    };
    ruling.unwrap_or(otherwise)
}

/// What `always` saves, and the interrupt's `suggestedPattern`.
pub fn suggested_rule(subject: &Subject) -> Rule {
    let pattern = match subject {
        Subject::Command { command } => command.split_ascii_whitespace().take(2).collect::<Vec<_>>().join(" "),
        Subject::Path { path, .. } => format!("{}/", path.rsplit_once('/').map_or("", |(folder, _)| folder)),
        Subject::Tool { name, .. } => name.clone(),
        Subject::Subagent { parent_route_id, name, .. } => json!([parent_route_id, name]).to_string(),
        Subject::Memory { namespace, .. } => {
            let parts: Vec<_> = namespace.split('|').collect();
            let route = parts.iter().position(|part| part.starts_with("route="));
            format!("{}|", parts[..route.map_or(parts.len(), |at| at + 1)].join("|"))
        }
    };
    Rule { key: key_of(subject), pattern }
}

/// Whether an allow rule can match anything. One for commands must be the literal words of a single command.
pub fn can_match(Rule { key, pattern }: &Rule) -> bool {
    *key != RuleKey::Bash || command::judge(pattern, &[pattern], &[]) == Some(Ruling::Allow)
}

fn judge_path(path: &Path, allow: &[&str], deny: &[&str]) -> Option<Ruling> {
    let covers = |pattern: &Path| pattern.is_absolute() && path.starts_with(pattern);
    // An `always` for the app's README names the folder that also holds `.env`.
    let opens = |pattern: &Path| covers(pattern) && (has_reserved_name(pattern) || !has_reserved_name(path));
    let denied = deny.iter().map(Path::new).any(covers).then_some(Ruling::Deny);
    denied.or_else(|| allow.iter().map(Path::new).any(opens).then_some(Ruling::Allow))
}

fn patterns<'a>(rules: impl Iterator<Item = &'a Rule>, key: RuleKey) -> Vec<&'a str> {
    rules.filter(|rule| rule.key == key).map(|rule| rule.pattern.as_str()).collect()
}

fn key_of(subject: &Subject) -> RuleKey {
    match subject {
        Subject::Command { .. } => RuleKey::Bash,
        Subject::Path { operation, .. } => operation.rule_key(),
        Subject::Tool { .. } => RuleKey::Tool,
        Subject::Subagent { .. } => RuleKey::Subagent,
        Subject::Memory { .. } => RuleKey::Memory,
    }
}
