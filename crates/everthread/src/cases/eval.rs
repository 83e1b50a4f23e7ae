//! `eval`: tries the cases on real models, and compares variants.

use std::{
    io::{self, Write},
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use everthread_app::{
    Problem, Purpose,
    cases::{Case, Expected},
};
use everthread_trials::{
    Judge, Mode, Trial, Variant, Verdict,
    report::{self, Comparison, Summary},
};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::{Itertools, iproduct};

use super::{run_all, selected, variant};
use crate::{Error, Folder, Result, init::write, table::Table};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    folder: Folder,
    /// Have this model answer for every agent; give several to compare them
    #[arg(long = "model", value_name = "PROVIDER/MODEL")]
    models: Vec<String>,
    /// Try the same cases on this other version of the app too
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// How often each case is tried on each variant
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<u16>,
    /// The model that decides `judge` [default: the app's default model]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    judge: Option<String>,
    /// Fail if less than this share of a variant's trials pass, from 0 to 1
    #[arg(long, value_name = "RATE", value_parser = rate)]
    min_pass: Option<f64>,
    /// Also write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write a report with each transcript
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Only the cases with this text in their name or their file's
    #[arg(short = 'k', value_name = "TEXT")]
    filter: Option<String>,
    /// How many trials run at once
    #[arg(long, short, value_name = "N", default_value = "4")]
    jobs: NonZero<usize>,
    /// How long one turn may take
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    timeout: NonZero<u32>,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate)).ok_or("write a number from 0 to 1, such as 0.9")
}

pub(crate) async fn run(options: Options) -> Result<()> {
    let (names, variants) = options.variants().await?;
    let (home, repeat) = (&variants[0], usize::from(options.repeat.get()));
    let cases = selected(home, &options.folder.dir, options.filter.as_deref()).await?;
    if let Some((dir, other)) = options.against.as_ref().zip(variants.last()) {
        for Problem { file, line, message, .. } in other.misfits(home).await {
            eprintln!("warning: {}:{}: in {}, {message}", file.display(), line.unwrap_or(1), dir.display());
        }
    }
    let is_judged = options.judge.is_some() || cases.iter().any(needs_judge);
    let judge = is_judged.then(|| Judge::new(home, options.judge.as_deref())).transpose().map_err(Error::NoJudge)?;
    // The trials cost money, so a report that cannot be written must show before them.
    let files = [&options.json, &options.html].into_iter().flatten();
    files.filter(|file| !file.is_file()).try_for_each(|file| write(file, b""))?;

    let (mode, timeout) = (Mode::Eval(judge.as_ref()), Duration::from_secs(options.timeout.get().into()));
    // The variants take turns, so that all have had the same cases whenever this is stopped.
    let trials = iproduct!(0..repeat, cases.iter().enumerate(), variants.iter().enumerate())
        .map(|(_, (row, case), (column, variant))| ((row, column), Trial { case, variant, home, mode, timeout }));
    let mut finished = vec![vec![Vec::new(); variants.len()]; cases.len()];
    let progress = Progress::new(repeat * cases.len() * variants.len());
    let is_whole = run_all(trials, options.jobs, |(row, column), outcome| {
        let (case, verdict) = (&cases[row], outcome.verdict());
        let trouble = matches!(verdict, Verdict::Error | Verdict::Outage).then(|| report::describe(case, &outcome));
        progress.advance(&format!("{verdict:?} on {}: {}", names[column], case.name), trouble.as_deref());
        finished[row][column].push(outcome);
    });
    let is_whole = is_whole.await?;
    let unfinished = progress.finish();

    let comparison = Comparison::new(&cases, &names, repeat, judge.as_ref().map(Judge::name), &finished);
    if let Some(file) = &options.json {
        write(file, format!("{:#}\n", serde_json::json!(comparison)).as_bytes())?;
    }
    if let Some(file) = &options.html {
        write(file, comparison.html()?.as_bytes())?;
    }
    // A reader that has gone must not turn a failure into a success.
    let _ = show(&comparison);
    if !is_whole {
        return Err(Error::Unfinished(unfinished));
    }
    comparison.variants.iter().try_for_each(|variant| match options.min_pass {
        _ if !variant.has_verdicts() => Err(Error::NoVerdicts(variant.name.clone())),
        Some(least) if variant.share_passed() < least => {
            Err(Error::BelowMinimum { variant: variant.name.clone(), share: variant.share_passed(), least })
        }
        _ => Ok(()),
    })
}

