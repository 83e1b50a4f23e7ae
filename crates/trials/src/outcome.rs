//! How a trial went.

use std::time::Duration;

use everthread_core::ledger::Tally;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub(crate) findings: Vec<Finding>,
    pub(crate) transcript: Vec<Line>,
    /// Of the app's own model calls.
    pub(crate) spent: Tally,
    pub(crate) spent_by_judge: Tally,
    /// What the turns took, without their checks.
    pub(crate) time: Duration,
    /// How many expectations were left out, since only a judge can decide them.
    pub unjudged: usize,
    /// What the case says that was not used, each with its line.
    pub unused: Vec<(usize, &'static str)>,
}

/// The later outweighs the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// It could not be decided, as when the judge gives no verdict.
    Error,
    Failed,
    /// A provider was unavailable, so nothing that followed says anything of the app.
    Outage,
}

/// Why a trial has not passed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub(crate) verdict: Verdict,
    /// In the case's file.
    pub(crate) line: usize,
    pub(crate) message: String,
    /// Labelled texts, such as what was expected and what was found.
    pub(crate) details: Vec<(&'static str, String)>,
}

/// One thing that was said or done.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    /// The subagent or the child thread's route. `None` in the case's own conversation.
    pub(crate) within: Option<String>,
    pub(crate) kind: &'static str,
    pub(crate) text: String,
}

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Passed)
    }
}

impl Finding {
    pub(crate) fn new(verdict: Verdict, line: usize, message: impl Into<String>) -> Self {
        Self { verdict, line, message: message.into(), details: Vec::new() }
    }

    pub(crate) fn failure(line: usize, message: impl Into<String>) -> Self {
        Self::new(Verdict::Failed, line, message)
    }

    pub(crate) fn error(line: usize, error: impl ToString) -> Self {
        Self::new(Verdict::Error, line, error.to_string())
    }

    pub(crate) fn with(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.details.push((label, text.into()));
        self
    }
}

impl Line {
    pub(crate) fn label(&self) -> String {
        self.within.as_ref().map_or_else(|| self.kind.into(), |within| format!("{within}: {}", self.kind))
    }
}
