//! An agent's `approve` key: which tools and subagents need consent, and whose.

use std::{collections::BTreeMap, time::Duration};

use super::{Condition, ToolFolder};
use crate::files::{Field, Severity, Table};
use crate::settings::McpServer;
use crate::suggest;
use crate::tools::{Builtin, Implied};

/// By default the thread's owner is asked about every call, and may take any time to answer.
#[derive(Clone, Debug, Default)]
pub struct Approval {
    /// The roles that may answer in the owner's place.
    pub by: Vec<String>,
    /// Only calls for which this holds, or fails, are asked about.
    pub when: Option<Condition>,
    /// How long the interrupt stays open.
    pub expires: Option<Duration>,
    /// Whether those who are asked may read the turn that led to the call.
    pub share: bool,
}

/// What an agent's `approve` may name.
pub(crate) struct Targets<'a> {
    pub(crate) names: Vec<&'a str>,
    pub(crate) shared: &'a ToolFolder,
    /// Whether a name may be missing only because of another error.
    pub(crate) is_excused: &'a dyn Fn(&str) -> bool,
}

impl Targets<'_> {
    /// Help if `name` is none of them.
    fn help_for(&self, name: &str) -> Option<String> {
        // Only the server knows its tools.
        let of_server =
            McpServer::split(name).filter(|(server, tool)| self.shared.has_server(server) && !tool.is_empty());
        let name = of_server.map_or(name, |(server, _)| server);
        if self.names.contains(&name) || (self.is_excused)(name) {
            None
        } else if self.shared.has(name) || Builtin::named(name).is_some() {
            Some("add it to `tools`, or remove it here".into())
        } else if let Some(tool) = Implied::named(name) {
            Some(format!("an agent gets it from {}", tool.origin()))
        } else if name.contains([',', ' ']) {
            Some("write several names as a list with commas: `[one, two]`".into())
        } else if self.names.is_empty() {
            Some("give the agent the tool or subagent, or remove it here".into())
        } else {
            Some(suggest::hint(name, &self.names))
        }
    }
}

/// Reads names with their rules, or a list of names and of such tables.
pub(crate) fn read(field: Field<'_>, targets: &Targets<'_>) -> BTreeMap<String, Approval> {
    let mut approvals = BTreeMap::new();
    // Returns the mistake, if there is one, with its help.
    let mut add = |name: &str, approval| match targets.help_for(name) {
        Some(help) => Some((format!("this agent has no tool or subagent `{name}`"), help)),
        None => {
            approvals.insert(name.to_owned(), approval).map(|_| (format!("`{name}` is named twice"), "keep one".into()))
        }
    };
    for item in field.items() {
        if item.is_table() {
            for entry in item.entries().unwrap_or_default() {
                if let Some((message, help)) = add(entry.key().trim(), entry.table(rule).unwrap_or_default()) {
                    entry.reject_key::<()>(message, help);
                }
            }
        } else if let Some(name) = item.filled("name a tool or a subagent")
            && let Some((message, help)) = add(&name, Approval::default())
        {
            item.reject::<()>(message, help);
        }
    }
    approvals
}

fn rule(table: &mut Table<'_>) -> Approval {
    let help = "name the roles that may answer, or remove `by` to ask the thread's owner";
    Approval {
        by: table.read("by", |field| field.filled_list(help, |item| role(item, help))).unwrap_or_default(),
        when: table.read("when", Condition::read),
        expires: table.read("expires", Field::duration),
        share: table.read("share", Field::flag).unwrap_or_default(),
    }
}

pub(super) fn role(item: Field<'_>, help: &str) -> Option<String> {
    match item.filled(help)? {
        role if role.contains(',') => item.must_be("one role", "write several as a list in square brackets"),
        role => {
            if role.contains('{') || ["args.", "user."].iter().any(|variable| role.starts_with(variable)) {
                let message =
                    format!("`{}` is no template, so only a role with this very name could answer", item.key());
                item.report(
                    Severity::Warning,
                    message,
                    "name a role, and use `when` to choose which calls it is asked about",
                );
            }
            Some(role)
        }
    }
}
