//! `jobs`: lists the jobs that are not done, or tries failed ones again.

use clap::{Args, Subcommand};
use everthread_core::{
    job::{JobStatus, Task},
    user::Owners,
};
use everthread_engine::{Error, operator};
use everthread_store::JobFilter;
use everthread_views::JobView;
use serde_json::json;

use super::{Column, Output, one_of};
use crate::{Folder, Result, store};

const COLUMNS: [Column<'_>; 8] = [
    ("ID", "/id"),
    ("KIND", "/kind"),
    ("EVENT", "/event/type"),
    ("TARGET", "/target"),
    ("STATUS", "/status"),
    ("ATTEMPTS", "/attempts"),
    ("NEXT", "/next_at"),
    ("ERROR", "/error"),
];
const PAGE: usize = 100;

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
    /// List jobs, as with no command
    List(List),
    /// Try a failed job again now, or as soon as a server runs
    Retry {
        /// The job's id
        id: String,
        #[command(flatten)]
        folder: Folder,
    },
    /// Try all failed deliveries again, as after a receiver's outage
    RetryAll(Folder),
}

#[derive(Args)]
struct List {
    #[command(flatten)]
    folder: Folder,
    /// Only those that are pending, running or failed
    #[arg(long, value_parser = |text: &str| one_of(text, &JobStatus::ALL, JobStatus::name))]
    status: Option<JobStatus>,
    /// How many to list at most
    #[arg(long, default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    output: Output,
}

pub(crate) async fn run(Command { action, list: plain }: Command) -> Result<()> {
    match action.unwrap_or(Action::List(plain)) {
        Action::List(options) => list(options).await?,
        Action::Retry { id, folder } => {
            let (app, store) = store::of_app(&folder.dir).await?;
            operator::retry_job(&*store, &app.config, &id.trim().into()).await?;
            println!("The job is due now.");
        }
        Action::RetryAll(folder) => retry_all(&folder).await?,
    }
    Ok(())
}

async fn list(List { folder, status, limit, output }: List) -> Result<()> {
    let (_, store) = store::of_app(&folder.dir).await?;
    let jobs = store
        .jobs()
        .list(&Owners::ALL, &JobFilter { status, limit: limit.saturating_add(1), ..JobFilter::default() })
        .await?;
    Ok(output.list("jobs", &COLUMNS, jobs.iter().map(|job| json!(JobView::from(job))).collect(), limit)?)
}

async fn retry_all(folder: &Folder) -> Result<()> {
    let (app, store) = store::of_app(&folder.dir).await?;
    let (mut filter, mut retried) =
        (JobFilter { status: Some(JobStatus::Failed), limit: PAGE, ..JobFilter::default() }, 0);
    while let page = store.jobs().list(&Owners::ALL, &filter).await?
        && let Some(last) = page.last()
    {
        filter.after = Some(last.id.clone());
        for job in page.iter().filter(|job| matches!(job.task, Task::Delivery(_))) {
            match operator::retry_job(&*store, &app.config, &job.id).await {
                Ok(_) => retried += 1,
                // A server has got to it first.
                Err(Error::JobNotFound | Error::JobNotFailed(_)) => {}
                Err(error @ Error::NoReceiver) => eprintln!("{}: {error}", job.id),
                Err(error) => return Err(error.into()),
            }
        }
    }
    println!("Deliveries that are due now: {retried}.");
    Ok(())
}
