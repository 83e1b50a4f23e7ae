//! One case: who talks to which route, and how that should go.

use std::{collections::HashSet, path::PathBuf};

use everthread_core::{json::Object, user::User};

use super::{
    mock::{self, Mock},
    subject::{Scope, Subject},
    turn::{Turn, TurnFields},
};
use crate::{
    files::{Field, Table},
    settings::tenant,
};

#[derive(Clone, Debug)]
pub struct Case {
    /// No other case in its file has it.
    pub name: String,
    /// Relative to the app's root.
    pub file: PathBuf,
    pub line: usize,

    pub user: User,
    /// What the app's policy is shown of the user's credential.
    pub claims: Object,
    /// What it is shown of their request. The names are in lower case.
    pub headers: Object,
    pub mocks: Vec<Mock>,
    /// Never empty.
    pub turns: Vec<Turn>,
}

impl Case {
    /// The id of the user in a case that names none.
    pub const USER: &str = "user";

    /// `names` are those of the file's earlier cases.
    pub(super) fn read(field: Field<'_>, subjects: &[Subject], names: &mut HashSet<String>) -> Option<Self> {
        let folder = field.source().folder();
        let errors = folder.error_count();
        let case = field.table(|table| {
            table.require("name", "add `name:` with what the case shows, such as `a broken teapot is refunded`");
            let name = table.read("name", |field| unique_name(field, names));

            let (user, claims) =
                table.section("user", user).unwrap_or_else(|| (User::named(Self::USER), Object::new()));
            let headers = table.read("headers", headers).unwrap_or_default();
            let (mocks, listed, own) = (table.get("mocks"), table.get("turns"), TurnFields::take(table, field));
            let turns = own.with_list(listed)?;
            let used = TurnFields::subjects(&turns, subjects)?;
            let scope = Scope::new(&used, subjects)?;
            let mocks = mocks.and_then(|field| mock::read(field, &scope)).unwrap_or_default();
            let read = |(at, (turn, subject))| Turn::read(turn, at == 0, &scope.for_turn_of(subject));
            let turns = turns.into_iter().zip(used).enumerate().filter_map(read).collect();
            let (file, line) = (field.source().file().into(), field.line());
            Some(Self { name: name?, file, line, user, claims, headers, mocks, turns })
        })??;
        if folder.error_count() == errors && case.turns.iter().all(|turn| turn.expectations.is_empty()) {
            return field.reject("this case expects nothing", "add `expect:` to one of its turns");
        }
        Some(case)
    }
}

fn unique_name(field: Field<'_>, names: &mut HashSet<String>) -> Option<String> {
    let name = field.filled("say what the case shows")?;
    if names.insert(name.clone()) {
        Some(name)
    } else {
        field.reject("an earlier case in this file has the same name", "rename one: a recording is found by the name")
    }
}

fn user(table: &mut Table<'_>) -> (User, Object) {
    let id = table.read("id", |field| field.filled("write the user's id")).unwrap_or_else(|| Case::USER.into());
    let user = User {
        roles: table.read("roles", |field| field.list(|role| role.filled("name a role"))).unwrap_or_default(),
        tenant: table.read("tenant", tenant),
        admin: table.read("admin", Field::flag).unwrap_or_default(),
        ..User::named(id)
    };
    (user, table.read("claims", Field::object).unwrap_or_default())
}

fn headers(field: Field<'_>) -> Option<Object> {
    let header = |field: Field<'_>| Some((field.key().to_lowercase(), field.text()?.into()));
    Some(field.entries()?.into_iter().filter_map(header).collect())
}
