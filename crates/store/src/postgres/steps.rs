//! Turns a batch into the steps that `everthread.apply_batch` carries out.
//!
//! Steps are JSON. Bodies and bytes travel beside them in a payload, so that the database neither parses nor
//! unescapes them. A step that is `required` makes the batch a conflict unless it finds or writes a row.

use everthread_core::{
    id::{MemoryId, Seq, TenantId},
    job::{Job, JobStatus},
    ledger::Charge,
    memory::{Memory, MemoryStatus},
    thread::{DecisionRecord, RowChange, Thread},
    time::Micros,
    user::Account,
};
use serde_json::{Value, json};

use super::text::{array, key};
use crate::{
    Batch, DecisionWrite, Error, Expects, IndexWrite, JobWrite, LedgerWrite, MemoryWrite, Phase, Result, SharedKey,
    SharedWrite, Write,
    decisions::DecisionColumns,
    encode,
    ledger::counts,
    listing::{holder, search_text, tag_line, visibility},
    memories::{indexed_words, scope_of},
    owners::tenant_column,
    runs::answer_position,
    search::{lists_in, searched_columns},
};

/// Well below the gigabyte at which the database would hang up instead of answering.
const MAX_BYTES: usize = 512 << 20;

/// A batch as it is sent.
pub(super) struct Encoded {
    pub(super) thread_ids: Vec<String>,
    pub(super) steps: String,
    pub(super) payload: Vec<u8>,
}

impl Encoded {
    pub(super) fn new(batch: &Batch) -> Result<Self> {
        let mut steps = Steps::default();
        for write in &batch.writes {
            steps.head(write)?;
            write.changes.iter().try_for_each(|change| steps.change(&write.thread, change))?;
            steps.word_lists("put_words", &lists_in(write));
            if write.thread.deleting {
                steps.list.push(json!({ "do": "unlist" }));
            }
        }
        batch.decisions.iter().try_for_each(|write| steps.decision(write))?;
        batch.index.iter().for_each(|write| steps.index(write));
        batch.shared.iter().for_each(|write| steps.shared(write));
        batch.jobs.iter().try_for_each(|write| steps.job(write))?;
        steps.list.extend(batch.ledger.iter().map(ledger_step));
        batch.memories.iter().try_for_each(|write| steps.memory(write))?;
        for message in &batch.mail {
            let to = message.to.as_ref().map(|replica| key(replica.as_str()));
            steps.list.push(json!({ "do": "post", "to": to, "body": steps.payload.add(&message.body) }));
        }
        let indexed = batch.index.iter().map(|write| write.backlog.thread.clone());
        let thread_ids = batch.writes.iter().map(|write| key(write.thread.id.as_str())).chain(indexed).collect();
        let encoded = Self { thread_ids, steps: encode(&steps.list)?, payload: steps.payload.0 };
        match encoded.size() {
            ..=MAX_BYTES => Ok(encoded),
            size => Err(Error::Refused(format!("{size} bytes are too many for one commit"))),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.steps.len() + self.payload.len()
    }
}

#[derive(Default)]
struct Steps {
    list: Vec<Value>,
    payload: Payload,
}

#[derive(Default)]
struct Payload(Vec<u8>);

impl Payload {
    /// Gives the start and the length.
    fn add(&mut self, bytes: impl AsRef<[u8]>) -> [usize; 2] {
        let span = [self.0.len(), bytes.as_ref().len()];
        self.0.extend_from_slice(bytes.as_ref());
        span
    }
}

impl Steps {
    /// The changes that follow are to this thread.
    fn head(&mut self, Write { base, thread, .. }: &Write) -> Result<()> {
        let (title_words, last_seq) = searched_columns(thread);
        let mut step = json!({
            "do": if base.is_some() { "update_thread" } else { "create_thread" },
            "required": true,
            "id": key(thread.id.as_str()),
            "revision": key(thread.revision.as_str()),
            "agent": thread.route.as_ref().map(|route| key(route.agent_id())),
            "active_at": thread.updated_at.0,
            "phase": Phase::of(thread).name(),
            "tags": thread.tags.iter().map(|tag| tag_line(tag)).collect::<String>(),
            "search": search_text(thread),
            "holder": holder(thread).map(key),
            "wake_at": thread.wake_at().map(|at| at.0),
            "head": self.payload.add(encode(thread)?),
            "title_words": title_words,
            "last_seq": last_seq.0,
        });
        match base {
            Some(base) => step["base"] = key(base.as_str()).into(),
            None => {
                step["created_at"] = thread.created_at.0.into();
                step["owner"] = key(thread.owner.id.as_str()).into();
                step["tenant"] = tenant_key(&thread.owner.tenant).into();
                step["parent"] = thread.parent.as_ref().map(|parent| key(parent.as_str())).into();
            }
        }
        self.list.push(step);
        if let Some(audiences) = thread.audiences() {
            let (audiences, since) = (Vec::from_iter(audiences.iter().map(|name| key(name))), thread.waiting_since());
            self.list.push(json!({ "do": "set_audiences", "audiences": audiences, "since": since.0 }));
        }
        Ok(())
    }

