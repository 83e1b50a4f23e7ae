//! Describes and calls the code of one loaded app.

use std::{
    path::{self, Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use everthread_core::json::Object;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    CallError, Host, Identity, Kind, LoadError, ToolInfo, host,
    language::Language,
    pool::Pool,
    protocol::{Entry, EntryKind, Request},
    worker::Pending,
};

/// Leaves room for a large library on a cold disk.
const IMPORT_LIMIT: Duration = Duration::from_secs(30);
/// A worker in a busy loop cannot say where it is.
const LOCATE_LIMIT: Duration = Duration::from_millis(500);

// Not `Debug`, because `env` holds secrets.
#[derive(Clone)]
pub struct Options {
    /// The app folder, and the workers' working directory.
    pub root: PathBuf,
    /// The whole environment of the workers, `PATH` included.
    pub env: Vec<(String, String)>,
    /// How long a cancelled call has to stop before its worker is replaced.
    pub grace: Duration,
}

/// The processes of one loaded app, each started when its language is first needed.
///
/// They end when the last clone and the last call are gone, so a reload can let go of them without dropping a call.
#[derive(Clone)]
pub struct Workers {
    python: Arc<Pool>,
    node: Arc<Pool>,
}

impl Workers {
    pub fn new(mut options: Options) -> Self {
        // Paths made from the root must mean the same after a worker has moved into it.
        options.root = path::absolute(&options.root).unwrap_or(options.root);
        let options = Arc::new(options);
        let pool = |language| Arc::new(Pool::new(language, Arc::clone(&options)));
        Self { python: pool(Language::Python), node: pool(Language::Node) }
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

    /// Runs the tool with arguments that have been checked against its schema. Dropping the future cancels the call.
    pub async fn call(
        &self,
        file: &Path,
        args: Object,
        identity: &Identity,
        host: &dyn Host,
    ) -> Result<Value, CallError> {
        let entry = Entry { kind: EntryKind::Tool, file };
        let call = self.send(file, &Request::Call { entry, input: &Value::Object(args), identity })?;
        Ok(host::serve(call, entry.kind, host).await?.read(entry)?)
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
        let call = self.send(file, &Request::Call { entry, input, identity })?;
        Ok(host::serve(call, entry.kind, host).await?.read(entry)?)
    }

    /// Runs one function of a policy. If that returns nothing, the result is null.
    pub async fn hook(&self, file: &Path, name: &str, request: &Value) -> Result<Value, CallError> {
        let entry = Entry { kind: EntryKind::Policy, file };
        let mut call = self.send(file, &Request::Hook { entry, name, input: request })?;
        Ok(call.reply().await?.read(entry)?)
    }

    async fn load<T: DeserializeOwned>(&self, entry: Entry<'_>, limit: Duration) -> Result<T, LoadError> {
        let pool = self.pool(entry.file)?;
        let _turn = pool.describing.lock().await;
        let mut pending = pool.send(&Request::Describe { entry })?;
        if let Ok(reply) = timeout(limit, pending.reply()).await {
            return Ok(reply?.read(entry)?);
        }
        let line = locate(pool, entry).await;
        pending.abandon();
        Err(LoadError {
            message: format!("importing this file did not finish within {limit:?}"),
            line,
            help: Some("move slow or blocking work from the top level into the function".into()),
        })
    }

    fn send(&self, file: &Path, request: &Request<'_>) -> Result<Pending, CallError> {
        self.pool(file).and_then(|pool| pool.send(request)).map_err(|error| CallError::Unavailable(error.message))
    }

    fn pool(&self, file: &Path) -> Result<&Pool, LoadError> {
        Ok(match Language::of(file)? {
            Language::Python => &self.python,
            Language::Node => &self.node,
        })
    }
}

/// The line at which the import of `entry` stands, if the worker can tell.
async fn locate(pool: &Pool, entry: Entry<'_>) -> Option<usize> {
    let mut pending = pool.send(&Request::Locate { entry }).ok()?;
    let Ok(reply) = timeout(LOCATE_LIMIT, pending.reply()).await else {
        pending.abandon();
        return None;
    };
    reply.ok()?.read(entry).ok()?
}
