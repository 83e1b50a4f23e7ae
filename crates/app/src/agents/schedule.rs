//! Reads `schedule` in the front matter.

use everthread_core::{
    id::RouteKey,
    job::Schedule,
    time::Micros,
    timetable::{Timetable, TimetableError},
    user::User,
};

use super::{Agent, RouteInput};
use crate::{
    files::{Field, Table},
    settings,
};

/// One entry or a list of them, for `route`, which is the agent's own or that of the code beside it.
pub(super) fn read(field: Field<'_>, agent: &Agent, route: &RouteKey) -> Vec<Schedule> {
    field.list(|item| item.table(|table| entry(item, table, agent, route)).flatten()).unwrap_or_default()
}

fn entry(whole: Field<'_>, table: &mut Table<'_>, agent: &Agent, route: &RouteKey) -> Option<Schedule> {
    table.require("cron", r#"say when it starts, such as `cron: "0 7 * * *"`"#);
    let (cron, zone, input) = (table.get("cron"), table.get("timezone"), table.get("input"));
    let id = table.read("user", |field| field.filled("name the user whom its runs act as"));
    let user = User {
        tenant: table.read("tenant", settings::tenant),
        roles: table.read("roles", |field| field.list(|item| item.filled("name a role"))).unwrap_or_default(),
        ..User::named(id.as_deref().unwrap_or(User::SCHEDULE))
    };
    let schedule = Schedule {
        route: route.clone(),
        cron: cron?.filled(TimetableError::Cron(String::new()).help())?,
        timezone: zone.map_or(Some(Timetable::DEFAULT_ZONE.into()), |zone| zone.filled(TimetableError::Zone.help()))?,
        input: input.and_then(Field::json),
        thread: None,
        user,
        maker: None,
        last_run: None,
    };
    if let Err(error) = schedule.next_after(Micros::now()) {
        let field = if error == TimetableError::Zone { zone } else { cron };
        return field?.reject(format!("`{}` {error}", error.key()), error.help());
    }
    let place = input.unwrap_or(whole);
    match RouteInput::read(&agent.params, route, schedule.input.clone()) {
        Err(wrong) => place.reject(wrong, "write it as the `input` of a run"),
        Ok(given) => match agent.missing_param(&given.params).filter(|_| *route == agent.route) {
            Some(name) => place.reject(format!("this route needs a value for `{name}`"), "give it one in `input`"),
            None => Some(schedule),
        },
    }
}
