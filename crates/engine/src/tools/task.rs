//! `task`: how a model calls a subagent. The run loop carries it out, since a subagent can park the run.

use std::sync::Arc;

use everthread_app::Schema;
use everthread_core::{
    history::{OpenCall, Sides},
    id::RouteKey,
    json::Object,
    message::{Attachment, Call, Message, Role},
};
use serde_json::json;

use super::spec;
use crate::{
    catalog::{Agent, Catalog, CheckedTool, ToolKind, text_arg},
    error::Result,
    thread::subagent_named,
    work::WorkContext,
};

const MAX_DEPTH: u32 = 3;

/// What a subagent is given.
pub(crate) struct Brief {
    pub(crate) message: Arc<Message>,
    /// In the place of the subagent's own.
    pub(crate) schema: Option<Schema>,
}

impl Brief {
    /// Only a workflow's call may have a `schema` and `files`. Those are not read for a call that has started before.
    pub(crate) async fn read(
        work: &WorkContext,
        open: &OpenCall,
        subagent: &Agent,
        args: &Object,
    ) -> Result<Self, String> {
        let [schema, files] = ["schema", "files"].map(|name| args.get(name).filter(|_| open.lane.is_workflows()));
        if subagent.definition.background && schema.or(files).is_some() {
            return Err("A background subagent takes no schema and no files; use ctx.start for it".into());
        }
        let schema = schema.cloned().map(Schema::new).transpose();
        let schema = schema.map_err(|wrong| format!("`schema` is not a valid JSON Schema: {wrong}"))?;
        let paths = files.filter(|_| open.started.is_none()).cloned().map(serde_json::from_value::<Vec<String>>);
        let paths = paths.transpose().map_err(|_| "`files` must be a list of paths")?.unwrap_or_default();
        let files = work.named_files(&paths).await?.into_iter();
        let attachments = files.map(|(path, file)| Attachment::borrowing(path, &file)).collect();
        Ok(Self { message: Arc::new(Message { attachments, ..Message::from_text(Role::User, input(args)) }), schema })
    }
}

pub(super) fn tool(subagents: &[Arc<everthread_app::Agent>]) -> CheckedTool {
    let mut description =
        String::from("Hand a task to a subagent and get its answer. It sees nothing but `input`. The subagents:");
    for subagent in subagents {
        description += &format!("\n- {}", subagent.name);
        description.extend(subagent.description.iter().flat_map(|text| [": ", text]));
        if subagent.background {
            description += " (It works in the background, and its answer comes later as a message.)";
        }
    }
    let properties = json!({ "subagent": { "type": "string" }, "input": { "type": "string" } });
    CheckedTool::builtin(spec(Call::TASK, description, properties, &["subagent", "input"]), ToolKind::Task)
}

/// The subagent that a call from `depth` names. A workflow may also name any agent that is a prompt for a person.
pub(crate) fn subagent<'a>(
    catalog: &'a Catalog,
    agent: &'a Agent,
    args: &Object,
    depth: u32,
) -> Result<&'a Agent, String> {
    let name = text_arg(args, "subagent");
    let root = catalog
        .root(&RouteKey::agent(name))
        .ok()
        .filter(|root| agent.definition.workflow.is_some() && root.sides() == Sides::USUAL);
    match subagent_named(agent, name) {
        _ if depth >= MAX_DEPTH => Err(format!("[B4_E5003] Subagents may be {MAX_DEPTH} deep")),
        Ok(subagent) => Ok(subagent),
        Err(unknown) => root.map(|root| &**root).ok_or_else(|| format!("[B4_E5003] {unknown}")),
    }
}

pub(crate) fn input(args: &Object) -> &str {
    text_arg(args, "input")
}
