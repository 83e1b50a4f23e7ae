//! `test`: tries each case once, with no model called.

use std::{
    io::{self, Write},
    num::NonZero,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anstyle::{AnsiColor, Style};
use clap::Args;
use everthread_app::{Purpose, cases::Case};
use everthread_engine::operator::past_of;
use everthread_trials::{Mode, Outcome, Trial, Verdict, case_from_thread, report};

use super::{run_all, selected, variant};
use crate::{Error, Folder, Result, init::write, load, store};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    folder: Folder,
    /// Only the cases with this text in their name or their file's
    #[arg(short = 'k', value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Call the real model in the turns that have no `model`, and save its replies
    #[arg(long)]
    record: bool,
    /// How many cases run at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,
    /// How long one turn may take [default: 60, and 600 with --record]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZero<u32>>,
    /// Run nothing, and write a case from this thread in the app's store
    #[arg(long, value_name = "ID", conflicts_with_all = ["filter", "junit", "record", "jobs", "timeout"])]
    from_thread: Option<String>,
}

pub(crate) async fn run(Options { folder, filter, junit, record, jobs, timeout, from_thread }: Options) -> Result<()> {
    if let Some(thread) = from_thread {
        return write_case(&folder.dir, &thread).await;
    }
    let started = Instant::now();
    let (purpose, mode, patience) =
        if record { (Purpose::Record, Mode::Record, 600) } else { (Purpose::Test, Mode::Test, 60) };
    let timeout = Duration::from_secs(timeout.map_or(patience, NonZero::get).into());
    let home = &variant(&folder.dir, &purpose).await?;
    let cases = selected(home, &folder.dir, filter.as_deref()).await?;

    let mut results = Vec::new();
    let trials = cases.iter().map(|case| (case, Trial { case, variant: home, home, mode, timeout }));
    let is_whole = run_all(trials, jobs, |case, outcome| {
        // A reader that has gone must not turn a failure into a success.
        let _ = show(case, &outcome);
        results.push((case, outcome));
    });
    let is_whole = is_whole.await?;
    results.sort_by_key(|(case, _)| (&case.file, case.line));
    if let Some(file) = junit {
        write(&file, report::junit(&results)?.as_bytes())?;
    }

    let passed = results.iter().filter(|(_, outcome)| outcome.verdict() == Verdict::Passed).count();
    let unjudged = match results.iter().map(|(_, outcome)| outcome.unjudged).sum() {
        0 => String::new(),
        count => format!(" `judge` was skipped {count} ×, since only `eval` calls a model."),
    };
    let failed = results.len() - passed;
    let _ = writeln!(io::stdout(), "\n{passed} passed, {failed} failed in {:.1?}.{unjudged}", started.elapsed());
    match failed {
        _ if !is_whole => Err(Error::Unfinished(cases.len() - results.len())),
        0 => Ok(()),
        _ => Err(Error::CasesFailed(failed)),
    }
}

fn show(case: &Case, outcome: &Outcome) -> io::Result<()> {
    let (word, colour) = match outcome.verdict() {
        Verdict::Passed => ("ok", AnsiColor::Green),
        Verdict::Failed => ("FAIL", AnsiColor::Red),
        Verdict::Error | Verdict::Outage => ("ERROR", AnsiColor::Yellow),
    };
    let mut out = io::stdout().lock();
    let style = if load::colour(&out) { colour.on_default() } else { Style::new() };
    let name = case.name.replace(char::is_control, " ");
    writeln!(out, "{style}{word:5}{style:#} {}  {name}", report::place(case, case.line))?;
    if outcome.verdict() == Verdict::Passed {
        outcome
            .unused
            .iter()
            .try_for_each(|(line, what)| writeln!(out, "      {}: note: {what}", report::place(case, *line)))?;
    } else {
        report::describe(case, outcome)
            .lines()
            .chain([""])
            .try_for_each(|line| writeln!(out, "{}", format!("      {line}").trim_end()))?;
    }
    Ok(())
}

async fn write_case(dir: &Path, thread: &str) -> Result<()> {
    let (app, store) = store::of_app(dir).await?;
    let root = store.threads().head(&thread.into()).await?.filter(|thread| !thread.deleting).ok_or(Error::NoThread)?;
    let case = case_from_thread(&app, &root, &past_of(&*store, &root).await?)?;
    let path = case.save(dir)?;
    case.left_out.iter().for_each(|what| eprintln!("warning: the case leaves out {what}"));
    println!(
        "Wrote {}\nRead it first: it holds what the user said, and a tool that it has no mock for really runs.",
        path.display()
    );
    Ok(())
}
