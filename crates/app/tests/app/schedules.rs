use crate::fixture::Fixture;

#[test]
fn a_schedule_is_one_entry_or_a_list_and_acts_as_the_user_that_it_names() {
    let one = Fixture::new().front("schedule: { cron: '0 7 * * *', input: { messages: [] } }").agent();
    assert_eq!((one.schedules[0].user.id.as_str(), &*one.schedules[0].timezone), ("schedule", "UTC"));
    let list = "schedule:\n- cron: '0 7 * * *'\n- { cron: '0 8 * * *', user: ann, tenant: acme, roles: [staff] }";
    let user = &Fixture::new().front(list).agent().schedules[1].user;
    assert_eq!(
        (user.id.as_str(), &user.tenant, &*user.roles),
        ("ann", &Some("acme".into()), &["staff".to_owned()][..])
    );
}

#[test]
fn beside_a_workflow_a_schedule_starts_that() {
    let fixture = Fixture::new().front("schedule: { cron: '0 7 * * *' }").touch(&["agents/chat/workflow.py"]);
    let routes =
        Vec::from_iter(fixture.app().agents.iter().flat_map(|it| &it.schedules).map(|it| it.route.to_string()));
    assert_eq!(routes, ["/chat#workflow"]);
}

#[test]
fn a_wrong_schedule_is_reported_with_its_place() {
    for (entry, place, words) in [
        ("cron: 'at seven'", ":3", "is not a cron expression"),
        ("cron: '0 0 31 4 *'", ":3", "never comes"),
        ("cron: '0 7 * * *'\n  timezone: Europe/Olso", ":4", "is not a time zone"),
        ("cron: '0 7 * * *'\n  time_zone: UTC", ":4", "`timezone`"),
        ("cron: '0 7 * * *'\n  input: { messages: [{ role: tool }] }", ":4", "`input.messages`"),
        ("timezone: UTC", "", "`cron`"),
    ] {
        let problems = Fixture::new().front(&format!("schedule:\n  {entry}")).load().1;
        let said = Vec::from_iter(problems.iter().map(ToString::to_string)).join("\n");
        assert!(said.contains(&format!("agent.md{place}")) && said.contains(words), "{said}");
    }
}

#[test]
fn a_token_may_be_the_user_schedule_only_in_an_app_without_schedules() {
    let fixture =
        Fixture::new().toml("[[auth.tokens]]\nuser = \"schedule\"\ntoken = '0123456789abcdef0123456789abcdef'");
    fixture.app();
    fixture.front("schedule: { cron: '0 7 * * *' }").reports(&[("everthread.toml:2", "another `user`")]);
}
