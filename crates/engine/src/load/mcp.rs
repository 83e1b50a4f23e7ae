//! Connects to the MCP servers that agents list.

use std::{path::Path, sync::Arc};

use everthread_app::{self as app, App, McpServer, Problem, Severity};
use everthread_tools::mcp::{RemoteTool, Server};
use futures_util::future::join_all;

use super::definitions;

/// The servers that some agent lists.
#[derive(Default)]
pub struct Servers(Vec<Arc<Server>>);

impl Servers {
    /// Also returns warnings, since an app is served whatever state its servers are in.
    pub(crate) async fn connect(app: &App) -> (Self, Vec<Problem>) {
        let agents = definitions(app);
        let listed = app.config.mcp.iter().filter(|server| agents.iter().any(|agent| lists(agent, server)));
        let servers: Vec<_> = listed.map(|server| Arc::new(Server::new(server, app))).collect();
        let mut problems = Vec::new();
        for (server, checked) in servers.iter().zip(join_all(servers.iter().map(|server| server.check())).await) {
            let server = server.settings();
            match checked {
                Ok(None) => {}
                Ok(Some(tools)) => {
                    problems.extend(agents.iter().flat_map(|agent| idle_approvals(app, agent, server, &tools)));
                }
                Err(reason) => {
                    let message = format!("the MCP server `{}` is unavailable: {reason}", server.name);
                    let help = "agents do without its tools until it answers".into();
                    problems.push(warning(app, Path::new("everthread.toml"), Some(server.line), message, help));
                }
            }
        }
        problems.dedup();
        (Self(servers), problems)
    }

    pub(crate) fn of(&self, agent: &app::Agent) -> Vec<Arc<Server>> {
        self.0.iter().filter(|server| lists(agent, server.settings())).cloned().collect()
    }
}

fn lists(agent: &app::Agent, server: &McpServer) -> bool {
    agent.tools.iter().any(|tool| matches!(tool, app::Tool::Mcp(name) if *name == server.name))
}

/// A misspelt name in `approve` would leave the tool that was meant unguarded.
fn idle_approvals(app: &App, agent: &app::Agent, server: &McpServer, tools: &[RemoteTool]) -> Vec<Problem> {
    let known: Vec<_> = tools.iter().map(|tool| tool.spec.name.as_str()).collect();
    let is_idle = |name: &&String| {
        McpServer::split(name).is_some_and(|(owner, _)| owner == server.name) && !known.contains(&name.as_str())
    };
    let problem = |name| {
        let message = format!("`approve` names `{name}`, which the MCP server does not have");
        warning(app, &agent.file, None, message, format!("it has: {}", known.join(", ")))
    };
    agent.approve.keys().filter(is_idle).map(problem).collect()
}

fn warning(app: &App, file: &Path, line: Option<usize>, message: String, help: String) -> Problem {
    let mut problem = Problem::in_file(&app.root, file, line, message, Some(help));
    problem.severity = Severity::Warning;
    problem
}
