//! Everthread, with its default settings and sign-in, and the requests that only it is measured on.

use std::{fmt, fs, process::Command, sync::LazyLock};

use reqwest::{Client, RequestBuilder, header::AUTHORIZATION};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use sse_stream::Sse;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{client::IntoClientRequest, protocol::WebSocketConfig},
};

use super::{Answer, Event, Product, Server, Site, answer::send, name_and_data};
use crate::{
    Result,
    backup::Backup,
    postgres::Postgres,
    process,
    rig::{self, PATIENCE, Rig},
    script::{ANSWER, PROMPT, QUESTION, Script},
};

const TOOL: &str = r#"def lookup_order(order_id: str) -> str:
    """Find an order by its id."""
    return f"{order_id} has shipped"
"#;

const CODE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/app/.");

static SECRET: LazyLock<String> = LazyLock::new(rig::secret);

pub(crate) type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

#[derive(Clone, Copy)]
pub(crate) enum Store {
    Sqlite,
    Postgres,
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
        })
    }
}

/// What a server starts with, beyond the usual settings and an empty store.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setup<'a> {
    /// More tables for `everthread.toml`.
    pub(crate) settings: &'a str,
    pub(crate) backup: Option<&'a Backup>,
    /// A database that it shares with other replicas.
    pub(crate) database: Option<&'a Postgres>,
    /// Keeps the default limits on one user's runs and streams, which are otherwise lifted.
    pub(crate) limits_users: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum User {
    /// Owns the threads of the load.
    Busy,
    /// Owns few threads.
    Quiet,
    /// Administers everything, and so is an operator.
    Admin,
    /// Owns few threads, in a tenant.
    Member,
    /// Administers that tenant.
    TenantAdmin,
    /// Owns many threads, in another tenant.
    Outsider,
}

impl User {
    const ALL: [Self; 6] = [Self::Busy, Self::Quiet, Self::Admin, Self::Member, Self::TenantAdmin, Self::Outsider];

    /// The user's table in `everthread.toml`.
    fn settings(self) -> String {
        let rights = match self {
            Self::Busy | Self::Quiet => "",
            Self::Admin => "admin = true\n",
            Self::Member => "tenant = 'small'\n",
            Self::TenantAdmin => "tenant = 'small'\nadmin = true\n",
            Self::Outsider => "tenant = 'large'\n",
        };
        format!("[[auth.tokens]]\nuser = '{self:?}'\ntoken = '{}'\n{rights}", self.token())
    }

    pub(super) fn token(self) -> String {
        format!("{self:?}-{}", *SECRET)
    }
}

pub(super) struct Everthread;

impl Product for Everthread {
    fn prepare(&self, site: &Site) -> Result<Command> {
        fs::write(site.dir.join("everthread.toml"), settings(site) + site.setup.settings)?;
        // The paced agent is for viewers that misbehave in mid-run.
        for script in [site.script, Script::Paced] {
            let agent = site.dir.join("agents").join(script.name());
            fs::create_dir_all(agent.join("tools"))?;
            let (model, tools) = (script.name(), if script == Script::Agentic { "writeTodos" } else { "" });
            fs::write(agent.join("agent.md"), format!("---\nmodel: mock/{model}\ntools: [{tools}]\n---\n{PROMPT}\n"))?;
            if script == Script::Tool {
                fs::write(agent.join("tools/lookup_order.py"), TOOL)?;
            }
        }
        if site.script == Script::Code {
            process::output(Command::new("cp").arg("-R").arg(CODE).arg(site.dir))?;
            // The same workflow, whose facts wait for review.
            let (agents, suggest) = (site.dir.join("agents"), site.dir.join("agents/suggest"));
            fs::create_dir(&suggest)?;
            fs::copy(agents.join("learn/workflow.py"), suggest.join("workflow.py"))?;
            fs::write(suggest.join("agent.md"), "---\nmemory: { writes: candidate }\n---\n")?;
        }
        if let Some(backup) = site.setup.backup {
            process::output(process::clean_command(&site.rig.binary, site.dir).arg("import").arg(&backup.path))?;
        }
        let mut command = process::clean_command(&site.rig.binary, site.dir);
        command.args(["start", "--port", &site.port.to_string()]);
        Ok(command)
    }

    fn ready_path(&self) -> &'static str {
        "/readyz"
    }

    fn ask(&self, http: &Client, url: &str, script: Script, thread: &str) -> RequestBuilder {
        run(http.post(format!("{url}/threads/{thread}/runs/stream")), User::Busy, script)
    }

    fn understand(&self, event: &Sse) -> Result<Event> {
        #[derive(Deserialize)]
        struct Done<'a> {
            #[serde(borrow)]
            output: Output<'a>,
        }
        #[derive(Deserialize)]
        struct Output<'a> {
            #[serde(borrow)]
            messages: Option<&'a RawValue>,
        }
        match name_and_data(event) {
            ("chunk", data) => Ok(Event::Text(serde_json::from_str(data)?)),
            ("done", data) => match serde_json::from_str::<Done>(data)?.output.messages {
                Some(messages) if messages.get().contains(ANSWER.as_str()) => Ok(Event::Success),
                _ => Err("the run did not store its answer".into()),
            },
            ("detached", _) => Err("the viewer was detached".into()),
            _ => Ok(Event::Other),
        }
    }
}

