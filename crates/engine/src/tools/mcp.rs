//! The tools of MCP servers. They come and go, and may differ by user, so they are looked up each time they are needed.

use std::{borrow::Cow, collections::BTreeMap, path::Path, sync::Arc};

use async_trait::async_trait;
use everthread_app::{self as app, App, McpServer, Problem, Severity};
use everthread_core::{
    display::StepDisplay,
    json::Object,
    message::{Call, ToolSpec},
    thread::{Thread, ThreadEnv},
};
use everthread_tools::mcp::{CallError, RemoteTool, Returned, Server, Session, Wait};
use futures_util::future::join_all;

use super::{CallContext, Output, Tool, ToolError};
use crate::{
    Engine,
    catalog::{Action, Agent, Checked, Toolbox, definitions},
    work::retry_until_stored,
};

/// The servers that some agent lists.
#[derive(Default)]
pub struct Servers(Vec<Arc<Server>>);

struct McpTool {
    session: Arc<Session>,
    /// The server's own name for it.
    name: String,
    display: Option<StepDisplay>,
    idempotent: bool,
}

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

impl Agent {
    /// What its model is offered now on `thread`: its own tools, then those of its servers that are up.
    pub(crate) async fn offered_tools(&self, engine: &Engine, thread: &Thread) -> Cow<'_, [ToolSpec]> {
        let mut specs = Cow::Borrowed(self.tools.specs());
        if self.servers.is_empty() {
            return specs;
        }
        let lists = self.servers.iter().map(|server| reach(server, engine, thread, Wait::Briefly));
        for (_, tools) in join_all(lists).await.into_iter().flatten() {
            specs.to_mut().extend(tools.iter().map(|tool| tool.spec.clone()));
        }
        specs
    }

    /// As [`Toolbox::resolve`], with the tools of its servers.
    pub(crate) async fn resolve(
        &self,
        engine: &Engine,
        thread: &Thread,
        call: &Call,
        edited: Option<&Object>,
        wait: Wait,
    ) -> Result<(Action, Object), String> {
        let named = |(server, tool)| Some((self.servers.iter().find(|ours| ours.settings().name == server)?, tool));
        let Some((server, name)) = McpServer::split(&call.name).and_then(named) else {
            if self.servers.is_empty() || self.tools.find(&call.name).is_some() {
                return self.tools.resolve(call, edited);
            }
            return Err(Toolbox::unknown(call, Box::pin(self.offered_tools(engine, thread)).await.iter()));
        };
        let (session, tools) = Box::pin(reach(server, engine, thread, wait)).await?;
        let Some(RemoteTool { spec, title, idempotent }) = tools.iter().find(|tool| tool.spec.name == call.name) else {
            return Err(Toolbox::unknown(call, tools.iter().map(|tool| &tool.spec)));
        };
        let display = StepDisplay::new(None, title.as_deref());
        let tool = McpTool { session, name: name.into(), display, idempotent: *idempotent };
        Checked::lenient(spec.clone(), tool).resolve(call, edited)
    }
}

/// The thread's session with a server, and its tools. The error is fit for a model and a client.
async fn reach(
    server: &Server,
    engine: &Engine,
    thread: &Thread,
    wait: Wait,
) -> Result<(Arc<Session>, Arc<[RemoteTool]>), String> {
    let unavailable = format!("The MCP server {} is unavailable", server.settings().name);
    let mut env = BTreeMap::new();
    if server.settings().is_personal() {
        let stored =
            retry_until_stored(|| async { Ok(engine.store().threads().item::<ThreadEnv>(thread, "").await?) }).await;
        env = stored.map_err(|error| format!("{unavailable}: {error}"))?.map(|env| env.0).unwrap_or_default();
    }
    let session = server.session(thread.owner.id.as_str(), &env).map_err(|reason| {
        tracing::info!(server = server.settings().name, reason, "a thread cannot use an MCP server");
        format!("{unavailable}: {reason}")
    })?;
    let tools = session.tools(wait).await.map_err(|_| unavailable)?;
    Ok((session, tools))
}

#[async_trait]
impl Tool for McpTool {
    fn is_idempotent(&self) -> bool {
        self.idempotent
    }

    fn display(&self, _: &Object) -> Option<StepDisplay> {
        self.display.clone()
    }

    async fn call(&self, args: Object, _: &CallContext<'_>) -> Result<Output, ToolError> {
        match self.session.call(&self.name, args).await {
            Ok(Returned { value, media }) => Ok(Output { media, ..value.into() }),
            Err(error @ CallError::Lost) => Err(ToolError::OutcomeUnknown(error.to_string())),
            Err(error) => Err(ToolError::failed(error)),
        }
    }
}
