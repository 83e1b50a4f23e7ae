//! The `everthread` command.

mod backup;
mod banner;
mod cases;
mod chat;
mod check;
mod console;
mod error;
mod heap;
mod init;
mod keys;
mod load;
mod local_token;
mod logging;
mod open_files;
mod records;
mod reload;
mod serve;
mod store;
mod table;
mod tenants;
mod traces;

use std::{io::Write, path::PathBuf, process::ExitCode};

use clap::{Args, Parser, Subcommand};

use self::{error::Error, logging::Audience, serve::Mode};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Serves a folder of AI agents as durable threads.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small working app
    Init(Folder),
    /// Serve an app on this machine, and reload it on save
    Dev {
        #[command(flatten)]
        folder: Folder,
        /// The port to listen on; 0 takes any that is free
        #[arg(long, default_value_t = 3001)]
        port: u16,
    },
    /// Serve an app in production
    Start {
        #[command(flatten)]
        folder: Folder,
        /// The address to listen on
        #[arg(long, default_value = "127.0.0.1")]
        host: String,
        /// The port to listen on; 0 takes any that is free
        #[arg(long, env = "PORT", default_value_t = 3001)]
        port: u16,
        /// Serve the network without sign-in: whoever can connect is an administrator
        #[arg(long)]
        no_auth: bool,
        /// If the app has no sign-in, create an administrator's API key and print it, once
        #[arg(long, conflicts_with = "no_auth")]
        first_key: bool,
    },
    /// Load an app and list everything that is wrong with it
    Check(check::Options),
    /// Try the app's cases, with scripted or recorded replies in the place of its models
    Test(cases::test::Options),
    /// Try the app's cases on real models, and compare models or versions
    Eval(cases::eval::Options),
    /// Talk to an agent on a running server
    Chat(chat::Options),
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Move a user's data into a tenant
    #[command(subcommand)]
    Tenants(tenants::Command),
    /// List runs, newest first, or show one
    Runs(records::runs::Command),
    /// Sum up what model calls have used and cost
    Usage(records::usage::Options),
    /// List schedules, or run or remove one
    Schedules(records::schedules::Command),
    /// List deliveries and other jobs that are not done, or retry one
    Jobs(records::jobs::Command),
    /// Write all data as JSON Lines, even while servers run
    Export(backup::Export),
    /// Load what `export` wrote into an empty store
    Import(backup::Import),
}

#[derive(Args)]
struct Folder {
    /// The app folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

#[tokio::main]
async fn main() -> ExitCode {
    let command = Cli::parse().command;
    logging::init(match command {
        Command::Start { .. } => Audience::Collector,
        Command::Test(_) | Command::Eval(_) => Audience::Tester,
        _ => Audience::Person,
    });
    let result = match command {
        Command::Init(Folder { dir }) => init::run(&dir),
        Command::Check(options) => check::run(options).await,
        Command::Test(options) => cases::test::run(options).await,
        Command::Eval(options) => cases::eval::run(options).await,
        Command::Chat(options) => chat::run(options).await,
        Command::Keys(command) => keys::run(command).await,
        Command::Tenants(command) => tenants::run(command).await,
        Command::Runs(command) => records::runs::run(command).await,
        Command::Usage(options) => records::usage::run(options).await,
        Command::Schedules(command) => records::schedules::run(command).await,
        Command::Jobs(command) => records::jobs::run(command).await,
        Command::Export(options) => backup::export(options).await,
        Command::Import(options) => backup::import(options).await,
        Command::Dev { folder, port } => serve::run(&folder.dir, "127.0.0.1", port, Mode::Dev).await,
        Command::Start { folder, host, port, no_auth, first_key } => {
            serve::run(&folder.dir, &host, port, Mode::Production { no_auth, first_key }).await
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output has had enough of it, as `head` does.
        Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}
