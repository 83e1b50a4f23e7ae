use everthread_app::{Dimension::*, Memory, Writes};

use crate::fixture::Fixture;

fn memory(value: &str) -> Option<Memory> {
    Fixture::new().front(&format!("memory: {value}")).agent().memory.clone()
}

#[test]
fn memory_is_a_flag_or_a_table() {
    let identity = vec!["subject".into(), "predicate".into()];
    let default = Some(Memory { scope: vec![Route, User], writes: Writes::Candidate, identity });
    assert_eq!(["true", "{}", "false", ""].map(memory), [default.clone(), default, None, None]);
    assert_eq!(
        memory("{ scope: [agent, user, tenant, route, workspace, user], writes: off, identity: topic }"),
        Some(Memory {
            scope: vec![Workspace, Route, Tenant, User, Agent],
            writes: Writes::Off,
            identity: vec!["topic".into()]
        })
    );
}

#[test]
fn mistakes_in_memory_get_suggestions() {
    Fixture::new().front("memory:\n  scope: [users]\n  writes: atuo\n  identity: []\n  scopes: a").reports(&[
        ("agent.md:3", "did you mean `user`?"),
        ("agent.md:4", "did you mean `auto`?"),
        ("agent.md:5", "empty list"),
        ("agent.md:6", "did you mean `scope`?"),
    ]);
    Fixture::new().front("memory: {scope: []}").reports(&[("agent.md:2", "`[workspace]`")]);
    Fixture::new().front("memory: auto\napprove: [remember]").reports(&[("agent.md:2", "writes: auto")]);
}

#[test]
fn embeddings_come_from_one_model_of_a_real_service() {
    let app = |value: &str| {
        Fixture::new()
            .toml(&format!("[memory]\nembeddings = {value}\n[providers.local]\nbase_url = 'http://127.0.0.1:1'"))
    };
    assert_eq!(app("'local/org/mini'").app().config.embeddings.unwrap().to_string(), "local/org/mini");
    for (value, words) in [
        ("'scripted/a'", "makes no embeddings"),
        ("'locl/a'", "did you mean `local`?"),
        ("'openai/a'", "OPENAI_API_KEY"),
        ("'mini'", "`provider/model`"),
        ("['local/a', 'local/b']", "not a list"),
    ] {
        app(value).reports(&[("everthread.toml:2", words)]);
    }
}
