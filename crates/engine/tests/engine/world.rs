//! All that outlives a server process: its folder, the model, and what the tools have done.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    sync::Arc,
};

use async_trait::async_trait;
use everthread_core::{
    id::{CallId, RouteKey, ThreadId},
    message::{Call, Channel, Delta, Finish, Message, Part, Role, ToolSpec},
    user::User,
};
use everthread_engine::{
    Accepted, Catalog, CheckedTool, Engine, Follow, ForRead, ForUpdate, Input, NativeTool, Parts, Submission,
    Supersedes, ThreadHandle, ToolError, Viewer,
};
use everthread_models::{Completion, Error, ErrorKind, Model, Request, Sink};
use everthread_store::Sqlite;
use parking_lot::Mutex;
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::watch;

use crate::faults::Faulty;

const TOOLS: [&str; 5] = ["once", "again", "throw", "hang", "gated"];
const AGENT: &str = "---\nmax_steps: 4\ntools: [once, again, throw, hang, gated]\napprove: [gated]\n---\nHello";
const FILES: [(&str, &str); 3] = [
    ("agents/chat/agent.md", AGENT),
    ("agents/chat/subagents/helper/agent.md", AGENT),
    ("agents/chat/subagents/helper/subagents/helper/agent.md", AGENT),
];

fn tool_file(name: &str) -> std::path::PathBuf {
    format!("tools/{name}.py").into()
}

/// What the model does with its next request.
#[derive(Clone, Debug)]
pub(crate) enum Move {
    Say,
    /// Tool names with argument texts.
    Call(Vec<(&'static str, &'static str)>),
    Fail,
    /// Refuses the request as too long, which makes the engine ask for a summary.
    Overflow,
    FailMidway,
    HangMidway,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub(crate) moves: VecDeque<Move>,
    pub(crate) starts: Vec<(String, CallId)>,
    pub(crate) invalid_requests: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct World {
    folder: Arc<TempDir>,
    pub(crate) trace: Arc<Mutex<Trace>>,
    /// How many model requests and tool calls are hanging.
    pub(crate) hanging: watch::Sender<usize>,
}

pub(crate) fn thread_id() -> ThreadId {
    "t".into()
}

pub(crate) async fn send(engine: &Engine, message: Message) -> everthread_engine::Result<Viewer> {
    let input = Input { messages: vec![Arc::new(message)], ..Input::default() };
    let submission = Submission {
        route: Some(RouteKey::agent("chat")),
        input,
        supersedes: Supersedes::OwnersInterrupts,
        ..followed()
    };
    Ok(submit(engine, submission).await?.stream.unwrap().viewer)
}

pub(crate) fn followed() -> Submission {
    Submission { follow: Follow::Everything, ..Submission::default() }
}

pub(crate) async fn submit(engine: &Engine, submission: Submission) -> everthread_engine::Result<Accepted> {
    engine.submit(&User::local().into(), Some(&thread_id()), submission).await
}

pub(crate) async fn for_read(engine: &Engine) -> everthread_engine::Result<ThreadHandle<ForRead>> {
    engine.thread_for_read(&User::local().into(), &thread_id()).await
}

pub(crate) async fn for_update(engine: &Engine) -> everthread_engine::Result<ThreadHandle<ForUpdate>> {
    engine.thread_for_update(&User::local().into(), &thread_id()).await
}

impl World {
    pub(crate) fn new(moves: impl IntoIterator<Item = Move>) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in
            FILES.into_iter().map(|(name, text)| (name.into(), text)).chain(TOOLS.map(|tool| (tool_file(tool), "")))
        {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let trace = Trace { moves: moves.into_iter().collect(), ..Trace::default() };
        Self { folder: Arc::new(folder), trace: Arc::new(Mutex::new(trace)), hanging: watch::Sender::default() }
    }

    pub(crate) fn open_store(&self) -> Arc<Faulty> {
        Faulty::new(Arc::new(Sqlite::open(&self.folder.path().join("test.db")).unwrap()))
    }

