//! Variants side by side, and each case's trials on each. As JSON, this is what `--json` writes.

use everthread_app::cases::Case;
use everthread_core::ledger::Tally;
use itertools::Itertools;
use serde::Serialize;

use super::{summary::Summary, text::place};
use crate::outcome::{Finding, Line, Outcome, Verdict};

/// The trials that have finished, by case and then by variant.
pub type Trials = [Vec<Vec<Outcome>>];

#[derive(Serialize)]
pub struct Comparison<'a> {
    pub variants: Vec<Summary>,
    pub judge: Option<Judging>,
    pub cases: Vec<CaseResults<'a>>,
}

#[derive(Serialize)]
pub struct Judging {
    pub model: String,
    pub tokens: u64,
    pub cost: Option<f64>,
}

#[derive(Serialize)]
pub struct CaseResults<'a> {
    pub name: &'a str,
    pub place: String,
    /// Whether it passes more often on one variant than on another.
    pub differs: bool,
    pub variants: Vec<Results<'a>>,
}

/// Of one case on one variant.
#[derive(Serialize)]
pub struct Results<'a> {
    /// Such as `2 passed, 1 failed`.
    pub counts: String,
    passed: usize,
    failed: usize,
    trials: Vec<ShownTrial<'a>>,
}

#[derive(Serialize)]
struct ShownTrial<'a> {
    verdict: Verdict,
    seconds: f64,
    tokens: u64,
    findings: &'a [Finding],
    transcript: &'a [Line],
}

impl<'a> Comparison<'a> {
    /// Each case was to have `repeat` trials on each variant.
    pub fn new(
        cases: &'a [Case],
        variants: &[String],
        repeat: usize,
        judge: Option<String>,
        trials: &'a Trials,
    ) -> Self {
        let summary = |(at, name): (usize, &String)| {
            Summary::new(
                name.clone(),
                cases.len() * repeat,
                &Vec::from_iter(trials.iter().flat_map(|of_case| &of_case[at])),
            )
        };
        let spent = trials.iter().flatten().flatten().map(|outcome| outcome.spent_by_judge).sum::<Tally>();
        Self {
            variants: variants.iter().enumerate().map(summary).collect(),
            judge: judge.map(|model| Judging {
                model,
                tokens: spent.usage.total(),
                cost: spent.cost.map(|it| it.rounded()),
            }),
            cases: cases.iter().zip(trials).map(|(case, trials)| CaseResults::new(case, trials)).collect(),
        }
    }
}

impl<'a> CaseResults<'a> {
    pub fn has_failed(&self) -> bool {
        self.variants.iter().any(|results| results.failed > 0)
    }
    fn new(case: &'a Case, by_variant: &'a [Vec<Outcome>]) -> Self {
        let variants = Vec::from_iter(by_variant.iter().map(|outcomes| Results::new(outcomes)));
        let decided = variants.iter().filter(|it| it.passed + it.failed > 0);
        let differs = decided.tuple_windows().any(|(a, b)| a.passed * b.failed != b.passed * a.failed);
        Self { name: &case.name, place: place(case, case.line), differs, variants }
    }
}

impl<'a> Results<'a> {
    fn new(outcomes: &'a [Outcome]) -> Self {
        let count = |verdict| outcomes.iter().filter(|outcome| outcome.verdict() == verdict).count();
        let words = [
            (Verdict::Passed, "passed"),
            (Verdict::Failed, "failed"),
            (Verdict::Outage, "in an outage"),
            (Verdict::Error, "in error"),
        ];
        let counts = words
            .iter()
            .filter(|(verdict, _)| count(*verdict) > 0)
            .map(|(verdict, word)| format!("{} {word}", count(*verdict)));
        let shown = |outcome: &'a Outcome| ShownTrial {
            verdict: outcome.verdict(),
            seconds: outcome.time.as_secs_f64(),
            tokens: outcome.spent.usage.total(),
            findings: &outcome.findings,
            transcript: &outcome.transcript,
        };
        Self {
            counts: counts.pad_using(1, |_| "not finished".into()).join(", "),
            passed: count(Verdict::Passed),
            failed: count(Verdict::Failed),
            trials: outcomes.iter().map(shown).collect(),
        }
    }
}
