//! Carries out one `ctx` operation in a transaction on its thread.

use std::{sync::Arc, time::Duration};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use everthread_core::{
    event::Event,
    file::{File, FileInfo, FilePath},
    history::Entry,
    id::{CallId, RouteKey},
    json::Object,
    message::{Call, Lane, Message},
    thread::{Effect, StoredValue, Thread, ThreadEnv},
};
use everthread_store::MessageFilter;
use everthread_tools::{check_writable, mcp::Wait, mime_type_of};
use everthread_views as views;
use serde_json::{Value, json};

use super::{
    Ctx,
    ops::{Op, Order},
};
use crate::{
    catalog::{Agent, ToolKind},
    error::{Error, Result},
    thread::{ThreadTx, describe_child, subagent_named},
    work::{WorkContext, applies},
};

const MAX_KEY_BYTES: usize = 1024;

impl Ctx<'_> {
    pub(super) async fn perform(&self, tx: &mut ThreadTx, op: &Op) -> Result<Value> {
        let (threads, catalog) = (self.work.replica.store().threads(), &self.work.catalog);
        Ok(match op {
            Op::Env { name } => {
                let own = tx.item::<ThreadEnv>("").await?.and_then(|mut env| env.0.remove(name));
                json!(own.as_deref().or(catalog.app.env.get(name)).ok_or_else(|| not_set(name))?)
            }
            Op::InstanceEnv { name } => json!(catalog.app.env.get(name).ok_or_else(|| not_set(name))?),

            Op::GetMessages { limit, offset, order, include_silent, max_depth } => {
                let filter = MessageFilter {
                    max_depth: max_depth.unwrap_or(u32::MAX),
                    include_silent: include_silent.unwrap_or_default(),
                    from_end: *order == Some(Order::Desc),
                    limit: limit.unwrap_or(usize::MAX),
                    offset: offset.unwrap_or_default(),
                };
                let _turn = self.work.replica.turn_if_long(&tx.thread).await;
                let page = threads.messages(&tx.thread, &filter).await?;
                let mut messages: Vec<_> = page.items.iter().map(record).collect();
                if filter.from_end {
                    messages.reverse();
                }
                json!({ "messages": messages, "total": page.total, "hasMore": page.has_more(filter.offset) })
            }
            Op::GetMessage { id } => tx.find_message(id).await?.map(|entry| record(&entry)).unwrap_or_default(),
            Op::InjectMessage(new) => {
                let entry = tx.say(&Lane::ROOT, new.build());
                tx.check_size()?;
                record(&entry)
            }
            Op::QueueMessage(new) => {
                let message = Arc::new(new.build());
                tx.deliver(message.clone()).await?;
                json!(message.id)
            }
            Op::UpdateMessage { id, content, metadata } => {
                let missing = || bad(format!("The thread has no message {id}"));
                let entry = tx.find_message(id).await?.ok_or_else(missing)?;
                let message = updated(entry.message().ok_or_else(missing)?, content.as_ref(), metadata.as_ref());
                let new = tx.update_message(&entry, message);
                if new.size() > entry.size() {
                    tx.check_size()?;
                }
                if tx.has_stale_preview(&new) {
                    let history = tx.whole_history().await?;
                    tx.renew_previews(&history);
                }
                record(&new)
            }
            Op::DeleteMessage { id } => json!(tx.delete_any_message(id).await?),

            Op::Emit { event, data } => {
                let event = Event::emitted(event, data.clone().unwrap_or_default(), tx.now());
                tx.events.push(event);
                Value::Null
            }
            Op::GetValue { key } => tx.item::<StoredValue>(key).await?.map(|stored| stored.0).unwrap_or_default(),
            Op::SetValue { key, value } => {
                check_key(key)?;
                match value {
                    Some(value) => tx.put(key, &StoredValue(value.clone())),
                    None => tx.remove::<StoredValue>(key),
                }
                Value::Null
            }
            Op::GetState {} => tx.state().await?.0.into(),
            Op::SetState { patch } => tx.set_state(patch, false).await.map(|_| Value::Null)?,
            Op::HandOver { roles, reason } => tx.begin_handover(roles, reason).map(|()| Value::Null)?,
            Op::Status {} => json!(views::ThreadStatus::from(&tx.thread.status())),
            Op::Terminate {} => tx.terminate().await.map(|()| Value::Null)?,

            Op::ReadFile { path } => {
                let file = threads.file(&tx.thread, &parse(path)?).await?;
                json!(file.map(|file| json!({ "data": STANDARD.encode(file.bytes), "mimeType": file.mime_type })))
            }
            Op::WriteFile { path, data, mime_type } => {
                let (path, bytes) = (parse(path)?, STANDARD.decode(data).map_err(bad)?);
                check_writable(self.work, &path).await.map_err(bad)?;
                let mime_type = mime_type.clone().unwrap_or_else(|| mime_type_of(&path));
                if mime_type.contains(char::is_control) {
                    return Err(bad("A MIME type has no control character"));
                }
                let info = FileInfo { path: path.clone(), mime_type: mime_type.clone(), size: bytes.len() as u64 };
                tx.write_file(path, Some(File { mime_type, bytes: bytes.into() }));
                file_record(&info)
            }
            Op::ListFiles { path } => threads
                .files(&tx.thread, &parse(path.as_deref().unwrap_or_default())?)
                .await?
                .iter()
                .map(file_record)
                .collect(),

            Op::Spawn { subagent, message } => {
                json!(tx.spawn(subagent_named(self.agent()?, subagent)?, message).await?.thread)
            }
            Op::Children {} => {
                threads.children(&tx.thread.id).await?.iter().map(|child| self.child_record(child)).collect()
            }
            Op::GetChildThread { reference } => self
                .relative(threads.head(reference).await?.filter(|child| child.parent.as_ref() == Some(&tx.thread.id))),
            Op::GetParentThread {} => match &tx.thread.parent {
                Some(parent) => self.relative(threads.head(parent).await?),
                None => Value::Null,
            },
            Op::NotifyParent { text } => tx.tell_parent(text.clone()).await.map(|()| Value::Null)?,

            Op::ScheduleEffect { tool, args, delay_ms } => {
                let delay = Duration::try_from_secs_f64(delay_ms.unwrap_or_default().max(0.0) / 1000.0).map_err(bad)?;
                let call = new_call(tool, &args.clone().unwrap_or_default());
                json!(tx.schedule(call, self.agent()?.definition.route.clone(), delay).await?)
            }
            Op::GetScheduledEffects {} => {
                // Format 1 kept an idempotent effect here while it ran.
                tx.effects().await?.iter().filter(|effect| effect.attempts == 0).map(effect_record).collect()
            }
            Op::RemoveScheduledEffect { id } => json!(tx.remove_effect(id).await?),

            Op::CallTool { .. }
            | Op::Agent { .. }
            | Op::Ask(_)
            | Op::Start(_)
            | Op::Result { .. }
            | Op::Now {}
            | Op::Version { .. }
            | Op::Sleep(_)
            | Op::StepBegin { .. }
            | Op::StepEnd { .. } => {
                return Err(bad(
                    "Only a workflow has tools, agent, step, sleep and their like, and only on its own thread",
                ));
            }
        })
    }

    /// Refuses a call that cannot be an effect. This may ask an MCP server, so it is done before the thread is locked.
    pub(super) async fn check_effect(&self, tool: &str, args: &Object) -> Result<()> {
        let (agent, WorkContext { replica, thread, .. }) = (self.agent()?, self.work);
        let (kind, _) =
            agent.resolve(replica, thread, &new_call(tool, args), None, Wait::Briefly).await.map_err(bad)?;
        let asks = agent.definition.approval(tool).is_some_and(|approval| applies(approval, args, &thread.owner));
        if asks || matches!(kind, ToolKind::Task | ToolKind::Ask) {
            return Err(bad(format!("{tool} cannot be an effect, because nobody is there to approve or hear it")));
        }
        Ok(())
    }

    fn agent(&self) -> Result<&Agent> {
        self.agent.ok_or(Error::RouteUnknown)
    }

    fn relative(&self, thread: Option<Thread>) -> Value {
        json!(thread.map(|thread| {
            let route = thread.route.clone();
            WorkContext::new(&self.work.replica, thread, None).identity(
                route.as_ref().map_or("", RouteKey::agent_id),
                None,
                None,
            )
        }))
    }

    fn child_record(&self, thread: &Thread) -> Value {
        let child = describe_child(&self.work.catalog, thread);
        json!({
            "reference": child.thread, "relationship": child.name, "name": child.name, "title": child.title,
            "description": child.description, "status": child.status, "createdAt": thread.created_at,
        })
    }
}