    fn change(&mut self, thread: &Thread, change: &RowChange) -> Result<()> {
        let payload = &mut self.payload;
        self.list.push(match change {
            RowChange::Append(entry) | RowChange::Replace(entry) => {
                let ((depth, silent), body) = (visibility(entry), payload.add(encode(entry)?));
                json!({ "do": "put_entry", "seq": entry.seq.0, "depth": depth, "silent": silent, "body": body })
            }
            RowChange::Remove(seq) => json!({ "do": "remove_entries", "from": seq.0, "until": seq.0 }),
            RowChange::Cut(from) => json!({ "do": "remove_entries", "from": from.0, "until": Seq::QUEUE.0 }),
            RowChange::Copy(source) => json!({
                "do": "copy", "source": key(source.as_str()), "version": key(thread.revision.as_str()),
                "shelves": array(RowChange::COPIED_KINDS.map(String::from)),
            }),
            RowChange::Decision(record) => put_decision(record, false, payload)?,
            RowChange::CallOutcome(call, status) => {
                json!({ "do": "set_outcome", "call": key(call.as_str()), "outcome": encode(status)? })
            }
            RowChange::Feedback(message, feedback) => json!({
                "do": "put_feedback", "message": key(message.as_str()), "tenant": tenant_key(&thread.owner.tenant),
                "owner": key(thread.owner.id.as_str()), "at": feedback.at.0, "score": feedback.score,
                "body": payload.add(encode(&(message, feedback))?),
            }),
            RowChange::Item { shelf, key, value: Some(value) } => {
                json!({ "do": "put_item", "shelf": shelf, "key": payload.add(key), "value": payload.add(value) })
            }
            RowChange::Item { shelf, key, value: None } => {
                json!({ "do": "remove_item", "shelf": shelf, "key": payload.add(key) })
            }
            RowChange::Run(run) => json!({
                "do": "put_run", "id": key(run.id.as_str()), "owner": key(thread.owner.id.as_str()),
                "created_at": run.created_at.0, "route": key(run.route.as_str()), "status": run.status.name(),
                "tenant": tenant_key(&thread.owner.tenant), "answer": answer_position(run),
                "body": payload.add(encode(run)?),
            }),
            RowChange::File(path, Some(file)) => {
                let (mime_type, bytes) = (payload.add(&file.mime_type), payload.add(&file.bytes));
                json!({
                    "do": "put_file", "path": path.as_str(), "mime_type": mime_type, "bytes": bytes,
                    "version": key(thread.revision.as_str()),
                })
            }
            RowChange::File(path, None) => json!({ "do": "remove_file", "path": path.as_str() }),
            RowChange::Tenant => json!({
                "do": "set_tenant", "tenant": tenant_key(&thread.owner.tenant),
                "tenant_name": tenant_column(thread.owner.tenant.as_ref()),
            }),
            RowChange::Purge => json!({ "do": "purge" }),
        });
        Ok(())
    }

