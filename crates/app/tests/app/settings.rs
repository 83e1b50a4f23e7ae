use std::time::Duration;

use everthread_app::{Config, Database, Limits, Protocol, Secret, ServerConfig, StoreConfig};

use crate::fixture::{Fixture, model_names};

#[test]
fn the_file_is_optional() {
    let app = Fixture::new().app();
    let store = StoreConfig {
        database: Database::Sqlite(app.root.join(".everthread/everthread.db")),
        ..StoreConfig::default()
    };
    assert_eq!(app.config, Config { store, ..Config::default() });
}

#[test]
fn every_key_is_read() {
    let toml = r#"
        store = { url = "sqlite:data/t.db", lease = "2s", connections = 3 }
        [server]
        heartbeat = "500ms"
        drain = "1m 30s"
        cors_origins = ["HTTPS://App.Example:443/", "http://localhost:5173", "tauri://localhost", "*"]
        thread_env = ["PLAN"]
        [limits]
        body = "1.5 MiB"
        message_body = "2MiB"
        bytes_in_flight = "3MiB"
        thread_size = "4MiB"
        history_in_memory = "5MiB"
        queued_messages = 3
        queued_runs = 4
        json_depth = 10
        command = "5s"
        tool_call = "2h"
        tool_result_chars = 1_000
        json_values = 9
        slow_client = "4s"
        user_runs = 5
        streams = 11
        user_streams = 12
        workers = 13
        user_workers = 14
        worker_idle = "15s"
        active_runs = "${RUNS:-7}"
    "#;
    let app = Fixture::new().toml(toml).app();
    let cors_origins =
        ["https://app.example", "http://localhost:5173", "tauri://localhost", "*"].map(String::from).into();
    let expected = Config {
        store: StoreConfig {
            database: Database::Sqlite(app.root.join("data/t.db")),
            lease: Duration::from_secs(2),
            connections: 3,
        },
        server: ServerConfig {
            keep_requests: false,
            public_url: None,
            protocols: Protocol::ALL.into(),
            heartbeat: Duration::from_millis(500),
            drain: Duration::from_secs(90),
            cors_origins,
            thread_env: Some(vec!["PLAN".into()]),
        },
        limits: Limits {
            body: 3 << 19,
            message_body: 2 << 20,
            bytes_in_flight: 3 << 20,
            thread_size: 4 << 20,
            history_in_memory: 5 << 20,
            queued_messages: 3,
            queued_runs: 4,
            json_depth: 10,
            tool_call: Duration::from_hours(2),
            command: Duration::from_secs(5),
            tool_result_chars: 1000,
            active_runs: 7,
            json_values: 9,
            slow_client: Duration::from_secs(4),
            user_runs: 5,
            streams: 11,
            user_streams: 12,
            workers: 13,
            user_workers: 14,
            worker_idle: Duration::from_secs(15),
        },
        ..Config::default()
    };
    assert_eq!(app.config, expected);
}

#[test]
fn sizes_and_store_paths_take_their_usual_forms() {
    for (size, bytes) in [("4096", 4096), ("'2kb'", 2000), ("'8MiB'", 8 << 20)] {
        assert_eq!(Fixture::new().toml(&format!("limits.body = {size}")).app().config.limits.body, bytes);
    }
    for url in ["sqlite:/data/t.db", "sqlite:///data/t.db"] {
        let store = Fixture::new().toml(&format!("store.url = '{url}'")).app().config.store;
        assert_eq!(store.database, Database::Sqlite("/data/t.db".into()));
    }
    for url in [
        "postgres://me:p%40ss@db.example:6432/app?sslmode=verify-full&sslrootcert=ca.pem",
        "postgresql://[::1]/app?sslmode=require&channel_binding=require",
        "postgres:///app?host=/run/postgresql&user=me",
    ] {
        let store = Fixture::new().toml(&format!("store.url = '{url}'")).app().config.store;
        assert_eq!(store.database, Database::Postgres(Secret::new(url)));
    }
}

#[test]
fn a_database_url_is_taken_as_its_host_hands_it_out() {
    let supabase = "postgres://postgres.ref:pw@eu.pooler.example:6543/postgres";
    let neon = "postgresql://me:pw@ep-1.example/db?sslmode=require&connect_timeout=15&options=endpoint%3Dep-1";
    for (given, used) in [
        (&*format!("{supabase}?sslmode=require&supa=base-pooler.x"), &*format!("{supabase}?sslmode=require")),
        (&format!("{supabase}?pgbouncer=true&connection_limit=1&schema=public"), supabase),
        (neon, neon),
        ("postgres://me:pw@/db?host=/cloudsql/p:r:i", "postgres://me:pw@localhost/db?host=/cloudsql/p:r:i"),
    ] {
        let store = Fixture::new().toml(&format!("store.url = '{given}'")).app().config.store;
        assert_eq!(store.database, Database::Postgres(Secret::new(used)), "{given}");
    }
}

