//! An agent at work: a run, or a subagent within one.

use std::{sync::Arc, time::Instant};

use everthread_core::{
    event::Event,
    id::RouteKey,
    run::{Cause, Outcome},
};
use everthread_telemetry::{METRICS, Origin, Span, SpanKind};

use super::content::Content;
use crate::catalog::Catalog;

pub(crate) struct Invocation {
    span: Span,
    started: Instant,
}

impl Invocation {
    /// Also returns the origin for the agent's own work.
    pub(crate) fn begin(origin: Arc<Origin>, route: &RouteKey) -> (Self, Arc<Origin>) {
        let id = route.agent_id();
        let name = id.rsplit('/').next().unwrap_or(id);
        let (operation, key) = match route.is_workflow() {
            true => ("invoke_workflow", "gen_ai.workflow.name"),
            false => ("invoke_agent", "gen_ai.agent.name"),
        };
        let mut span = Span::begin_in(&origin, SpanKind::Internal, operation, name);
        span.set_text(key, name);
        span.set_text("gen_ai.agent.id", id);
        let inner = span.within(origin);
        (Self { span, started: Instant::now() }, inner)
    }

    /// There is no `outcome` if the work goes on later or elsewhere.
    pub(crate) fn end(mut self, catalog: &Catalog, outcome: Option<&Outcome>) {
        self.span.set_text("everthread.outcome", outcome.map_or("suspended", label));
        if let Some((outcome, error)) = outcome.and_then(|outcome| Some((outcome, outcome.error()?))) {
            self.span.fail(label(outcome), || Content::new(catalog).text(&error));
        }
    }

    pub(crate) fn end_run(self, catalog: &Catalog, route: &RouteKey, outcome: Option<&Outcome>) {
        if let Some(outcome) = outcome {
            let seconds = self.started.elapsed().as_secs_f64();
            METRICS.run_seconds.with_label_values(&[route.agent_id(), label(outcome)]).observe(seconds);
        }
        self.end(catalog, outcome);
    }
}

/// Counts by a commit's events, because a run can end with no runner: given up for lost, or cancelled in its sleep.
pub(crate) fn count_finished_runs(route: &RouteKey, events: &[Event]) {
    for event in events {
        if let Event::Settled(end, _) = event {
            METRICS.finished_runs.with_label_values(&[route.agent_id(), label(&end.outcome)]).inc();
        }
    }
}

fn label(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit => "completed",
        Outcome::StepLimit(_) => "step_limit",
        Outcome::TokenLimit(_) => "token_limit",
        Outcome::Parked(_) => "parked",
        Outcome::Cancelled => "cancelled",
        Outcome::Failed(failure) if failure.cause == Cause::Lost => "lost",
        Outcome::Failed(_) => "failed",
    }
}