fn settings(site: &Site) -> String {
    let (model, store) = (&site.rig.model, site.postgres.unwrap_or("sqlite:data/everthread.db"));
    let tokens = User::ALL.map(User::settings);
    // The window holds the longest thread, which is thus never summarised.
    let provider = format!("[providers.mock]\nbase_url = 'http://{model}/v1'\ncontext_window = 1000000\n");
    // One user stands for all who would share the server.
    let lifted = "[limits]\nactive_runs = 50000\nuser_runs = 50000\nuser_streams = 50000\n";
    let limits = if site.setup.limits_users { "" } else { lifted };
    let code = if site.script == Script::Code { "[permissions]\nallow = { bash = ['truncate'] }\n" } else { "" };
    format!("{code}{provider}[store]\nurl = '{store}'\n{limits}{}", tokens.concat())
}

fn run(request: RequestBuilder, user: User, script: Script) -> RequestBuilder {
    request.bearer_auth(user.token()).json(&json!({"route": route(script), "input": question()}))
}

pub(crate) fn route(script: Script) -> String {
    format!("/{}#agent", script.name())
}

pub(super) fn question() -> Value {
    json!({"messages": [{"role": "user", "content": QUESTION}]})
}

impl Server {
    /// The lines of a backup of a running Everthread.
    pub(crate) fn export(&self, rig: &Rig) -> Result<Vec<Value>> {
        let mut command = process::clean_command(&rig.binary, self.dir.path());
        let backup = process::output(command.args(["export", "--output", "-"]))?;
        backup.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}

/// One user's client of a running Everthread.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub(crate) server: &'a Server,
    pub(crate) user: User,
}

impl Caller<'_> {
    pub(crate) async fn begin_turn(self, script: Script, thread: &str) -> Result<Answer> {
        let request = self.server.http.post(format!("{}/threads/{thread}/runs/stream", self.server.url));
        Answer::begin(&Everthread, script, run(request, self.user, script)).await
    }

    pub(crate) async fn get(self, path: &str) -> Result<Value> {
        self.call(self.server.http.get(format!("{}{path}", self.server.url))).await
    }

    pub(crate) async fn get_text(self, path: &str) -> Result<String> {
        let request = self.server.http.get(format!("{}{path}", self.server.url));
        Ok(send(request.bearer_auth(self.user.token())).await?.text().await?)
    }

    /// Takes a turn with no stream to read.
    pub(crate) async fn run_turn(self, thread: &str) -> Result<Value> {
        self.run(&route(self.server.script), thread, question(), "completed").await
    }

    /// Each tick of the schedule is a turn on a new thread.
    pub(crate) async fn add_schedule(self, cron: &str) -> Result<Value> {
        let schedule = json!({"route": route(self.server.script), "input": question(), "cron": cron});
        self.call(self.server.http.post(format!("{}/api/schedules", self.server.url)).json(&schedule)).await
    }

    /// Runs a route on a thread, and returns the run once it has the `status` that it must come to rest in.
    pub(crate) async fn run(self, route: &str, thread: &str, input: Value, status: &str) -> Result<Value> {
        self.start_run("/api/runs", json!({"route": route, "thread_id": thread, "input": input}), status).await
    }

    /// Posts to any path that answers with a run, and returns the run as [`Self::run`] does.
    pub(crate) async fn start_run(self, path: &str, body: Value, status: &str) -> Result<Value> {
        let mut run = self.call(self.server.http.post(format!("{}{path}", self.server.url)).json(&body)).await?;
        while run["status"] == "running" || run["status"] == "sleeping" {
            run = self.get(&format!("/api/runs/{}?wait=60", run["id"].as_str().ok_or("a run has no id")?)).await?;
        }
        if run["status"] == status { Ok(run) } else { Err(format!("a run is not {status}: {run}").into()) }
    }

    pub(crate) async fn create_thread(self) -> Result<String> {
        let request = self.server.http.post(format!("{}/api/threads", self.server.url));
        let thread = self.call(request.json(&json!({"agent_id": self.server.script.name()}))).await?;
        Ok(thread["threadId"].as_str().ok_or("a new thread has no id")?.to_owned())
    }

    pub(crate) async fn open_socket(self, thread: &str) -> Result<Socket> {
        let url = format!("{}/api/threads/{thread}/stream", self.server.url.replacen("http", "ws", 1));
        let mut request = url.into_client_request()?;
        request.headers_mut().insert(AUTHORIZATION, format!("Bearer {}", self.user.token()).try_into()?);
        // The default buffer is 128 KiB a socket.
        let config = WebSocketConfig::default().read_buffer_size(512);
        Ok(tokio::time::timeout(PATIENCE, connect_async_with_config(request, Some(config), true)).await??.0)
    }

    async fn call(self, request: RequestBuilder) -> Result<Value> {
        Ok(send(request.bearer_auth(self.user.token())).await?.json().await?)
    }
}
