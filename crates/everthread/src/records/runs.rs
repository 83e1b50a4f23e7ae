//! `runs`: lists runs, or shows one.

use std::{
    io::{self, Write},
    sync::Arc,
};

use clap::{Args, Subcommand};
use everthread_core::{
    history::{History, OpenCall},
    id::RouteKey,
    run::RunStatus,
};
use everthread_store::{RunFilter, Store, StoredRun};
use everthread_views::{ListedInterrupt, RunView};
use serde_json::{Value, json};

use super::{Column, Output, Span, Whose, cell, one_of};
use crate::{Folder, Result, store, table::Table};

const COLUMNS: [Column<'_>; 9] = [
    ("ID", "/id"),
    ("CREATED", "/created_at"),
    ("ROUTE", "/route"),
    ("TENANT", "/tenant"),
    ("USER", "/user_id"),
    ("STATUS", "/status"),
    ("TOKENS", "/usage/total_tokens"),
    ("COST", "/cost"),
    ("ERROR", "/error/code"),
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
    /// List runs, as with no command
    List(List),
    /// Show one run, with its output or its error
    Show {
        /// The run's id
        id: String,
        #[command(flatten)]
        folder: Folder,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
struct List {
    #[command(flatten)]
    folder: Folder,
    /// Only those that are queued, running, sleeping, waiting, completed, failed or cancelled
    #[arg(long, value_parser = |text: &str| one_of(text, &RunStatus::ALL, RunStatus::name))]
    status: Option<RunStatus>,
    /// Only those of this route, such as /support#agent
    #[arg(long, value_parser = route)]
    route: Option<RouteKey>,
    /// Only those of this thread
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    span: Span,
    /// How many to list at most
    #[arg(long, default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    output: Output,
}

pub(crate) async fn run(Command { action, list: plain }: Command) -> Result<()> {
    match action.unwrap_or(Action::List(plain)) {
        Action::List(options) => list(options).await,
        Action::Show { id, folder, output } => show(id.trim(), &folder, &output).await,
    }
}

async fn list(List { folder, status, route, thread, whose, span, limit, output }: List) -> Result<()> {
    let (_, store) = store::of_app(&folder.dir).await?;
    let (thread, Span { since, until }) = (thread.map(Into::into), span);
    let filter =
        RunFilter { thread, parent: None, route, status, since, until, after: None, limit: limit.saturating_add(1) };
    let mut runs = Vec::new();
    for run in store.runs().list(&whose.owners(), &filter).await? {
        runs.push(if output.json { whole(&*store, run).await? } else { brief(&run) });
    }
    Ok(output.list("runs", &COLUMNS, runs, limit)?)
}

async fn show(id: &str, folder: &Folder, output: &Output) -> Result<()> {
    let (_, store) = store::of_app(&folder.dir).await?;
    let run = store.runs().get(&id.into()).await?.ok_or(everthread_engine::Error::RunNotFound)?;
    let run = whole(&*store, run).await?;
    if output.json {
        return Ok(writeln!(io::stdout(), "{run:#}")?);
    }
    let mut table = Table::new(["FIELD", "VALUE"]);
    run.as_object().into_iter().flatten().for_each(|(field, value)| table.push([field.clone(), cell(value)]));
    Ok(table.print()?)
}

/// Without what takes further reads.
fn brief(run: &StoredRun) -> Value {
    json!(RunView::new(&run.record, &run.thread, Vec::new(), None))
}

async fn whole(store: &(dyn Store + 'static), mut run: StoredRun) -> Result<Value> {
    store.read_long_answer(&mut run).await?;
    let StoredRun { record, thread, answer } = &run;
    let mut pending = Vec::new();
    if record.status == RunStatus::Waiting {
        let entries = store.threads().entries(thread, thread.run_anchor, thread.last_seq).await?;
        let open = History::from_iter(entries.into_iter().map(Arc::new)).open_calls();
        pending.extend(thread.interrupts.iter().map(|interrupt| (interrupt, OpenCall::args_for(interrupt, &open))));
    }
    let interrupts = pending.iter().map(|(interrupt, args)| ListedInterrupt::on_thread(thread, interrupt, args));
    Ok(json!(RunView::new(record, thread, interrupts.collect(), answer.as_ref().and_then(|it| it.output()).as_ref())))
}

fn route(text: &str) -> Result<RouteKey, &'static str> {
    Some(RouteKey::from(text))
        .filter(RouteKey::is_well_formed)
        .ok_or("must be such as /support#agent or /checkout#workflow")
}
