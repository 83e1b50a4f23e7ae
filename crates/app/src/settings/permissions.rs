//! Reads the `[permissions]` table.

use std::path::{Component, Path, PathBuf};

use everthread_core::interrupt::{Rule, RuleKey};

use super::{Mode, Permissions, Sandbox};
use crate::{
    files::{Env, Field, Folder, Problem, Severity, Table},
    suggest,
};

const MODE_VARIABLE: &str = "EVERTHREAD_PERMISSIONS_MODE";
const MODES: [(&str, Mode); 3] =
    [("interactive", Mode::Interactive), ("non-interactive", Mode::NonInteractive), ("bypass", Mode::Bypass)];
const SANDBOXES: [(&str, Sandbox); 2] = [("auto", Sandbox::Auto), ("none", Sandbox::None)];

pub(super) fn read(table: &mut Table<'_>, permissions: &mut Permissions, root: &Path) {
    table.set("mode", &mut permissions.mode, |field| field.choice(&MODES));
    table.set("allow", &mut permissions.allow, |field| field.table(|table| rules(table, root)));
    table.set("deny", &mut permissions.deny, |field| field.table(|table| rules(table, root)));
    table.set("sandbox", &mut permissions.sandbox, |field| field.choice(&SANDBOXES));
    table.set("network", &mut permissions.network, Field::flag);
}

/// The mode that the environment sets, if it sets one.
pub(super) fn mode_override(folder: &Folder, env: &Env) -> Option<Mode> {
    let given = env.filled(MODE_VARIABLE)?;
    let mode = MODES.iter().find(|(word, _)| word.eq_ignore_ascii_case(given)).map(|&(_, mode)| mode);
    if mode.is_none() {
        let message = format!("the variable `{MODE_VARIABLE}`, which overrides `mode`, has an unknown value");
        let help = suggest::hint(given, &MODES.map(|(word, _)| word));
        folder.report(Problem::error(Path::new(super::FILE), message, help));
    }
    mode
}

fn rules(table: &mut Table<'_>, root: &Path) -> Vec<Rule> {
    let lists = RuleKey::ALL.map(|key| table.read(key.name(), |field| field.list(|item| rule(item, key, root))));
    lists.into_iter().flatten().flatten().collect()
}

fn rule(item: Field<'_>, key: RuleKey, root: &Path) -> Option<Rule> {
    let pattern = item.filled("write what the rule covers, or remove it")?;
    if pattern.contains('*') {
        let help = "write only the start of the command or path, or the whole name";
        item.report(Severity::Warning, "`*` is no wildcard here, and matches only itself", help);
    }
    let pattern = match key {
        RuleKey::ReadFile | RuleKey::WriteFile | RuleKey::ListDir => path_pattern(item, &pattern, root)?,
        RuleKey::Bash | RuleKey::Tool | RuleKey::Subagent | RuleKey::Memory => pattern,
    };
    Some(Rule { key, pattern })
}

/// Rules are matched against real paths, so one that went through a link would cover nothing.
fn path_pattern(item: Field<'_>, pattern: &str, root: &Path) -> Option<String> {
    if pattern.starts_with('~') {
        return item.reject("`~` does not stand for a home folder here", "write `${HOME}` in its place");
    }
    let Ok(mut real) = resolve(&root.join(pattern)).into_os_string().into_string() else {
        return item.reject("this leads to a path that is not UTF-8", "rename the folder whose name is not");
    };
    if pattern.ends_with('/') && !real.ends_with('/') {
        real.push('/');
    }
    Some(real)
}

/// Follows links as far as the absolute `path` exists.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut real, component| {
        match component {
            Component::ParentDir => _ = real.pop(),
            _ => real.push(component),
        }
        real.canonicalize().unwrap_or(real)
    })
}
