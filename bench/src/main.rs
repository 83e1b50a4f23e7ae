//! The benchmark: the same checked load on Everthread, nginx, Agno and Aegra, all against one mock model on loopback.
//!
//! `figures` says what is measured and against which target, `servers` how each contender is started and spoken to,
//! and `report` how the result is shown. It knows Everthread only as a user does: by its binary, its routes and its
//! backups.

mod backup;
mod figures;
mod load;
mod model;
mod postgres;
mod process;
mod receiver;
mod report;
mod rig;
mod script;
mod servers;
mod venv;

use std::{fs, path::PathBuf, process::ExitCode};

use clap::{Parser, ValueEnum};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use crate::{figures::Figure, rig::Rig, servers::Rival};

/// Every failure ends its figure and is only ever printed.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Measures Everthread beside nginx, Agno and Aegra. Fails on a wrong answer, but not on a missed target.
#[derive(Parser)]
#[command(name = "bench/run", bin_name = "bench/run")]
struct Options {
    /// What to measure [default: everything]
    figures: Vec<Figure>,
    /// Shrink every load, for a rough figure in seconds
    #[arg(long)]
    quick: bool,
    /// Rivals to leave out, separated by commas
    #[arg(long, value_name = "RIVALS", value_delimiter = ',')]
    without: Vec<Rival>,
    /// Measure this binary, and not the checkout's build with the profile `dist`
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Python 3.12 or newer, with which to install Agno and Aegra
    #[arg(long, value_name = "PATH", env = "BENCH_PYTHON", default_value = "python3")]
    python: PathBuf,
    /// Also draw the comparisons, as SVG
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
    /// Be the mock model. It has a process of its own, and so its own limit on open files.
    #[arg(long, value_name = "PORT", hide = true)]
    model: Option<u16>,
}

// One thread, so that the load leaves the other cores to the server.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// A signal drops the work, which stops the servers and removes their data.
async fn run(options: Options) -> Result {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit })?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let work = async {
        match options.model {
            Some(port) => model::serve(port).await,
            None => measure(&options).await,
        }
    };
    tokio::select! {
        result = work => result,
        _ = interrupt.recv() => Err("interrupted".into()),
        _ = terminate.recv() => Err("terminated".into()),
    }
}

async fn measure(options: &Options) -> Result {
    let rig = Rig::start(options).await?;
    let figures = if options.figures.is_empty() { Figure::value_variants() } else { &options.figures };
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for figure in figures {
        eprintln!("{figure:?}");
        match figure.measure(&rig).await {
            Ok(measured) => rows.extend(measured),
            Err(error) => {
                eprintln!("  failed: {}", with_causes(&*error));
                failed.push(figure);
            }
        }
    }
    println!("\n{}", report::table(&rows));
    if !failed.is_empty() {
        return Err(format!("these figures failed: {failed:?}").into());
    }
    if let Some(path) = &options.chart {
        fs::write(path, report::chart(&rows)).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
