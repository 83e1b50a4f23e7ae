//! A terminal client. It uses only the public Agent Protocol, so it works with any server.

mod keyboard;
mod remote;
mod screen;

use std::{path::Path, time::Duration};

use everthread_app::{Env, Schema};
use everthread_core::{
    id::{RouteKey, ThreadId},
    json,
};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use self::{
    keyboard::{Keyboard, Typed},
    remote::{Frames, Remote},
    screen::Screen,
};
use crate::{Error, Result};

/// How long to keep looking for a server that went away in mid-run.
const RECONNECTS: u32 = 60;
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The agent's id; by default the first of the app in this folder
    agent: Option<String>,
    /// The server
    #[arg(long, env = "EVERTHREAD_URL", default_value = "http://127.0.0.1:3001")]
    url: reqwest::Url,
    /// A credential, if the server has sign-in
    #[arg(long, env = "EVERTHREAD_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Continue this thread
    #[arg(long)]
    thread: Option<String>,
}

struct Chat {
    remote: Remote,
    route: RouteKey,
    keyboard: Keyboard,
    screen: Screen,
}

pub(crate) async fn run(Options { agent, url, token, thread }: Options) -> Result<()> {
    let remote = Remote::new(url, token, thread.map_or_else(ThreadId::generate, ThreadId::from))?;
    let known = remote.thread().await?;
    let route = match (agent, known["metadata"]["route"].as_str()) {
        (Some(key), _) if key.contains('#') => key.into(),
        (Some(id), _) => remote.route_of(id.trim_matches('/')).await,
        (None, Some(route)) => route.into(),
        (None, None) => local_chat().ok_or(Error::NoAgent)?,
    };
    let mut chat = Chat { remote, route, keyboard: Keyboard::new()?, screen: Screen::default() };
    let (agent, thread) = (chat.route.agent_id(), &chat.remote.thread);
    chat.screen.aside(&format!("Talking to {agent} on thread {thread}. Ctrl-C stops an answer, and Ctrl-D leaves."));
    if known["metadata"]["route"].is_string() {
        let frames = chat.remote.attach().await?;
        chat.see_through(frames).await?;
    }
    chat.converse().await
}

fn local_chat() -> Option<RouteKey> {
    let (app, _) = everthread_app::load(Path::new("."), &Env::process());
    app.agents
        .iter()
        .filter(|agent| !agent.route.is_function())
        .min_by_key(|agent| !agent.primary)
        .map(|agent| agent.route.clone())
}

impl Chat {
    async fn converse(&mut self) -> Result<()> {
        loop {
            self.screen.gap();
            let text = match self.keyboard.read("> ")? {
                Typed::Line(text) if !text.trim().is_empty() => text,
                Typed::Line(_) | Typed::Interrupt => continue,
                Typed::End => return Ok(()),
            };
            let body = json!({ "route": self.route, "input": { "messages": [{ "role": "user", "content": text }] } });
            let turn = async {
                let frames = self.remote.start("runs/stream", &body).await?;
                self.see_through(frames).await
            };
            if let Err(error) = turn.await {
                self.screen.error(&error.to_string());
            }
        }
    }

    /// Shows a run, and the runs that answering its interrupts sets going.
    async fn see_through(&mut self, mut frames: Frames) -> Result<()> {
        loop {
            let mut answers = Vec::new();
            for interrupt in self.follow(frames).await? {
                answers.extend(self.ask(&interrupt)?);
            }
            if answers.is_empty() {
                return Ok(());
            }
            frames = self.remote.start("resume", &json!({ "route": self.route, "resume": answers })).await?;
        }
    }

    /// Shows a run to its end, across lost connections, and returns the interrupts on which it parked.
    async fn follow(&mut self, mut frames: Frames) -> Result<Vec<Value>> {
        let (mut ctrl_c, mut interrupts) = (signal(SignalKind::interrupt())?, Vec::new());
        loop {
            let frame = tokio::select! {
                frame = frames.next() => frame.filter(|(name, _)| name != "detached"),
                _ = ctrl_c.recv() => {
                    self.remote.cancel().await?;
                    continue;
                }
            };
            let Some((name, data)) = frame else {
                self.screen.aside("The connection ended. Reconnecting…");
                frames = tokio::select! {
                    frames = self.reattach() => frames?,
                    _ = ctrl_c.recv() => return Ok(Vec::new()),
                };
                continue;
            };
            self.screen.frame(&name, &data);
            match &*name {
                "state" => {
                    interrupts = data["interrupts"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|pending| pending["value"].clone())
                        .collect()
                }
                "interrupt" => interrupts.push(data),
                "done" => return Ok(interrupts),
                _ => {}
            }
        }
    }

    async fn reattach(&self) -> Result<Frames> {
        for _ in 1..RECONNECTS {
            tokio::time::sleep(RECONNECT_PAUSE).await;
            if let Ok(frames) = self.remote.attach().await {
                return Ok(frames);
            }
        }
        self.remote.attach().await
    }

    /// Asks until the answer fits. What is typed is text, or JSON where the question's schema takes no such text.
    fn read_answer(&mut self, interrupt: &Value) -> Result<Value> {
        let (id, schema) = (&interrupt["interruptId"], Schema::new(interrupt["detail"]["schema"].clone()).ok());
        let fitting = |value: Value| schema.as_ref().map_or(Ok(()), |schema| schema.check(&value)).map(|()| value);
        while let Typed::Line(typed) = self.keyboard.read("  Answer: ")? {
            let as_json = |wrong| json::parse(typed.as_bytes()).map_or(Err(wrong), fitting);
            match fitting(typed.trim().into()).or_else(as_json) {
                Ok(value) => return Ok(json!({ "interruptId": id, "status": "resolved", "payload": value })),
                Err(wrong) => self.screen.error(&wrong),
            }
        }
        Ok(json!({ "interruptId": id, "status": "cancelled" }))
    }

    /// `None` for an interrupt that is somebody else's to answer.
    fn ask(&mut self, interrupt: &Value) -> Result<Option<Value>> {
        self.screen.interrupt(interrupt);
        if interrupt["by"].is_array() {
            return Ok(None);
        }
        if interrupt["kind"] == "question" {
            return self.read_answer(interrupt).map(Some);
        }
        let always = interrupt["allowAlways"] != false;
        let prompt = if always { "  Allow? [y]es, [a]lways, [n]o: " } else { "  Allow? [y]es, [n]o: " };
        let choice = loop {
            let Typed::Line(typed) = self.keyboard.read(prompt)? else { break "deny" };
            match typed.trim().to_lowercase().as_str() {
                "y" | "yes" => break "once",
                "a" | "always" if always => break "always",
                "n" | "no" => break "deny",
                _ => {}
            }
        };
        Ok(Some(json!({ "interruptId": interrupt["interruptId"], "status": "resolved", "payload": choice })))
    }
}
