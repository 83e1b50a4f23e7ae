//! Describes and calls the code of one loaded app.

use std::{
    path::{self, Path},
    sync::Arc,
    time::Duration,
};

use everthread_core::{graph::Runnable, hook::Hook, json::Object};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    CallError, Host, Identity, Kind, LoadError, Options, RunnableCall, RunnableInfo, ToolInfo, ToolResult,
    error::Failure,
    host,
    language::Language,
    placement::Bounds,
    pool::Pool,
    probes::IMPORT_LIMIT,
    protocol::{Answer, Entry, EntryKind, Request},
    seats::Owner,
    worker::{Pending, Worker},
};

/// A worker in a busy loop cannot say where it is.
const LOCATE_LIMIT: Duration = Duration::from_millis(500);

/// The processes of one loaded app, each started when it is first needed.
///
/// They end when the last clone and the last call are gone, so a reload can let go of them without dropping a call.
#[derive(Clone)]
pub struct Workers {
    /// For tools, handlers, workflows, graphs, chains, endpoints and hooks.
    code: Pools,
    /// Apart from those, so that none of them can hold up a sign-in.
    policy: Pools,
}

#[derive(Clone)]
struct Pools {
    python: Arc<Pool>,
    node: Arc<Pool>,
}

impl Workers {
    pub fn new(mut options: Options) -> Self {
        // Paths made from the root must mean the same after a worker has moved into it.
        options.root = path::absolute(&options.root).unwrap_or(options.root);
        let options = Arc::new(options);
        let pools = |per_user| {
            let pool =
                |language| Pool::new(language, Arc::clone(&options), Bounds { total: options.workers, per_user });
            Pools { python: pool(Language::Python), node: pool(Language::Node) }
        };
        Self { code: pools(options.user_workers), policy: pools(options.workers) }
    }

    /// Imports the tool, leaving it warm, and describes it. `file` is relative to the root.
    pub async fn describe(&self, file: &Path) -> Result<ToolInfo, LoadError> {
        self.describe_within(file, IMPORT_LIMIT).await
    }

    /// Like [`describe`](Self::describe), with a time limit of the caller's choice.
    pub async fn describe_within(&self, file: &Path, limit: Duration) -> Result<ToolInfo, LoadError> {
        self.load(Entry { kind: EntryKind::Tool, file }, limit).await
    }

    /// Imports the file, leaving it warm, and checks that it has the function that its kind needs.
    pub async fn check(&self, kind: Kind, file: &Path) -> Result<(), LoadError> {
        self.load(Entry { kind: kind.into(), file }, IMPORT_LIMIT).await
    }

    /// Which of `authenticate`, `middleware` and `thread_access` a policy has.
    ///
    /// Having none is an error, and so is a near miss of a name, which would fail open.
    pub async fn describe_policy(&self, file: &Path) -> Result<Vec<String>, LoadError> {
        self.load(Entry { kind: EntryKind::Policy, file }, IMPORT_LIMIT).await
    }

    /// Imports the file, leaving it warm, and lists its hooks. It may have none.
    pub async fn describe_hooks(&self, file: &Path) -> Result<Vec<Hook>, LoadError> {
        self.load(Entry { kind: EntryKind::Hooks, file }, IMPORT_LIMIT).await
    }

    /// Imports the file, leaving it warm. `None` if it exports no graph, or no chain, under that name.
    pub async fn describe_runnable(&self, runnable: &Runnable) -> Result<Option<RunnableInfo>, LoadError> {
        self.ask_to_describe(runnable.into(), Some(&runnable.export), IMPORT_LIMIT).await
    }

    /// Imports a file that cases name, and checks that it has this function.
    pub async fn describe_check(&self, file: &Path, name: &str) -> Result<(), LoadError> {
        self.ask_to_describe(Entry { kind: EntryKind::Check, file }, Some(name), IMPORT_LIMIT).await
    }

