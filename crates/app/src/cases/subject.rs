//! What a case can run, and which tools it may therefore name.

use std::{collections::BTreeSet, sync::Arc};

use everthread_core::{
    id::RouteKey,
    json::Object,
    message::{Call, ToolSpec},
};

use crate::{
    agents::Agent,
    files::Field,
    settings::McpServer,
    suggest,
    tools::{Builtin, Tool},
};

/// A route that clients may run, with what is known only once its code is imported.
pub struct Subject {
    pub definition: Arc<Agent>,
    pub chats: bool,
    /// Its own and its subagents', with those that its graph or its MCP servers are known to have.
    pub found_tools: Vec<ToolSpec>,
}

/// One turn's subject, with all that its case can reach.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub(super) subject: &'a Subject,
    agents: Vec<&'a Agent>,
    found_tools: Vec<&'a ToolSpec>,
}

impl Subject {
    /// `field` holds an id or a route.
    pub(super) fn named<'a>(field: Field<'_>, subjects: &'a [Self]) -> Option<&'a Self> {
        let name = field.filled("name an agent or a route")?;
        let (has_kind, bare) = (name.contains('#'), name.trim_start_matches('/'));
        let key = |subject: &'a Self| {
            if has_kind { subject.definition.route.as_str() } else { subject.definition.id.as_str() }
        };
        let named = subjects.iter().filter(|subject| key(subject).trim_start_matches('/') == bare);
        // A folder may hold an agent and a workflow.
        named.min_by_key(|subject| subject.chats != (field.key() == "agent")).or_else(|| {
            let known = Vec::from_iter(BTreeSet::from_iter(subjects.iter().map(key)));
            field.reject(format!("the app has no {} `{name}`", field.key()), suggest::hint(&name, &known))
        })
    }
}

impl<'a> Scope<'a> {
    /// For the first of a case's turns, whose subjects are `used`.
    pub(super) fn new(used: &[&'a Subject], all: &'a [Subject]) -> Option<Self> {
        // A workflow may start any route.
        let starts_any = used.iter().any(|subject| subject.definition.route.is_workflow());
        let reached = if starts_any { all.iter().collect() } else { used.to_vec() };
        Some(Self {
            subject: used.first()?,
            agents: reached.iter().flat_map(|subject| subject.definition.with_subagents()).collect(),
            found_tools: reached.iter().flat_map(|subject| &subject.found_tools).collect(),
        })
    }

    pub(super) fn for_turn_of(&self, subject: &'a Subject) -> Self {
        Self { subject, ..self.clone() }
    }

    pub(super) fn route(&self) -> &RouteKey {
        &self.subject.definition.route
    }

    /// The id of the agent or subagent whose id or name `field` holds.
    pub(super) fn agent_id(&self, field: Field<'_>) -> Option<String> {
        let name = field.filled("name an agent")?;
        match self.agents.iter().find(|it| it.id == name).or(self.agents.iter().find(|it| it.name == name)) {
            Some(agent) => Some(agent.id.clone()),
            None => {
                let known = Vec::from_iter(self.agents.iter().map(|agent| agent.name.as_str()));
                field.reject(format!("this case reaches no agent `{name}`"), suggest::hint(&name, &known))
            }
        }
    }

    /// Whether anything but consent may be asked for.
    pub(super) fn has_questions(&self) -> bool {
        let asks = |agent: &&Agent| agent.tools.iter().any(|tool| matches!(tool, Tool::Builtin(Builtin::AskUser)));
        self.route().is_code() || self.agents.iter().any(asks)
    }

    /// Reports `name`, which is the key or else the value of `field`, unless it is a tool, a subagent or an MCP server.
    pub(super) fn check_tool(&self, name: &str, field: Field<'_>) -> Option<()> {
        let known = self.tool_names();
        if known.contains(&name) || self.may_have_unlisted(name) {
            return Some(());
        }
        let message = format!("`{}` has no tool `{name}`", self.subject.definition.id);
        let help = suggest::hint(name, &known);
        if field.key() == name { field.reject_key(message, help) } else { field.reject(message, help) }
    }

    /// Reads part of the arguments of a call to `tool`. One that the tool lacks would never be found.
    pub(super) fn args(&self, tool: &str, field: Field<'_>) -> Option<Object> {
        let schemas = self.found_tools.iter().filter(|spec| spec.name == tool).map(|spec| &spec.parameters);
        let listed = schemas.map(|schema| {
            let takes_others = schema.get("additionalProperties").is_some_and(|others| *others != false);
            schema["properties"].as_object().filter(|_| !takes_others)
        });
        let listed = listed.collect::<Option<Vec<_>>>().unwrap_or_default();
        let known = Vec::from_iter(listed.iter().flat_map(|properties| properties.keys()).map(String::as_str));
        for given in field.entries()?.into_iter().filter(|given| !known.is_empty() && !known.contains(&given.key())) {
            given.reject_key::<()>(
                format!("`{tool}` has no argument `{}`", given.key()),
                suggest::hint(given.key(), &known),
            );
        }
        field.object()
    }

    /// With those of subagents and MCP servers.
    pub(super) fn tool_names(&self) -> Vec<&str> {
        let listed = self.agents.iter().flat_map(|agent| agent.callable_names());
        Vec::from_iter(BTreeSet::from_iter(listed.chain(self.found_tools.iter().map(|spec| spec.name.as_str()))))
    }

    /// Whether `name` stands for something that is never carried out as a tool.
    pub(super) fn is_beyond_mocks(&self, name: &str) -> bool {
        let is_other = |agent: &&Agent| agent.uses_server(name) || agent.subagents.iter().any(|it| it.name == name);
        let is_listed =
            |agent: &&Agent| agent.tools.iter().any(|tool| matches!(tool, Tool::Code(it) if it.name == name));
        let is_builtin =
            self.subject.definition.runnable.is_none() && [Call::TASK, Builtin::AskUser.name()].contains(&name);
        (is_builtin || self.agents.iter().any(is_other)) && !self.agents.iter().any(is_listed)
    }

    /// A graph's code may call any tool, so there only a near miss is a mistake. A server may have given no list.
    fn may_have_unlisted(&self, name: &str) -> bool {
        let server_of = |tool| McpServer::split(tool).map(|(server, _)| server);
        if self.agents.iter().any(|agent| agent.has_mcp_tool(name)) {
            return self.found_tools.iter().all(|tool| server_of(&tool.name) != server_of(name));
        }

        self.agents.iter().any(|agent| agent.runnable.is_some()) && suggest::nearest(name, self.tool_names()).is_none()
    }
}
