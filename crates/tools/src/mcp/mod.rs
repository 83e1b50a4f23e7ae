//! The client for MCP servers, and the only module that knows the protocol.
//!
//! A [`Server`] has one [`Session`], or one for each user where its headers differ by user. A session keeps itself
//! connected in a task of its own, so whoever asks for its tools gets the latest list without waiting for the server.

mod connection;
mod errors;
mod http;
mod pool;
mod secrets;
mod session;
mod stdio;
mod tool;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use everthread_app::{App, Env, McpServer, McpTransport};
use everthread_core::user::{Account, User};
use everthread_network::Network;

use self::pool::Pool;
pub use self::{
    session::{Session, Wait},
    tool::{CallError, RemoteTool, Returned},
};

/// Dropping it closes its sessions and ends its process, once the calls in flight are over.
pub struct Server {
    target: Arc<Target>,
    sessions: Arc<Pool>,
}

/// What every session of a server connects to.
struct Target {
    settings: McpServer,
    root: PathBuf,
    env: Env,
    http: http::Client,
}

/// Whom a session speaks for. Nobody, if all users share it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Identity {
    account: Option<Account>,
    headers: Vec<(String, String)>,
}

impl Server {
    /// Connects to nothing until a session is asked for.
    pub fn new(settings: &McpServer, app: &App, network: &Network) -> Self {
        let (root, env) = (app.root.clone(), app.env.clone());
        Self {
            sessions: Pool::new(settings),
            target: Arc::new(Target {
                settings: settings.clone(),
                root,
                env,
                http: http::Client::new(network.clone()),
            }),
        }
    }

    pub fn settings(&self) -> &McpServer {
        &self.target.settings
    }

    /// The session for an account's thread with these variables. Fails, saying why, if a header cannot be filled in.
    pub fn session(&self, account: &Account, thread_env: &BTreeMap<String, String>) -> Result<Arc<Session>, String> {
        let mut identity = Identity::default();
        if let McpTransport::Http { headers, .. } = &self.settings().transport {
            let env = |name: &str| thread_env.get(name).map(String::as_str).or(self.target.env.get(name));
            for (name, template) in headers {
                identity.headers.push((name.clone(), template.render(account, env)?));
            }
        }
        if self.settings().is_personal() {
            identity.account = Some(account.clone());
        }
        Ok(self.sessions.get(identity, |identity| Session::start(self.target.clone(), identity.clone())))
    }

    /// Connects, and gives the tools or the reason why there are none. A server whose headers need a user is only
    /// asked whether it is there, which tells nothing of its tools.
    pub async fn check(&self) -> Result<Option<Arc<[RemoteTool]>>, String> {
        match &self.settings().transport {
            McpTransport::Http { url, .. } if self.settings().is_personal() => {
                self.target.http.probe(url, self.settings().connect_timeout).await.map(|()| None)
            }
            _ => self.session(&User::local().account(), &BTreeMap::new())?.tools(Wait::Fully).await.map(Some),
        }
    }
}
