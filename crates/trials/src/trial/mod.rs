//! One run of one case, turn by turn.

mod answers;
mod stage;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use everthread_app::cases::{Case, Expectation, Expected, Turn};
use everthread_core::{run::RunStatus, time::Micros};

use self::stage::Stage;
use crate::{
    Error, expect,
    judge::Judge,
    log::TurnReader,
    outcome::{Finding, Outcome, Verdict},
    recording::{self, Tape},
    seen::{Ending, Seen},
    stand_in::{CaseStandIn, Source},
    suite::Variant,
};

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// A turn's steps answer, or else the case's recording.
    Test,
    /// A turn's steps answer, or else a real model, whose replies become the case's recording.
    Record,
    /// Real models answer. The judge is needed if the case expects something of one.
    Eval(Option<&'a Judge>),
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub case: &'a Case,
    pub variant: &'a Variant,
    /// The app that the case belongs to, and its checks with it.
    pub home: &'a Variant,
    pub mode: Mode<'a>,
    /// For each turn.
    pub timeout: Duration,
}

impl Trial<'_> {
    pub async fn run(self) -> Outcome {
        let mut outcome = Outcome::default();
        if let Err(error) = self.run_into(&mut outcome).await {
            outcome.findings.push(Finding::error(self.case.line, error));
        }
        let details = outcome.findings.iter_mut().flat_map(|finding| &mut finding.details).map(|(_, text)| text);
        for text in details.chain(outcome.transcript.iter_mut().map(|line| &mut line.text)) {
            *text = self.variant.secrets.hide(text);
        }
        outcome
    }

    async fn run_into(self, outcome: &mut Outcome) -> Result<(), Error> {
        let (path, secrets) = (recording::path_for(&self.home.catalog.app.root, self.case), &self.variant.secrets);
        let present = Micros(Micros::now().seconds().0 * 1_000_000);
        let source = match self.mode {
            Mode::Test => Source::Replay(Tape::load(&path, secrets)?),
            Mode::Record => Source::Record(Tape::blank(present, secrets)),
            Mode::Eval(_) => Source::Real,
        };
        let now = if let Source::Replay(Some(tape)) = &source { tape.date } else { present };
        let stand_in = Arc::new(CaseStandIn::new(self.case, source));
        let mut stage = Stage::open(self.case, self.variant, stand_in.clone(), now).await?;
        let fault = self.take_turns(&mut stage, &stand_in, outcome).await.err();
        outcome.spent = stage.close().await?;
        if let (Source::Record(tape), None) = (&stand_in.state().source, &fault) {
            tape.save(&path)?;
        }
        outcome.findings.extend(fault);
        Ok(())
    }

    /// The error is why the case cannot go on. An expectation that is not met is no such reason.
    async fn take_turns(
        self,
        stage: &mut Stage<'_>,
        stand_in: &CaseStandIn,
        outcome: &mut Outcome,
    ) -> Result<(), Finding> {
        for (turn, number) in self.case.turns.iter().zip(1..) {
            let seen = self.take_turn(turn, stage, stand_in, outcome).await?;
            outcome.findings.extend(bad_ending(turn, number == self.case.turns.len(), &seen));
            if seen.ending.error.is_none() || expects(turn, |it| matches!(it, Expected::Error(_))) {
                for expectation in &turn.expectations {
                    let finding = self.decide(expectation, &seen, outcome).await;
                    outcome.findings.extend(finding);
                }
            }
        }
        Ok(())
    }

    async fn take_turn(
        self,
        turn: &Turn,
        stage: &mut Stage<'_>,
        stand_in: &CaseStandIn,
        outcome: &mut Outcome,
    ) -> Result<Seen, Finding> {
        let turn_start = stand_in.state().log.len();
        stand_in.state().begin_turn(turn.line, turn.steps.clone().filter(|_| !matches!(self.mode, Mode::Eval(_))));
        let started = Instant::now();
        let played = tokio::time::timeout(self.timeout, stage.play(turn, &self.home.catalog.app.root)).await;
        outcome.time += started.elapsed();

        let state = &mut *stand_in.state();
        let mut reader = TurnReader::read(&state.log, turn_start, stage.thread(), turn.input.is_some());
        outcome.transcript.append(&mut reader.transcript);
        state.turn.fault.take().map_or(Ok(()), Err)?;
        let ending = played.map_err(|_| self.too_slow(turn, state.turn.awaited > 0))??;
        state.turn.refusal.take().filter(|_| ending.error.is_some()).map_or(Ok(()), Err)?;

        if state.turn.steps.as_ref().is_some_and(|left| !left.is_empty()) {
            outcome.unused.push((turn.line, "some of the steps under `model` were not used"));
        }
        if stage.answered == 0 && turn.answers.nth(0).is_some() {
            outcome.unused.push((turn.line, "the turn has an answer, and nothing was asked"));
        }
        Ok(reader.into_seen(ending, self.variant.catalog.root(&turn.route).is_ok_and(|agent| agent.chats)))
    }

    fn too_slow(self, turn: &Turn, awaits_model: bool) -> Finding {
        let (verdict, what) = match awaits_model {
            true => (Verdict::Outage, "the model has not answered"),
            false => (Verdict::Failed, "the turn is not over"),
        };
        Finding::new(verdict, turn.line, format!("{what} after {:?} (--timeout)", self.timeout))
    }

    async fn decide(self, expectation: &Expectation, seen: &Seen, outcome: &mut Outcome) -> Option<Finding> {
        let Expectation { line, expected } = expectation;
        match (expected, self.mode) {
            (Expected::Judge(requirement), Mode::Eval(Some(judge))) => {
                let (finding, spent) = judge.decide(*line, requirement, &outcome.transcript).await;
                outcome.spent_by_judge += spent;
                finding
            }
            (Expected::Judge(_), _) => {
                outcome.unjudged += 1;
                None
            }
            _ => tokio::time::timeout(self.timeout, expect::unmet(expectation, seen, &self.home.catalog.workers))
                .await
                .unwrap_or_else(|_| Some(Finding::error(*line, "the check has not returned (--timeout)"))),
        }
    }
}

fn expects(turn: &Turn, is_it: fn(&Expected) -> bool) -> bool {
    turn.expectations.iter().any(|expectation| is_it(&expectation.expected))
}

/// A turn must not fail, nor the last one be left waiting, unless it expects that.
fn bad_ending(turn: &Turn, is_last: bool, Seen { ending, asks, .. }: &Seen) -> Option<Finding> {
    if let Some(error) = ending.error.as_ref().filter(|_| !expects(turn, |it| matches!(it, Expected::Error(_)))) {
        let message = if ending.status == Ending::REFUSED { "the turn was refused" } else { "the run has failed" };
        return Some(Finding::failure(turn.line, message).with("error", error));
    }
    let is_left = is_last && ending.status == RunStatus::Waiting.name();
    (is_left && !expects(turn, |it| matches!(it, Expected::Asks(_)))).then(|| {
        Finding::failure(turn.line, "the run is left waiting for an answer")
            .with("asks", asks.last().cloned().map(String::from).unwrap_or_default())
            .with("help", "give one with `answer`, or expect it with `asks`")
    })
}
