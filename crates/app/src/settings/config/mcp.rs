//! The MCP servers whose tools agents may list.

use std::{collections::BTreeMap, time::Duration};

use everthread_core::user::Account;

use crate::files::env::is_name;
use crate::secret::Secret;

/// Stands between a server's name and its tool's. Neither a server nor any other tool has it in its name.
const SEPARATOR: char = '.';

#[derive(Clone, Debug, PartialEq)]
pub struct McpServer {
    pub name: String,
    /// Where `everthread.toml` names it.
    pub line: usize,
    pub transport: McpTransport,
    /// For starting it and listing its tools.
    pub connect_timeout: Duration,
    /// How many users' sessions are kept, where headers differ by user.
    pub max_sessions: usize,
    /// How long such a session is kept unused.
    pub idle_timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum McpTransport {
    Stdio { command: Vec<Secret>, env: BTreeMap<String, Secret> },
    Http { url: Secret, headers: BTreeMap<String, HeaderTemplate> },
}

impl McpServer {
    /// What agents call this server's `tool`.
    pub fn qualify(&self, tool: &str) -> String {
        format!("{}{SEPARATOR}{tool}", self.name)
    }

    /// The server and its tool, if `name` is that of an MCP tool.
    pub fn split(name: &str) -> Option<(&str, &str)> {
        name.split_once(SEPARATOR)
    }

    /// Whether what is sent to it depends on the user or the thread.
    pub fn is_personal(&self) -> bool {
        let McpTransport::Http { headers, .. } = &self.transport else { return false };
        headers.values().flat_map(|header| &header.0).any(|piece| !matches!(piece, Piece::Text(_)))
    }
}

/// A header's value, with places for `{{ user.id }}`, `{{ user.tenant }}` and `{{ env("NAME") }}`.
#[derive(Clone, Debug, PartialEq)]
pub struct HeaderTemplate(Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(Secret),
    UserId,
    Tenant,
    Env(String),
}

impl HeaderTemplate {
    /// `None` if double braces hold anything else, or are left open.
    pub(crate) fn parse(mut text: &str) -> Option<Self> {
        let mut pieces = Vec::new();
        while let Some((before, rest)) = text.split_once("{{") {
            let (inside, after) = rest.split_once("}}")?;
            pieces.extend([Piece::Text(Secret::new(before)), Piece::parse(inside.trim())?]);
            text = after;
        }
        pieces.push(Piece::Text(Secret::new(text)));
        Some(Self(pieces))
    }

    /// Fails with the reason, which shows no value.
    pub fn render<'a>(&'a self, account: &'a Account, env: impl Fn(&str) -> Option<&'a str>) -> Result<String, String> {
        // HTTP drops the spaces around a value, which would make "alice " into "alice".
        let checked = |what: &str, value: &'a str| {
            let fits = !value.is_empty() && value.trim() == value && !value.contains(char::is_control);
            fits.then_some(value).ok_or_else(|| format!("{what} cannot be sent in a header"))
        };
        let fill = |piece: &'a Piece| match piece {
            Piece::Text(text) => Ok(text.expose()),
            Piece::UserId => checked("the user's id", account.user.as_str()),
            Piece::Tenant => {
                checked("the user's tenant", account.tenant.as_ref().ok_or("the user has no tenant")?.as_str())
            }
            Piece::Env(name) => checked(name, env(name).ok_or_else(|| format!("{name} is not set"))?.trim()),
        };
        self.0.iter().map(fill).collect()
    }
}

impl Piece {
    fn parse(expression: &str) -> Option<Self> {
        match expression {
            "user.id" => return Some(Self::UserId),
            "user.tenant" => return Some(Self::Tenant),
            _ => {}
        }
        let quoted = expression.strip_prefix("env(")?.strip_suffix(')')?.trim();
        let name = ['"', '\''].into_iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
        is_name(name).then(|| Self::Env(name.into()))
    }
}
