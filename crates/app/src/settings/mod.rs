//! Reads `everthread.toml` into a [`Config`] and the app's providers.

mod auth;
mod budgets;
mod config;
mod mcp;
mod permissions;
mod providers;
pub(crate) mod script;
mod store;
mod webhooks;

use std::path::Path;

use everthread_core::{json, ledger::Allowance};
use url::Url;

pub(crate) use self::auth::tenant;
pub use self::config::{
    AuthConfig, Config, Database, HeaderTemplate, JwksConfig, JwtConfig, JwtKeys, Limits, McpServer, McpTransport,
    Mode, Permissions, Protocol, Retention, Sandbox, ServerConfig, StoreConfig, Token, Webhook,
};
use crate::files::{Document, Env, Field, Folder, Problem, Table};
use crate::models::Providers;
use crate::purpose::Purpose;
use crate::secret::Secret;

pub(crate) const FILE: &str = "everthread.toml";
const DEFAULT_STORE: &str = ".everthread/everthread.db";
/// The keys that [`for_serving`] reads.
const FOR_SERVING: [&str; 5] = ["store", "server", "auth", "webhooks", "retention"];

pub(crate) struct Settings {
    pub(crate) config: Config,
    pub(crate) providers: Providers,
    /// Where the first budget that counts cost stands.
    pub(crate) cost_budget_line: Option<usize>,
}

pub(crate) fn read(folder: &Folder, env: &Env, purpose: &Purpose) -> Settings {
    warn_of_near_misses(folder);
    let script = folder.read_optional(script::FILE).map(|source| script::read(&source)).unwrap_or_default();
    let mut providers = Providers::predefined(env, script, purpose);
    let (mut config, mut budgets) = (Config::default(), Vec::new());
    config.store.database = Database::Sqlite(folder.root().join(DEFAULT_STORE));

    config.server.keep_requests = *purpose == Purpose::Development;
    if let Some(source) = folder.read_optional(FILE) {
        Document::toml(&source, env).root(FILE).table(|table| {
            let model = table.get("model").map(|field| field.needed(purpose.calls_own_models()));
            let titles = table.get("titles").filter(|_| purpose.serves());
            table.read("providers", |field| providers::read(field.needed(*purpose != Purpose::Test), &mut providers));
            if purpose.serves() {
                for_serving(table, &mut config, folder);
            } else {
                FOR_SERVING.into_iter().for_each(|key| _ = table.get(key));
            }
            table.section("limits", |table| limits(table, &mut config.limits));
            table.section("permissions", |table| permissions::read(table, &mut config.permissions, folder.root()));
            table.set("mcp", &mut config.mcp, mcp::read);

            table.set("budgets", &mut budgets, budgets::read);

            let embeddings =
                table.section("memory", |table| table.get("embeddings")).flatten().filter(|_| purpose.has_embeddings());

            if table.may_have_lost("providers") {
                providers.mark_incomplete();
            }
            if let Some(models) = model.and_then(|field| providers.models(field)) {
                providers.set_default(models);
            }
            config.titles = titles.and_then(|field| providers.models(field)).unwrap_or_default();
            config.embeddings = embeddings.and_then(|field| providers.embedding_model(field));
        });
    } else if folder.has(FILE) {
        providers.mark_incomplete();
    }
    if let Purpose::Eval(Some(name)) = purpose {
        match providers.callable(name) {
            Ok(model) => providers.replace_all_with(model),
            Err((message, help)) => folder.report(Problem::error(Path::new("--model"), message, help)),
        }
    }
    if let Some(mode) = permissions::mode_override(folder, env) {
        config.permissions.mode = mode;
    }
    let cost_budget = budgets.iter().find(|(budget, _)| matches!(budget.allowance, Allowance::Cost(_)));
    let cost_budget_line = cost_budget.map(|(_, line)| *line);
    config.budgets = budgets.into_iter().map(|(budget, _)| budget).collect();
    Settings { config, providers, cost_budget_line }
}

fn for_serving(table: &mut Table<'_>, config: &mut Config, folder: &Folder) {
    table.section("store", |table| store::read(table, &mut config.store, folder.root()));
    table.section("server", |table| server(table, &mut config.server));
    config.auth = table.read("auth", |field| field.secret().table(auth::read));
    table.set("webhooks", &mut config.webhooks, webhooks::read);
    config.retention = table.section("retention", retention).flatten();
}

fn retention(table: &mut Table<'_>) -> Option<Retention> {
    let keep_tags = table.read("keep_tags", |field| field.list(Field::text)).unwrap_or_default();
    Some(Retention { threads: table.read("threads", Field::period)?, keep_tags })
}