    /// Gives a graph or a chain a task, as `engine/src/graph/task.rs` writes it.
    pub async fn call_runnable<'a>(
        &'a self,
        runnable: &'a Runnable,
        mut task: Value,
        identity: &Identity,
    ) -> Result<RunnableCall<'a>, CallError> {
        task["export"] = runnable.export.as_str().into();
        let entry = runnable.into();
        let pending = self.begin(&Owner::of(identity), &Request::Call { entry, input: &task, identity }).await?;
        Ok(RunnableCall { pending, entry, pool: self.pool(entry).map_err(Failure::from)? })
    }

    /// Runs the tool with arguments that have been checked against its schema. Dropping the future cancels the call.
    pub async fn call(
        &self,
        file: &Path,
        args: Object,
        identity: &Identity,
        host: &dyn Host,
    ) -> Result<ToolResult, CallError> {
        let entry = Entry { kind: EntryKind::Tool, file };
        let call =
            self.begin(&Owner::of(identity), &Request::Call { entry, input: &Value::Object(args), identity }).await?;
        Ok(self.serve(call, entry, host).await?.read_tool_result(entry)?)
    }

    /// Runs a handler, a workflow or an endpoint. Dropping the future cancels the call.
    pub async fn run(
        &self,
        kind: Kind,
        file: &Path,
        input: &Value,
        identity: &Identity,
        host: &dyn Host,
    ) -> Result<Value, CallError> {
        let entry = Entry { kind: kind.into(), file };
        let call = self.begin(&Owner::of(identity), &Request::Call { entry, input, identity }).await?;
        Ok(self.serve(call, entry, host).await?.read(entry)?)
    }

    /// Runs a hook with `args` and a `ctx`. If it returns nothing, the result is null. Dropping the future cancels it.
    pub async fn run_hook(
        &self,
        file: &Path,
        hook: Hook,
        args: &[Value],
        identity: &Identity,
        host: &dyn Host,
    ) -> Result<Value, CallError> {
        let entry = Entry { kind: EntryKind::Hooks, file };
        let call = self.begin(&Owner::of(identity), &Request::CallHook { entry, name: hook, args, identity }).await?;
        Ok(self.serve(call, entry, host).await?.read(entry)?)
    }

    /// Runs one function of a policy. If that returns nothing, the result is null.
    pub async fn ask_policy(&self, file: &Path, name: &str, request: &Value) -> Result<Value, CallError> {
        self.ask(Entry { kind: EntryKind::Policy, file }, name, request).await
    }

    /// Runs a function that judges a turn of a case. If that returns nothing, the result is null.
    pub async fn ask_check(&self, file: &Path, name: &str, turn: &Value) -> Result<Value, CallError> {
        self.ask(Entry { kind: EntryKind::Check, file }, name, turn).await
    }

    async fn ask(&self, entry: Entry<'_>, name: &str, input: &Value) -> Result<Value, CallError> {
        // All callers count as one, so a pool grows only when a worker stalls.
        let mut call = self.begin(&Owner::default(), &Request::Hook { entry, name, input }).await?;
        Ok(call.reply().await?.read(entry)?)
    }

    async fn load<T: DeserializeOwned>(&self, entry: Entry<'_>, limit: Duration) -> Result<T, LoadError> {
        self.ask_to_describe(entry, None, limit).await
    }

    async fn ask_to_describe<T: DeserializeOwned>(
        &self,
        entry: Entry<'_>,
        export: Option<&str>,
        limit: Duration,
    ) -> Result<T, LoadError> {
        let pool = self.pool(entry)?;
        let _turn = pool.describing.lock().await;
        let worker = pool.oldest()?;
        let mut pending = worker.send(&Request::Describe { entry, export }, None)?.ok_or_else(|| {
            LoadError::new(format!("the {} worker did not start", pool.language), pool.language.how_to_install())
        })?;
        if let Ok(reply) = timeout(limit, pending.reply()).await {
            let description = reply?.read(entry)?;
            worker.ledger.note_imported(&pool.targets.get(entry));
            return Ok(description);
        }
        let line = locate(&worker, entry).await;
        pending.abandon();
        Err(LoadError {
            message: format!("importing this file did not finish within {limit:?}"),
            line,
            help: Some("move slow or blocking work from the top level into the function".into()),
        })
    }

    async fn serve(&self, call: Pending, entry: Entry<'_>, host: &dyn Host) -> Result<Answer, Failure> {
        let reply = host::serve(call, entry.kind, host).await;
        self.pool(entry)?.noting_loss(entry, reply)
    }

    async fn begin(&self, owner: &Owner, request: &Request<'_>) -> Result<Pending, CallError> {
        let unavailable = |error: LoadError| CallError::Unavailable(error.message);
        self.pool(request.entry()).map_err(unavailable)?.begin(owner, request).await.map_err(unavailable)
    }

    fn pool(&self, entry: Entry<'_>) -> Result<&Arc<Pool>, LoadError> {
        let pools = if entry.kind == EntryKind::Policy { &self.policy } else { &self.code };
        Ok(match Language::of(entry.file)? {
            Language::Python => &pools.python,
            Language::Node => &pools.node,
        })
    }
}

/// The line at which the import of `entry` stands, if the worker can tell.
async fn locate(worker: &Arc<Worker>, entry: Entry<'_>) -> Option<usize> {
    let mut pending = worker.send(&Request::Locate { entry }, None).ok()??;
    let Ok(reply) = timeout(LOCATE_LIMIT, pending.reply()).await else {
        pending.abandon();
        return None;
    };
    reply.ok()?.read(entry).ok()?
}