    fn decision(&mut self, write: &DecisionWrite) -> Result<()> {
        self.list.push(match write {
            DecisionWrite::Forget(Account { tenant, user }) => {
                json!({ "do": "forget_decisions", "tenant": tenant_key(tenant), "owner": key(user.as_str()) })
            }
            DecisionWrite::Expire(before) => json!({ "do": "expire_decisions", "before": before.0 }),
            DecisionWrite::Move(Account { tenant, user }, to) => json!({
                "do": "move_decisions", "tenant": tenant_key(tenant), "owner": key(user.as_str()),
                "to": key(to.as_str()), "tenant_name": to,
            }),
            DecisionWrite::Restore(record) => put_decision(record, true, &mut self.payload)?,
        });
        Ok(())
    }

    fn index(&mut self, IndexWrite { backlog, lists }: &IndexWrite) {
        self.list.push(json!({
            "do": "index_thread", "id": backlog.thread, "created_at": backlog.created_at.0, "until": backlog.until.0,
        }));
        self.word_lists("add_words", lists);
    }

    fn word_lists(&mut self, action: &str, lists: &[(Seq, String)]) {
        let step = |(seq, list): &(Seq, String)| json!({ "do": action, "seq": seq.0, "words": self.payload.add(list) });
        self.list.extend(lists.iter().map(step));
    }

    fn shared(
        &mut self,
        SharedWrite { key: SharedKey { shelf, scope, name }, value, expires_at, expects }: &SharedWrite,
    ) {
        let (scope, name) = (self.payload.add(scope), self.payload.add(name));
        match expects {
            Expects::Anything => {}
            Expects::Nothing => self.list.push(json!({
                "do": "reserve_shared", "required": true, "shelf": shelf, "scope": scope, "name": name,
                "now": Micros::now().0,
            })),
            Expects::Value(expected) => self.list.push(json!({
                "do": "expect_shared", "required": true, "shelf": shelf, "scope": scope, "name": name,
                "value": self.payload.add(expected), "now": Micros::now().0,
            })),
        }
        self.list.push(match value {
            Some(value) => json!({
                "do": "put_shared", "shelf": shelf, "scope": scope, "name": name,
                "value": self.payload.add(value), "expires_at": expires_at.map(|at| at.0),
            }),
            None => json!({ "do": "remove_shared", "shelf": shelf, "scope": scope, "name": name }),
        });
    }

    fn job(&mut self, write: &JobWrite) -> Result<()> {
        let (action, job, base) = match write {
            JobWrite::Insert(job) => ("insert_job", job, None),
            JobWrite::Update(job, base) => ("update_job", job, Some(key(base.as_str()))),
            JobWrite::Remove(job) => ("remove_job", job, None),
        };
        let (Job { id, revision, due_at, holder, .. }, owner) = (job, job.owner());
        let body = if matches!(write, JobWrite::Remove(_)) { None } else { Some(self.payload.add(encode(job)?)) };
        self.list.push(json!({
            "do": action, "required": true, "id": key(id.as_str()), "revision": key(revision.as_str()), "base": base,
            "thread": job.thread().map(|thread| key(thread.as_str())), "queue": key(&job.queue()),
            "tenant": owner.map(|owner| tenant_key(&owner.tenant)), "owner": owner.map(|owner| key(owner.id.as_str())),
            "failed": job.status() == JobStatus::Failed, "due_at": due_at.0,
            "holder": holder.as_ref().map(|it| key(it.as_str())), "body": body,
        }));
        Ok(())
    }