#[test]
fn a_bad_value_says_what_is_wanted() {
    for (line, words) in [
        ("server.drain = '0s'", "out of range"),
        ("server.drain = '100years'", "out of range"),
        ("server.drain = '99999999999999999999999s'", "out of range"),
        ("server.drain = 15", "with its unit"),
        ("server.cors_origins = ['app.example']", "must be an origin"),
        ("server.cors_origins = ['https://*.example']", "must be an origin"),
        ("server.cors_origins = ['https://app.example/chat']", r#"write "https://app.example""#),
        ("server = 3", "must be a table, not a number"),
        ("limits.body = 0", "out of range"),
        ("limits.body = '9000GiB'", "out of range"),
        ("limits.body = '8 bananas'", "must be a size"),
        ("limits.json_depth = 101", "from 1 to 100"),
        ("limits.active_runs = -1", "from 1 to"),
        ("limits.active_runs = 99999999999999999999", "out of range"),
        ("store.url = 'mysql://host/db'", "sqlite:PATH"),
        ("store.url = 'sqlite::memory:'", "path of a file"),
        ("store.url = 'postgres:db'", "USER:PASSWORD@HOST"),
        ("store.url = 'postgres://me:a/b@host/db'", "%2F"),
        ("store.url = 'postgres://one,two/db'", "one host"),
        ("store.url = 'postgres://host/db?ssl_mode=require'", "did you mean `sslmode`?"),
        ("store.url = 'postgres://host/db?sslmode=required'", "did you mean `require`?"),
        ("store.url = 'postgres://host/db?sslmode=verify-ca'", "sslrootcert=FILE"),
        ("store.url = 'postgres://host/db?sslmode=require&sslrootcert=system'", "verify-full"),
        ("store.url = 'postgres://host/db?port=x'", "not a port"),
        ("store.url = 'postgres://host/db?connect_timeout=5s'", "whole number of seconds"),
        ("store.url = 'postgres://host/db?schema=agents'", "always in the schema"),
        ("server.public_url = '/assistant'", "an address with at most a path"),
        ("server.protocols = ['open-ai']", "openai"),
        ("store.lease = '10ms'", "out of range"),
        ("store.connections = 0", "from 1 to"),
        ("model = []", "empty list"),
    ] {
        Fixture::new().toml(&format!("\n{line}")).reports(&[("everthread.toml:2", words)]);
    }
}

#[test]
fn a_syntax_error_hides_no_other_mistake_and_causes_none() {
    let toml = r#"[server]
heartbeat = 15s
cors_origins = ["https://a.example",
  "https://b.example"
drain = "0s"
drain = "1s"
[limits
body = "8MiB"
[store]
ulr = "x"
url = “sqlite:x”
"#;
    Fixture::new().toml(toml).reports(&[
        ("toml:2", "in quotes"),
        ("toml:4", "unclosed array"),
        ("toml:5", "out of range"),
        ("toml:6", "duplicate key"),
        ("toml:7", "unclosed table"),
        ("toml:10", "did you mean `url`?"),
        ("toml:11", "curly"),
    ]);
}

#[test]
fn variables_are_expanded_once() {
    let toml = "model = 'scripted/${A} ${EMPTY:-d} [${EMPTY}] ${NO:-${B}} $${A} $A'";
    let agent = Fixture::new().toml(toml).file(".env", "B=b").env("A", "${B}").env("EMPTY", "").agent();
    assert_eq!(model_names(&agent), ["scripted/${B} d [] b ${A} $A"]);
}

#[test]
fn each_unset_or_malformed_variable_is_an_error() {
    Fixture::new().toml("model = '${MODLE}/${OTHER}'\nstore.url = '${OPEN'").env("MODEL", "x").reports(&[
        ("toml:1", "did you mean `MODEL`?"),
        ("toml:1", "`OTHER` is not set"),
        ("toml:2", "does not start a variable"),
    ]);
}

#[test]
fn a_nearly_right_file_name_is_a_warning() {
    Fixture::new()
        .touch(&["Everthread.toml", "scripted.yml"])
        .reports(&[("Everthread.toml", "warning"), ("scripted.yml", "`scripted.yaml`")]);
}
