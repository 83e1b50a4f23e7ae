//! Reads the `[mcp.NAME]` tables.

use std::{collections::BTreeMap, time::Duration};

use url::Url;

use super::{HeaderTemplate, McpServer, McpTransport, providers::headers};
use crate::files::{Field, Table, env};
use crate::secret::Secret;
use crate::tools::{Builtin, Implied, tool};

/// The protocol sets these itself, and those that start with `mcp-`.
const RESERVED_HEADERS: [&str; 4] = ["accept", "content-length", "content-type", "last-event-id"];

/// A server with a mistake is kept, so that the agents that list it get no second error.
pub(super) fn read(field: Field<'_>) -> Option<Vec<McpServer>> {
    Some(field.entries()?.into_iter().map(server).collect())
}

fn server(field: Field<'_>) -> McpServer {
    let name = field.key();
    if name.is_empty() || !tool::is_valid_name(name) {
        let help = format!("use up to {} of `A-Z a-z 0-9 _ -`", tool::MAX_NAME);
        field.reject_key::<()>(format!("`{name}` cannot name an MCP server"), help);
    } else if Builtin::named(name).is_some() || Implied::named(name).is_some() {
        field.reject_key::<()>(format!("`{name}` is the name of a built-in tool"), "rename the server");
    }
    let mut server = McpServer {
        name: name.into(),
        line: field.line(),
        transport: McpTransport::Stdio { command: Vec::new(), env: BTreeMap::new() },
        connect_timeout: Duration::from_secs(20),
        max_sessions: 256,
        idle_timeout: Duration::from_mins(10),
    };
    field.table(|table| {
        table.set("connect_timeout", &mut server.connect_timeout, Field::duration);
        table.set("max_sessions", &mut server.max_sessions, |field| field.integer(1..=100_000));
        table.set("idle_timeout", &mut server.idle_timeout, Field::duration);
        if let Some(transport) = transport(table) {
            server.transport = transport;
        }
    });
    server
}

fn transport(table: &mut Table<'_>) -> Option<McpTransport> {
    let [command, env, url, headers] =
        ["command", "env", "url", "headers"].map(|key| table.get(key).map(Field::secret));
    match (command, url) {
        (Some(_), Some(url)) => url.reject_key("a server has a `command` or a `url`, not both", "remove one"),
        (Some(command), None) => {
            if let Some(headers) = headers {
                headers.reject_key::<()>("only a server with a `url` has `headers`", "give a command its `env`");
            }
            let env = env.and_then(variables).unwrap_or_default();
            Some(McpTransport::Stdio { command: super::command(command)?, env })
        }
        (None, Some(url)) => {
            if let Some(env) = env {
                env.reject_key::<()>("only a server with a `command` has `env`", "send values to a URL in `headers`");
            }
            let headers = headers.and_then(templates).unwrap_or_default();
            Some(McpTransport::Http { url: address(url)?, headers })
        }
        (None, None) => {
            if !table.may_have_lost("url") {
                table.require("command", r#"add `command = ["program", "argument"]`, or the server's `url`"#);
            }
            None
        }
    }
}

fn variables(field: Field<'_>) -> Option<BTreeMap<String, Secret>> {
    let variable = |field: Field<'_>| match field.key() {
        name if env::is_name(name) => Some((name.into(), Secret::new(field.text()?))),
        _ => field.reject_key("this is not a variable's name", "use letters, digits and `_`"),
    };
    Some(field.entries()?.into_iter().filter_map(variable).collect())
}

fn address(field: Field<'_>) -> Option<Secret> {
    let text = field.text()?;
    match Url::parse(&text) {
        _ if text.contains("{{") => field.must_be("the same for every user", "put what differs in `headers`"),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Some(Secret::new(url)),
        _ => field.must_be("an HTTP address", r#"write one such as "https://crm.example/mcp""#),
    }
}

fn templates(field: Field<'_>) -> Option<BTreeMap<String, HeaderTemplate>> {
    headers(field, |field, value| {
        let name = field.key().to_ascii_lowercase();
        if name.starts_with("mcp-") || RESERVED_HEADERS.contains(&name.as_str()) {
            return field.reject_key("the protocol sets this header itself", "remove it");
        }
        let help = r#"a header may use `{{ user.id }}`, `{{ user.tenant }}` and `{{ env("NAME") }}`"#;
        HeaderTemplate::parse(value.expose()).or_else(|| field.reject("these double braces hold nothing known", help))
    })
}
