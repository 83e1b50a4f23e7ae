//! The figures of one variant.

use everthread_core::ledger::Tally;
use serde::Serialize;

use crate::outcome::{Outcome, Verdict};

/// The normal distribution's quantile for an interval of 95%.
const Z: f64 = 1.96;

#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    /// How many trials it was to have.
    trials: usize,
    passed: usize,
    failed: usize,
    outages: usize,
    errors: usize,
    /// Among those that have passed or failed. The figures from here on are of those alone, and null if there are none.
    pass_rate: Option<f64>,
    interval: Option<[f64; 2]>,
    input_tokens: u64,
    output_tokens: u64,
    /// Null if no model has a price.
    cost: Option<f64>,
    median_seconds: Option<f64>,
    slowest_seconds: Option<f64>,
}

impl Summary {
    pub(super) fn new(name: String, trials: usize, outcomes: &[&Outcome]) -> Self {
        let count = |verdict| outcomes.iter().filter(|outcome| outcome.verdict() == verdict).count();
        let decided = outcomes.iter().filter(|outcome| matches!(outcome.verdict(), Verdict::Passed | Verdict::Failed));
        let mut seconds = Vec::from_iter(decided.clone().map(|outcome| outcome.time.as_secs_f64()));
        seconds.sort_by(f64::total_cmp);
        let (passed, n, spent) = (count(Verdict::Passed), seconds.len(), decided.map(|it| it.spent).sum::<Tally>());
        Self {
            name,
            trials,
            passed,
            failed: count(Verdict::Failed),
            outages: count(Verdict::Outage),
            errors: count(Verdict::Error),
            pass_rate: (n > 0).then(|| passed as f64 / n as f64),
            interval: (n > 0).then(|| wilson(passed as f64, n as f64)),
            input_tokens: spent.usage.input,
            output_tokens: spent.usage.output,
            cost: spent.cost.map(|cost| cost.rounded()),
            median_seconds: (n > 0).then(|| seconds[(n - 1) / 2].midpoint(seconds[n / 2])),
            slowest_seconds: seconds.last().copied(),
        }
    }

    /// The share of all its trials that have passed. So a trial with no verdict cannot help it.
    pub fn share_passed(&self) -> f64 {
        self.passed as f64 / self.trials as f64
    }

    pub fn has_verdicts(&self) -> bool {
        self.pass_rate.is_some()
    }

    /// The figures as people read them, each with its label.
    pub fn figures(&self) -> Vec<(&'static str, String)> {
        let (n, percent) = (self.passed + self.failed, |rate: f64| format!("{:.0}%", rate * 100.0));
        let mean = |total: f64| (n > 0).then(|| total / n as f64);
        let tokens = |total: u64| mean(total as f64).map(|mean| format!("{mean:.0}"));
        let seconds = |seconds: Option<f64>| seconds.map(|seconds| format!("{seconds:.2} s"));
        let unfinished = self.trials - n - self.outages - self.errors;
        let figures = [
            ("Pass rate", self.pass_rate.map(percent)),
            ("95% interval", self.interval.map(|[low, high]| format!("{} to {}", percent(low), percent(high)))),
            ("Passed", Some(self.passed.to_string())),
            ("Failed", Some(self.failed.to_string())),
            ("Outages", Some(self.outages.to_string())),
            ("Errors", Some(self.errors.to_string())),
            ("Not finished", Some(unfinished.to_string())),
            ("Input tokens a trial", tokens(self.input_tokens)),
            ("Output tokens a trial", tokens(self.output_tokens)),
            ("Cost a trial", self.cost.and_then(mean).map(|cost| format!("{cost:.6}"))),
            ("Latency, median", seconds(self.median_seconds)),
            ("Latency, slowest", seconds(self.slowest_seconds)),
        ];
        figures.map(|(label, figure)| (label, figure.unwrap_or_else(|| "-".into()))).into()
    }
}

/// Wilson's score interval, which stays honest for few trials and for rates near 0 and 1.
fn wilson(passed: f64, n: f64) -> [f64; 2] {
    let spread = Z * (passed * (n - passed) / n + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|side| ((passed + Z * Z / 2.0 + side) / (n + Z * Z)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::wilson;

    #[test]
    fn the_interval_agrees_with_published_values() {
        // From Newcombe, "Two-sided confidence intervals for the single proportion" (1998).
        let rounded = |passed, n| wilson(passed, n).map(|bound| (bound * 1e4).round() as u32);
        assert_eq!(
            [rounded(81.0, 263.0), rounded(0.0, 20.0), rounded(1.0, 29.0)],
            [[2553, 3662], [0, 1611], [61, 1718]]
        );
    }
}