    fn memory(&mut self, write: &MemoryWrite) -> Result<()> {
        match write {
            MemoryWrite::Insert(memory) => self.insert_memory(memory)?,
            MemoryWrite::Update(memory, expected) => {
                self.delete_memory(&memory.id, *expected);
                self.insert_memory(memory)?;
            }
            MemoryWrite::Delete(id, expected) => self.delete_memory(id, *expected),
            MemoryWrite::Index(memory) => self.index_memory(memory),
            MemoryWrite::Expect(id, expected) => self.find_memory("expect_memory", id, *expected),
            MemoryWrite::Embed { id, of, embedding } => {
                // A vector that is not finite is close to nothing, like an empty one, and pgvector would refuse it.
                let vector = if embedding.is_finite() { &embedding.vector[..] } else { &[] };
                self.list.push(json!({
                    "do": "embed_memory", "id": key(id.as_str()), "of": of.0,
                    "model": key(&embedding.model), "vector": array(vector.iter().map(f32::to_string)),
                }));
            }
        }
        Ok(())
    }

    fn find_memory(&mut self, action: &str, id: &MemoryId, status: MemoryStatus) {
        self.list.push(json!({ "do": action, "required": true, "id": key(id.as_str()), "status": status.name() }));
    }

    fn insert_memory(&mut self, memory: &Memory) -> Result<()> {
        self.list.push(json!({
            "do": "insert_memory",
            "required": true,
            "id": key(memory.id.as_str()),
            "namespace": key(&memory.namespace.name),
            "user": memory.namespace.user.as_ref().map(|user| key(user.as_str())),
            "tenant": tenant_key(&memory.namespace.tenant),
            "identity": key(&memory.identity),
            "status": memory.status.name(),
            "updated_at": memory.updated_at.0,
            "tags": array(memory.tags.iter().map(|tag| key(tag))),
            "body": self.payload.add(encode(memory)?),
        }));
        self.index_memory(memory);
        Ok(())
    }

    fn index_memory(&mut self, memory: &Memory) {
        let (id, scope) = (key(memory.id.as_str()), key(&scope_of(&memory.namespace)));
        self.list.push(json!({ "do": "index_memory", "id": id, "scope": scope, "words": indexed_words(memory) }));
    }

    fn delete_memory(&mut self, id: &MemoryId, status: MemoryStatus) {
        self.find_memory("delete_memory", id, status);
        self.list.push(json!({ "do": "unindex_memory" }));
    }
}

fn put_decision(record: &DecisionRecord, orphaned: bool, payload: &mut Payload) -> Result<Value> {
    let DecisionColumns { body, outcome, content } = DecisionColumns::of(record)?;
    Ok(json!({
        "do": "put_decision", "interrupt": key(record.interrupt.as_str()), "thread": key(record.thread.as_str()),
        "orphaned": orphaned, "tenant": tenant_key(&record.owner.tenant), "owner": key(record.owner.user.as_str()),
        "answerer": record.answerer().map(|account| key(account.user.as_str())), "call": key(record.call.as_str()),
        "at": record.at.0, "for_approvers": record.for_approvers, "outcome": outcome, "body": payload.add(body),
        "content": content.map(|content| payload.add(content)),
        "tenant_name": tenant_column(record.owner.tenant.as_ref()),
    }))
}

fn ledger_step(write: &LedgerWrite) -> Value {
    let reassign = |from: &Account, tenant: String, owner: &str| {
        let from = [tenant_key(&from.tenant), key(from.user.as_str())];
        json!({ "do": "reassign_charges", "from": from, "tenant": tenant, "owner": key(owner) })
    };
    match write {
        LedgerWrite::Charge(Charge { at, tenant, user, agent, model, tally }) => json!({
            "do": "charge", "at": at.0, "tenant": tenant_key(tenant),
            "owner": key(user.as_ref().map_or("", |user| user.as_str())), "agent": key(agent), "model": key(model),
            "counts": counts(tally), "cost": tally.cost,
        }),
        LedgerWrite::Forget(account) => reassign(account, tenant_key(&account.tenant), ""),
        LedgerWrite::Move(account, tenant) => reassign(account, key(tenant.as_str()), account.user.as_str()),
    }
}

fn tenant_key(tenant: &Option<TenantId>) -> String {
    key(tenant_column(tenant.as_ref()))
}
