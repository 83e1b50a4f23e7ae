//! `schedules`: lists schedules, or runs or removes one.

use clap::{Args, Subcommand};
use everthread_core::user::Owners;
use everthread_engine::operator;
use everthread_store::JobFilter;
use everthread_views::ScheduleView;
use serde_json::json;

use super::{Column, Output, Whose};
use crate::{Folder, Result, store};

const COLUMNS: [Column<'_>; 9] = [
    ("ID", "/id"),
    ("ROUTE", "/route"),
    ("CRON", "/cron"),
    ("TIMEZONE", "/timezone"),
    ("TENANT", "/tenant"),
    ("USER", "/user_id"),
    ("SOURCE", "/source"),
    ("NEXT", "/next_at"),
    ("ERROR", "/error"),
];

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Command {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
}

#[derive(Subcommand)]
enum Action {
    /// List schedules, as with no command
    List(List),
    /// Make a schedule tick now, or as soon as a server runs
    Run(Named),
    /// Remove a schedule that was added through the API
    Remove(Named),
}

#[derive(Args)]
struct List {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    whose: Whose,
    /// How many to list at most
    #[arg(long, default_value_t = 1_000)]
    limit: usize,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
struct Named {
    /// The schedule's id
    id: String,
    #[command(flatten)]
    folder: Folder,
}

pub(crate) async fn run(Command { action, list: plain }: Command) -> Result<()> {
    match action.unwrap_or(Action::List(plain)) {
        Action::List(options) => list(options).await?,
        Action::Run(Named { id, folder }) => {
            operator::bring_forward(&*store::of_app(&folder.dir).await?.1, &id.trim().into()).await?;
            println!("The schedule is due now.");
        }
        Action::Remove(Named { id, folder }) => {
            operator::remove_schedule(&*store::of_app(&folder.dir).await?.1, &Owners::ALL, &id.trim().into()).await?;
            println!("Removed the schedule.");
        }
    }
    Ok(())
}

async fn list(List { folder, whose, limit, output }: List) -> Result<()> {
    let (app, store) = store::of_app(&folder.dir).await?;
    let filter = JobFilter { only_schedules: true, limit: limit.saturating_add(1), ..JobFilter::default() };
    let (owners, declares) = (whose.owners(), app.agents.iter().any(|agent| !agent.schedules.is_empty()));
    let jobs = store.jobs().list(&owners, &filter).await?;
    if jobs.is_empty() && owners == Owners::ALL && declares {
        eprintln!("The schedules in the front matter are listed once a server has started with them.");
    }
    Ok(output.list("schedules", &COLUMNS, jobs.iter().map(|job| json!(ScheduleView::of(job))).collect(), limit)?)
}