impl Options {
    /// Each version of the app on each model, and their names. The first is of the app that has the cases.
    async fn variants(&self) -> Result<(Vec<String>, Vec<Variant>)> {
        let models = self.models.iter().unique().cloned().map(Some).pad_using(1, |_| None);
        let (mut names, mut variants) = (Vec::new(), Vec::new());
        for (dir, model) in iproduct!([&self.folder.dir].into_iter().chain(&self.against), models) {
            let variant = variant(dir, &Purpose::Eval(model)).await?;
            let folder = if dir == Path::new(".") { "this app".into() } else { dir.to_string_lossy() };
            let models = variant.models().join(", ");
            names.push(match self.against {
                _ if models.is_empty() => folder.to_string(),
                Some(_) => format!("{folder} ({models})"),
                None => models,
            });
            variants.push(variant);
        }
        Ok((names, variants))
    }
}

fn needs_judge(case: &Case) -> bool {
    case.turns.iter().flat_map(|turn| &turn.expectations).any(|it| matches!(it.expected, Expected::Judge(_)))
}

/// A bar on a terminal, and elsewhere a line for each trial.
struct Progress(ProgressBar);

impl Progress {
    fn new(trials: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} in {elapsed}  {wide_msg}").expect("it is valid");
        let bar = ProgressBar::new(trials as u64).with_style(style);
        bar.enable_steady_tick(Duration::from_secs(1));
        Self(bar)
    }

    /// Why a trial has no verdict is said at once, since it may be a reason to stop.
    fn advance(&self, latest: &str, trouble: Option<&str>) {
        let (bar, latest) = (&self.0, latest.replace(char::is_control, " "));
        bar.inc(1);
        if bar.is_hidden() || trouble.is_some() {
            let cause =
                trouble.and_then(|text| text.lines().next()).map(|cause| format!("\n  {cause}")).unwrap_or_default();
            let line = format!("[{}/{}] {latest}{cause}", bar.position(), bar.length().unwrap_or_default());
            let _ = bar.suspend(|| writeln!(io::stderr(), "{line}"));
        }
        bar.set_message(latest);
    }

    /// Returns how many trials are left.
    fn finish(self) -> usize {
        let left = self.0.length().unwrap_or_default() - self.0.position();
        self.0.finish_and_clear();
        left as usize
    }
}

fn show(Comparison { variants, judge, cases }: &Comparison<'_>) -> io::Result<()> {
    let headings = |first: &str| Table::new([first].into_iter().chain(variants.iter().map(|it| it.name.as_str())));
    let (mut table, figures) = (headings(""), Vec::from_iter(variants.iter().map(Summary::figures)));
    for (row, (label, _)) in figures[0].iter().enumerate() {
        table.push([(*label).to_owned()].into_iter().chain(figures.iter().map(|column| column[row].1.clone())));
    }
    table.print()?;

    let is_alone = variants.len() == 1;
    let listed = cases.iter().filter(|case| if is_alone { case.has_failed() } else { case.differs }).collect_vec();
    let mut table = headings(if is_alone { "Cases that failed" } else { "Cases that differ" });
    for case in &listed {
        table.push(
            [format!("{}  {}", case.place, case.name)]
                .into_iter()
                .chain(case.variants.iter().map(|it| it.counts.clone())),
        );
    }
    let mut out = io::stdout();
    match listed.is_empty() {
        true if is_alone => {}
        true => writeln!(out, "\nNo case differs.")?,
        false => writeln!(out).and_then(|()| table.print())?,
    }
    judge
        .iter()
        .try_for_each(|judge| writeln!(out, "\nThe judge was {}, and used {} tokens.", judge.model, judge.tokens))
}
