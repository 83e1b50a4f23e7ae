//! The contenders. Each has a file that says how it is started, asked for a turn and understood.

mod aegra;
mod agno;
mod answer;
pub(crate) mod everthread;
pub(crate) mod graph;
mod nginx;
pub(crate) mod protocols;
mod uvicorn;

use std::{fmt, fs, path::Path, process::Command, time::Duration};

use clap::ValueEnum;
use reqwest::{Client, RequestBuilder};
use sse_stream::Sse;
use tempfile::TempDir;

pub(crate) use self::answer::Answer;
use self::everthread::{Everthread, Setup, Store};
use crate::{
    Result,
    load::timed,
    postgres::Postgres,
    process::{self, Process},
    rig::{self, Rig},
    script::Script,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Rival {
    Nginx,
    Agno,
    Aegra,
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nginx => "nginx",
            Self::Agno => "Agno",
            Self::Aegra => "Aegra",
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Contender {
    Everthread(Store),
    /// Everthread, serving the graph that Aegra serves.
    Graph(Store),
    Rival(Rival),
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everthread(store) => write!(f, "Everthread on {store}"),
            Self::Graph(store) => write!(f, "A graph on Everthread on {store}"),
            Self::Rival(rival) => rival.fmt(f),
        }
    }
}

trait Product {
    /// Writes what the server needs into the site's folder, and returns the command that starts it.
    fn prepare(&self, site: &Site) -> Result<Command>;
    fn ready_path(&self) -> &'static str;
    /// The least that starts a streamed turn on `thread`, which need not exist.
    fn ask(&self, http: &Client, url: &str, script: Script, thread: &str) -> RequestBuilder;
    fn understand(&self, event: &Sse) -> Result<Event>;
}

/// Where a server runs. An SQLite database belongs in the folder's `data`.
struct Site<'a> {
    rig: &'a Rig,
    dir: &'a Path,
    port: u16,
    script: Script,
    setup: Setup<'a>,
    postgres: Option<&'a str>,
}

/// What a stream's event means for its turn.
enum Event {
    Text(String),
    Success,
    Other,
}

/// What some work took.
pub(crate) struct Spent {
    pub(crate) time: Duration,
    /// As [`Server::cpu`] counts it.
    pub(crate) cpu: Duration,
}

/// A contender that is ready, with a store of its own. Dropping it stops it and removes its data.
pub(crate) struct Server {
    pub(crate) process: Process,
    pub(crate) time_to_ready: Duration,
    product: &'static dyn Product,
    script: Script,
    url: String,
    http: Client,
    postgres: Option<Postgres>,
    dir: TempDir,
}

impl Server {
    pub(crate) async fn start(rig: &Rig, contender: Contender, script: Script, setup: Setup<'_>) -> Result<Self> {
        let (product, store): (&dyn Product, _) = match contender {
            Contender::Everthread(store) => (&Everthread, store),
            Contender::Graph(store) => (&graph::EverthreadGraph, store),
            Contender::Rival(Rival::Nginx) => (&nginx::Nginx, Store::Sqlite),
            Contender::Rival(Rival::Agno) => (&agno::Agno, Store::Sqlite),
            Contender::Rival(Rival::Aegra) => (&aegra::Aegra, Store::Postgres),
        };
        let needs_database = matches!(store, Store::Postgres) && setup.database.is_none();
        let postgres = if needs_database { Some(Postgres::start().await?) } else { None };
        let (dir, port, http) = (rig::scratch()?, process::free_port()?, rig::http_client()?);
        fs::create_dir(dir.path().join("data"))?;
        let database = postgres.as_ref().or(setup.database).map(|postgres| postgres.url.as_str());
        let mut command = product.prepare(&Site { rig, dir: dir.path(), port, script, setup, postgres: database })?;
        if let Some(postgres) = postgres.as_ref().filter(|_| setup.backup.is_some()) {
            postgres.settle()?;
        }

        let url = format!("http://127.0.0.1:{port}");
        let probe = format!("{url}{}", product.ready_path());
        let is_ready = async || http.get(&probe).send().await.is_ok_and(|response| response.status().is_success());
        let mut process = Process::spawn(&mut command, dir.path().join("log"))?;
        let time_to_ready = process.wait_until(is_ready).await.map_err(|error| format!("{contender}: {error}"))?;
        Ok(Self { process, time_to_ready, product, script, url, http, postgres, dir })
    }

    /// Starts a turn, and returns at its first token.
    pub(crate) async fn begin_turn(&self, thread: &str) -> Result<Answer> {
        Answer::begin(self.product, self.script, self.product.ask(&self.http, &self.url, self.script, thread)).await
    }

    pub(crate) async fn turn(&self, thread: &str) -> Result {
        self.begin_turn(thread).await?.finish().await
    }

    /// Of the server, its workers, and a database that it has to itself.
    pub(crate) fn cpu(&self) -> Result<Duration> {
        let database = self.postgres.as_ref().map(|postgres| postgres.process.cpu()).transpose()?;
        Ok(self.process.cpu()? + database.unwrap_or_default())
    }

    pub(crate) async fn spent_on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Spent> {
        let before = self.cpu()?;
        let time = timed(work).await?;
        Ok(Spent { time, cpu: self.cpu()? - before })
    }

    /// Shuts the server down, and returns the size of what it stored, in bytes.
    pub(crate) fn stop_and_weigh(&mut self) -> Result<f64> {
        self.process.stop()?;
        match &self.postgres {
            Some(postgres) => postgres.stored(),
            None => fs::read_dir(self.dir.path().join("data"))?.map(|file| Ok(file?.metadata()?.len() as f64)).sum(),
        }
    }
}

fn name_and_data(event: &Sse) -> (&str, &str) {
    (event.event.as_deref().unwrap_or_default(), event.data.as_deref().unwrap_or_default())
}