fn server(table: &mut Table<'_>, server: &mut ServerConfig) {
    table.set("heartbeat", &mut server.heartbeat, Field::duration);
    table.set("drain", &mut server.drain, Field::duration);
    table.set("cors_origins", &mut server.cors_origins, |field| field.list(origin));
    table.set("thread_env", &mut server.thread_env, |field| field.list(Field::text).map(Some));
    let protocols = Protocol::ALL.map(|protocol| (protocol.name(), protocol));
    table.set("protocols", &mut server.protocols, |field| field.list(|item| item.choice(&protocols)));
    server.public_url = table.read("public_url", public_url);
    table.set("keep_requests", &mut server.keep_requests, Field::flag);
}

fn limits(table: &mut Table<'_>, limits: &mut Limits) {
    table.set("body", &mut limits.body, Field::size);
    table.set("message_body", &mut limits.message_body, Field::size);
    table.set("bytes_in_flight", &mut limits.bytes_in_flight, Field::size);
    table.set("thread_size", &mut limits.thread_size, Field::size);
    table.set("history_in_memory", &mut limits.history_in_memory, Field::size);
    table.set("queued_runs", &mut limits.queued_runs, |field| field.integer(1..=1_000));
    table.set("queued_messages", &mut limits.queued_messages, |field| field.integer(1..=1_000_000));
    table.set("json_depth", &mut limits.json_depth, |field| field.integer(1..=json::MAX_DEPTH));
    table.set("json_values", &mut limits.json_values, |field| field.integer(1..=100_000_000));
    table.set("slow_client", &mut limits.slow_client, Field::duration);
    table.set("tool_call", &mut limits.tool_call, Field::duration);
    table.set("command", &mut limits.command, Field::duration);
    table.set("tool_result_chars", &mut limits.tool_result_chars, |field| field.integer(1..=100_000_000));
    table.set("active_runs", &mut limits.active_runs, |field| field.integer(1..=10_000_000));
    table.set("user_runs", &mut limits.user_runs, |field| field.integer(1..=10_000_000));
    table.set("streams", &mut limits.streams, |field| field.integer(1..=10_000_000));
    table.set("user_streams", &mut limits.user_streams, |field| field.integer(1..=10_000_000));
    table.set("workers", &mut limits.workers, |field| field.integer(1..=1_000));
    table.set("user_workers", &mut limits.user_workers, |field| field.integer(1..=1_000));
    table.set("worker_idle", &mut limits.worker_idle, Field::duration);
}

fn public_url(field: Field<'_>) -> Option<Url> {
    let is_plain = |url: &Url| {
        let has_more = url.query().is_some() || url.fragment().is_some() || url.authority().contains('@');
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    let url = Url::parse(field.text()?.trim()).ok().filter(is_plain);
    url.or_else(|| {
        field
            .secret()
            .must_be("an address with at most a path", r#"write one such as "https://shop.example/assistant""#)
    })
}

/// A program and its arguments.
fn command(field: Field<'_>) -> Option<Vec<Secret>> {
    let help = r#"write the program and each argument apart, such as ["npx", "some-server"]"#;
    let words = field.filled_list(help, Field::text)?;
    if matches!(&words[..], [line] if line.split_once(' ').is_some_and(|(first, _)| !first.contains('/'))) {
        return field.must_be("a list of words, not a command line", help);
    }
    Some(words.into_iter().map(Secret::new).collect())
}

/// An origin as a browser sends it: in lower case, with no default port and no trailing slash.
fn origin(field: Field<'_>) -> Option<String> {
    let text = field.text()?;
    if text.trim() == "*" {
        return Some("*".into());
    }
    let Some(url) = Url::parse(&text).ok().filter(|url| url.has_host() && !text.contains(['*', ','])) else {
        return field.must_be("an origin", r#"write one scheme and host, such as "https://app.example", or "*" alone"#);
    };
    let origin = format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]);
    if url.as_str().trim_end_matches('/') != origin {
        return field.secret().must_be("an origin, which ends after the host and port", format!("write \"{origin}\""));
    }
    Some(origin)
}

/// Both files are optional, so one with a slightly wrong name would be ignored in silence.
fn warn_of_near_misses(folder: &Folder) {
    for entry in folder.list(Path::new("")).iter().filter(|entry| !entry.is_dir) {
        for wanted in [FILE, script::FILE].into_iter().filter(|wanted| !folder.has(wanted)) {
            let name = entry.name.to_lowercase();
            let stem =
                [".toml", ".yaml", ".yml"].iter().find_map(|end| name.trim_end_matches(".txt").strip_suffix(end));
            if stem.is_some_and(|stem| wanted.split('.').next() == Some(stem)) {
                let help = format!("the file that is read is `{wanted}`");
                folder.report(Problem::warning(&entry.path, "this file is ignored", help));
            }
        }
    }
}
