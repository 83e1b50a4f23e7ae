//! The `[auth]` table, and an agent's `roles`.

use everthread_app::{AuthConfig, Secret, Token};
use everthread_core::user::User;

use crate::fixture::Fixture;

const SECRET: &str = "hush-0123456789abcdef0123456789abcdef";

#[test]
fn tokens_are_read_and_an_empty_table_still_means_sign_in() {
    let toml = "[[auth.tokens]]\nuser = 'ann'\ntoken = ' ${TOKEN} '\nroles = ['staff']\nadmin = true";
    let user = User { id: "ann".into(), tenant: None, roles: vec!["staff".into()], admin: true };
    let auth = Fixture::new().toml(toml).env("TOKEN", SECRET).app().config.auth.unwrap();
    assert_eq!(auth.tokens, [Token { user, secret: Secret::new(SECRET) }]);
    assert_eq!(Fixture::new().toml("[auth]").app().config.auth, Some(AuthConfig::default()));
    assert_eq!(Fixture::new().app().config.auth, None);
}

#[test]
fn each_mistake_is_one_error_that_shows_no_secret() {
    let entry = |token: &str| format!("[[auth.tokens]]\nuser = 'ann'\ntoken = '{token}'\n");
    for (toml, line, words) in [
        (entry(" "), 3, "not blank"),
        (entry("hush"), 3, "at least 16"),
        (entry("hush hush hush hush"), 3, "no spaces"),
        (entry(SECRET).repeat(2), 6, "same token as on line 3"),
        (entry(SECRET).replace("token =", "tokn ="), 3, "`token`"),
        (format!("[auth]\ntokens = [{{ token = '{SECRET}' }}]"), 2, "`user` is missing"),
        (format!("[auth]\ntokens = ['{SECRET}']"), 2, "a table"),
        (format!("[auth]\ntokens = {{ {SECRET} = 'ann' }}"), 2, "a list of tables"),
        ("[auth.jwt]\nsecret = 'hush-0123456789abcdef'".into(), 2, "at least 32"),
        (format!("[auth.jwt]\nsecrte = '{SECRET}'"), 2, "`secret`"),
        (format!("[auth.jwt]\nsecret = '{SECRET}'\njwks_url = 'https://a.example'"), 3, "exclude each other"),
        ("[auth.jwt]\njwks_url = 'http://a.example/hush'".into(), 2, "https"),
        ("[auth.jwt]\njwks_url = 'http://127.0.0.1.example/hush'".into(), 2, "https"),
        ("[auth.jwt]\nissuer = 'me'".into(), 1, "`jwks_url` is missing"),
    ] {
        let (_, problems) = Fixture::new().toml(&toml).reports(&[(&format!("everthread.toml:{line}"), words)]);
        let shown = problems[0].render(false);
        assert!(!shown.contains("hush"), "{shown}");
    }
}

#[test]
fn roles_are_refused_where_they_would_guard_nothing() {
    assert_eq!(Fixture::new().front("roles: [staff, customer]").agent().roles, ["staff", "customer"]);
    Fixture::new().front("roles: []").reports(&[("agent.md:2", "empty list")]);
    let clerk = "---\ndescription: Files things.\nroles: [staff]\n---\nFile it.";
    Fixture::new().file("agents/chat/subagents/clerk/agent.md", clerk).reports(&[("agent.md:3", "no `roles`")]);
}
