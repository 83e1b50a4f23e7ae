//! Finds the tool that a call names. Those of MCP servers come and go, and may differ by user, so they are looked up
//! each time.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use everthread_app::McpServer;
use everthread_core::{
    display::StepDisplay,
    json::Object,
    message::{Call, ToolSpec},
    thread::{Thread, ThreadEnv},
};
use everthread_tools::mcp::{RemoteTool, Server, Session, Wait};
use futures_util::future::join_all;

use crate::{
    catalog::{Agent, CheckedTool, McpTool, ToolKind, Toolbox},
    error::Result,
    thread::{Replica, retry_until_stored},
};

impl Agent {
    /// What its model is offered now on `thread`: its own tools, then those of its servers that are up.
    pub(crate) async fn offered_tools(&self, replica: &Arc<Replica>, thread: &Thread) -> Cow<'_, [ToolSpec]> {
        let mut specs = Cow::Borrowed(self.tools.specs());
        if self.servers.is_empty() {
            return specs;
        }
        let lists = self.servers.iter().map(|server| reach(server, replica, thread, Wait::Briefly));
        for (_, tools) in join_all(lists).await.into_iter().flatten() {
            specs.to_mut().extend(self.listed_among(&tools).map(|tool| tool.spec.clone()));
        }
        specs
    }

    /// As [`Toolbox::resolve`], with the tools of its servers.
    pub(crate) async fn resolve(
        &self,
        replica: &Arc<Replica>,
        thread: &Thread,
        call: &Call,
        edited: Option<&Object>,
        wait: Wait,
    ) -> Result<(ToolKind, Object), String> {
        let named = |(server, tool)| Some((self.servers.iter().find(|ours| ours.settings().name == server)?, tool));
        let Some((server, name)) = McpServer::split(&call.name).and_then(named) else {
            if self.servers.is_empty() || self.tools.find(&call.name).is_some() {
                return self.tools.resolve(call, edited);
            }
            return Err(Toolbox::unknown(call, Box::pin(self.offered_tools(replica, thread)).await.iter()));
        };
        let (session, tools) = Box::pin(reach(server, replica, thread, wait)).await?;
        let Some(RemoteTool { spec, title, idempotent }) =
            self.listed_among(&tools).find(|tool| tool.spec.name == call.name)
        else {
            return Err(Toolbox::unknown(call, self.listed_among(&tools).map(|tool| &tool.spec)));
        };
        let display = StepDisplay::new(None, title.as_deref());
        let tool = McpTool { session, name: name.into(), display, idempotent: *idempotent };
        CheckedTool::lenient(spec.clone(), ToolKind::Mcp(tool.into())).resolve(call, edited)
    }

    fn listed_among<'a>(&'a self, tools: &'a [RemoteTool]) -> impl Iterator<Item = &'a RemoteTool> {
        tools.iter().filter(|tool| self.definition.has_mcp_tool(&tool.spec.name))
    }
}

/// The thread's session with a server, and its tools. The error is fit for a model and a client.
async fn reach(
    server: &Server,
    replica: &Arc<Replica>,
    thread: &Thread,
    wait: Wait,
) -> Result<(Arc<Session>, Arc<[RemoteTool]>), String> {
    let unavailable = format!("The MCP server {} is unavailable", server.settings().name);
    let mut env = BTreeMap::new();
    if server.settings().is_personal() {
        let stored =
            retry_until_stored(|| async { Ok(replica.store().threads().item::<ThreadEnv>(thread, "").await?) }).await;
        env = stored.map_err(|error| format!("{unavailable}: {error}"))?.map(|env| env.0).unwrap_or_default();
    }
    let session = server.session(&thread.owner.account(), &env).map_err(|reason| {
        tracing::info!(server = server.settings().name, reason, "a thread cannot use an MCP server");
        format!("{unavailable}: {reason}")
    })?;
    let tools = session.tools(wait).await.map_err(|_| unavailable)?;
    Ok((session, tools))
}
