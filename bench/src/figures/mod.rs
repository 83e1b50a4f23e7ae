//! What is measured, on whom, and against which targets.

mod agentic;
mod builds;
mod capacity;
mod cases;
mod compared;
mod conversations;
mod graph;
mod growth;
mod operations;
mod protocols;
mod replicas;
mod tenfold;

use std::time::Duration;

use clap::ValueEnum;

use crate::{
    Result,
    load::Crowd,
    report::Row,
    rig::Rig,
    script::Script,
    servers::{
        Contender, Server,
        everthread::{Setup, Store},
    },
};

const EVERTHREAD: Contender = Contender::Everthread(Store::Sqlite);
const STORES: [Store; 2] = [Store::Sqlite, Store::Postgres];
const MEGABYTE: f64 = 1e6;
const BURST_CROWD: Crowd = Crowd { clients: 32, ramp: Duration::ZERO };

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Figure {
    /// CPU per turn, with the tokens in a burst
    Burst,
    /// CPU per turn, with a token every 20 ms
    Paced,
    /// CPU per turn, with five rounds of a built-in tool on a thread of 300 kB
    Agentic,
    /// CPU per turn, with one call of a Python tool
    Tool,
    /// CPU per turn on PostgreSQL, the database's included
    Postgres,
    /// The database's CPU, commits and log per turn, with one, two and three replicas
    Replicas,
    /// Time to the first token
    FirstToken,
    /// Idle memory, and time to ready
    Idle,
    /// Memory with 20,000 runs streaming at once, or as many as the limit on open files allows
    Streams,
    /// Memory with 15,000 idle WebSockets
    Sockets,
    /// Disk for a thread of 200 turns
    Disk,
    /// Speed and memory after 100,000 turns, against after 10,000, and other work at ten times its size
    Growth,
    /// What 100,000 waiting jobs, a usage report and a budget cost, on both stores
    Operations,
    /// What a rewind, a search, its index and 1,000 child runs cost, on both stores
    Conversations,
    /// CPU and bytes per turn over each client protocol, against the Agent Protocol
    Protocols,
    /// CPU per turn and disk for a LangGraph graph, beside Aegra and LangGraph alone
    Graph,
    /// Time for `everthread test` with 200 scripted cases
    Cases,
    /// Time for `cargo install`, against the first release, and from an edit to its tests
    Builds,
}

impl Figure {
    pub(crate) async fn measure(self, rig: &Rig) -> Result<Vec<Row>> {
        Ok(match self {
            Self::Burst => vec![compared::burst(rig).await?],
            Self::Paced => vec![compared::paced(rig).await?],
            Self::Agentic => vec![agentic::measure(rig).await?],
            Self::Replicas => replicas::measure(rig).await?,
            Self::Tool => vec![compared::tool(rig).await?],
            Self::Postgres => vec![compared::postgres(rig).await?],
            Self::FirstToken => vec![compared::first_token(rig).await?],
            Self::Idle => compared::idle(rig).await?.into(),
            Self::Streams => capacity::streams(rig).await?.into(),
            Self::Sockets => vec![capacity::sockets(rig).await?],
            Self::Disk => vec![compared::disk(rig).await?],
            Self::Growth => growth::measure(rig).await?.into_iter().chain(tenfold::measure(rig).await?).collect(),
            Self::Operations => operations::measure(rig).await?,
            Self::Conversations => conversations::measure(rig).await?,
            Self::Protocols => protocols::measure(rig).await?,
            Self::Cases => vec![cases::measure(rig).await?],
            Self::Builds => builds::measure(rig)?,
            Self::Graph => graph::measure(rig).await?.into(),
        })
    }
}

/// Starts a server for `work` alone. A failure names the contender, and ends with its log.
async fn with_server<T>(
    rig: &Rig,
    contender: Contender,
    script: Script,
    work: impl AsyncFnOnce(&mut Server) -> Result<T>,
) -> Result<T> {
    with_setup(rig, contender, script, Setup::default(), work).await
}

/// As [`with_server`], for an Everthread with more settings or a filled store.
async fn with_setup<T>(
    rig: &Rig,
    contender: Contender,
    script: Script,
    setup: Setup<'_>,
    work: impl AsyncFnOnce(&mut Server) -> Result<T>,
) -> Result<T> {
    let mut server = Server::start(rig, contender, script, setup).await?;
    eprintln!("  {contender}, process {}", server.process.id());
    let result = work(&mut server).await;
    Ok(result.map_err(|error| format!("{contender}: {}{}", crate::with_causes(&*error), server.process.log_tail()))?)
}
