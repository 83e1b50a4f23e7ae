//! An agent's `memory` key.

use crate::files::{Field, Table};

const DIMENSIONS: [(&str, Dimension); 5] = [
    ("workspace", Dimension::Workspace),
    ("route", Dimension::Route),
    ("tenant", Dimension::Tenant),
    ("user", Dimension::User),
    ("agent", Dimension::Agent),
];
const WRITES: [(&str, Writes); 4] =
    [("candidate", Writes::Candidate), ("auto", Writes::Auto), ("ask", Writes::Ask), ("off", Writes::Off)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// What two runs must have in common to share memories. Sorted, without repeats, and never empty.
    pub scope: Vec<Dimension>,
    pub writes: Writes,
    /// The keys of a record's `data` that say which fact it is about. Never empty.
    pub identity: Vec<String>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            scope: vec![Dimension::Route, Dimension::User],
            writes: Writes::default(),
            identity: vec!["subject".into(), "predicate".into()],
        }
    }
}

impl Memory {
    /// Reads a flag or a table. `None` if the agent has no memory.
    pub(crate) fn read(field: Field<'_>) -> Option<Self> {
        if field.is_table() {
            return field.table(Self::from_table);
        }
        let help = "write `true`, or keys such as `{ scope: [route, user], writes: auto }`";
        // After an error, the default keeps `remember` and `recall` from being reported as unknown too.
        field.flag_or("true, false or keys with values", help).unwrap_or(true).then(Self::default)
    }

    fn from_table(table: &mut Table<'_>) -> Self {
        let mut memory = Self::default();
        table.set("scope", &mut memory.scope, |field| {
            field.filled_list("write `[workspace]` to share memories across the app", |item| item.choice(&DIMENSIONS))
        });
        table.set("writes", &mut memory.writes, |field| field.choice(&WRITES));
        table.set("identity", &mut memory.identity, |field| {
            let help = "name the keys of `data` that say which fact it is, such as `[subject, predicate]`";
            field.filled_list(help, |item| item.filled(help))
        });
        memory.scope.sort();
        memory.scope.dedup();
        memory
    }
}

/// In the order in which a namespace lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    Workspace,
    Route,
    Tenant,
    User,
    Agent,
}

/// What becomes of a fact that the model remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Writes {
    /// It waits for approval.
    #[default]
    Candidate,
    /// It is active at once.
    Auto,
    /// As `Auto`, but replacing another fact raises an interrupt.
    Ask,
    /// The agent has no `remember`.
    Off,
}