    pub(crate) fn catalog(&self) -> Catalog {
        let (app, problems) = everthread_app::load(self.folder.path(), &Default::default());
        assert!(!problems.iter().any(|problem| problem.is_error()), "{problems:?}");
        let tool = |name: &'static str| {
            let spec =
                ToolSpec { name: name.into(), description: String::new(), parameters: json!({ "type": "object" }) };
            (tool_file(name), CheckedTool::native(spec, traced(self.clone(), name)).unwrap())
        };
        let mut code = everthread_engine::Code::new(&app);
        code.tools = TOOLS.map(tool).into();
        Catalog::assemble(
            app,
            Parts { model: &|_| Arc::new(self.clone()), code, servers: Default::default(), embedder: None },
        )
    }

    pub(crate) async fn until_hanging(&self, count: impl Fn(usize) -> bool) {
        self.hanging.subscribe().wait_for(|hanging| count(*hanging)).await.unwrap();
    }

    async fn hang<T>(&self) -> T {
        struct Counted<'a>(&'a watch::Sender<usize>);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.send_modify(|count| *count -= 1);
            }
        }
        self.hanging.send_modify(|count| *count += 1);
        let _counted = Counted(&self.hanging);
        std::future::pending().await
    }
}

#[async_trait]
impl Model for World {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        let next = {
            let mut trace = self.trace.lock();
            trace
                .invalid_requests
                .extend(fault_in(request.messages).map(|fault| format!("{fault}: {:#?}", request.messages)));
            trace.moves.pop_front().unwrap_or(Move::Say)
        };
        let (provider, model) = (String::from("test"), String::from("test"));
        if matches!(next, Move::Say | Move::FailMidway | Move::HangMidway) {
            sink.delta(Delta { channel: Channel::Text, text: "words".into() });
        }
        // Like some real services, it gives every call the same id.
        let mut call = |(name, arguments): (&str, &str)| {
            Part::Call(Call { id: sink.call_id("call_0"), name: name.into(), arguments: arguments.into() })
        };
        let parts = match next {
            Move::Say => vec![Part::Text("words".into())],
            Move::Call(calls) => calls.into_iter().map(&mut call).collect(),
            Move::HangMidway => self.hang().await,
            Move::Overflow => {
                return Err(Error { kind: ErrorKind::ContextOverflow, provider, model, message: "long".into() });
            }
            Move::Fail | Move::FailMidway => {
                return Err(Error { kind: ErrorKind::Outage, provider, model, message: "down".into() });
            }
        };
        Ok(Completion { provider, model, parts, usage: None, finish: Finish::Complete })
    }
}

/// What a strict provider would refuse.
fn fault_in(messages: &[Arc<Message>]) -> Option<&'static str> {
    let (mut open, mut used) = (VecDeque::new(), HashSet::new());
    for message in messages {
        if message.result.as_ref().map(|result| &result.call) != open.pop_front() {
            return Some("a result is missing, stray or out of order");
        } else if message.role == Role::Assistant && message.text().is_empty() && message.calls().next().is_none() {
            return Some("a reply is empty");
        } else if !message.calls().all(|call| used.insert(&call.id)) {
            return Some("a call id is used twice");
        }
        open.extend(message.calls().map(|call| &call.id));
    }
    (!open.is_empty()).then_some("the last call has no result")
}

/// A tool that notes each of its starts.
fn traced(world: World, name: &'static str) -> NativeTool {
    let call = move |call: &Call| {
        let (world, id) = (world.clone(), call.id.clone());
        Box::pin(async move {
            world.trace.lock().starts.push((name.into(), id));
            match name {
                "throw" => Err(ToolError::Failed("thrown".into())),
                "hang" => world.hang().await,
                _ => Ok("done ".repeat(100).into()),
            }
        }) as _
    };
    NativeTool { idempotent: name == "again", call: Arc::new(call) }
}