fn new_call(tool: &str, args: &Object) -> Call {
    Call { id: CallId::generate(), name: tool.into(), arguments: json!(args).to_string() }
}

/// For a key under which code keeps something on its thread.
pub(crate) fn check_key(key: &str) -> Result<()> {
    if key.len() > MAX_KEY_BYTES { Err(bad(format!("A key may have {MAX_KEY_BYTES} bytes"))) } else { Ok(()) }
}

/// New text takes the place of the old. Metadata merges by key.
fn updated(message: &Message, content: Option<&String>, metadata: Option<&Object>) -> Message {
    let mut message = message.clone();
    if let Some(content) = content {
        message.set_text(content.clone());
    }
    message.metadata.extend(metadata.cloned().unwrap_or_default());
    message
}

fn record(entry: &Entry) -> Value {
    json!(views::Message::of(entry))
}

fn file_record(FileInfo { path, mime_type, size }: &FileInfo) -> Value {
    json!({ "path": path, "name": path.name(), "mimeType": mime_type, "size": size })
}

fn effect_record(Effect { call, due_at, created_at, .. }: &Effect) -> Value {
    json!({ "id": call.id, "name": call.name, "args": call.args().ok(), "scheduledAt": due_at, "createdAt": created_at })
}

fn parse(path: &str) -> Result<FilePath> {
    FilePath::parse(path).map_err(bad)
}

fn not_set(name: &str) -> Error {
    bad(format!("{name} is not set"))
}

fn bad(wrong: impl ToString) -> Error {
    Error::BadArguments(wrong.to_string())
}
