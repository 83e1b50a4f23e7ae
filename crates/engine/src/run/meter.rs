//! Puts each model call on the run's tab, however the call ends.

use everthread_app as app;
use everthread_core::{
    context::estimate_usage,
    id::CallId,
    ledger::{Charge, Price, Tally},
    message::{Delta, Usage},
    time::Micros,
};
use everthread_models::{Completion, Error, Request, Sink};
use everthread_telemetry::METRICS;

use super::Runner;
use crate::catalog::Agent;

/// Stands between a model and its sink. What the model has written, and nobody has counted, is estimated when this is
/// dropped, since that is also how a cancel ends a call.
struct Meter<'a> {
    runner: &'a Runner,
    agent: &'a Agent,
    request: &'a Request<'a>,
    sink: &'a mut dyn Sink,
    /// The first choice, until it is known which model had the last word.
    model: &'a app::Model,
    /// How many bytes the model has written since the last charge. `None` if nothing is left to charge.
    uncounted: Option<usize>,
}

impl Runner {
    /// Every model call of a run is made through here.
    pub(super) async fn call_model(
        &self,
        agent: &Agent,
        request: &Request<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Error> {
        let models = &agent.definition.models;
        let mut meter = Meter { runner: self, agent, request, sink, model: &models[0], uncounted: None };
        let result = agent.model.generate(request, &mut meter).await;
        let (Ok(Completion { provider, model, .. }) | Err(Error { provider, model, .. })) = &result;
        meter.model =
            models.iter().find(|it| it.provider.name == *provider && it.name == *model).unwrap_or(meter.model);
        if let Ok(completion) = &result {
            meter.uncounted.get_or_insert(0);
            completion.usage.into_iter().for_each(|usage| meter.count(meter.model, usage));
        }
        result
    }
}

impl Meter<'_> {
    /// Some services send zeros where they have no counts.
    fn count(&mut self, model: &app::Model, usage: Usage) {
        if usage.total() > 0 {
            self.uncounted = None;
            self.charge(model, |price| Tally::counted(usage, price));
        }
    }

    fn charge(&self, model: &app::Model, tally: impl FnOnce(Option<&Price>) -> Tally) {
        let (tally, Runner { work, .. }) = (tally(model.profile.price.as_ref()), self.runner);
        if let Some(cost) = tally.cost {
            METRICS.cost.with_label_values(&[&model.provider.name, &model.name]).inc_by(cost.0);
        }
        work.tab.add(Charge::new(
            &work.thread.owner,
            &self.agent.definition.id,
            model.to_string(),
            tally,
            Micros::now(),
        ));
    }
}

impl Sink for Meter<'_> {
    fn delta(&mut self, delta: Delta) {
        *self.uncounted.get_or_insert(0) += delta.text.len();
        self.sink.delta(delta);
    }

    fn call_id(&mut self, proposed: &str) -> CallId {
        self.sink.call_id(proposed)
    }

    fn wasted(&mut self, model: &app::Model, usage: Usage) {
        self.count(model, usage);
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        if let Some(written) = self.uncounted {
            let Request { system, tools, messages, .. } = self.request;
            self.charge(self.model, |price| Tally::estimated(estimate_usage(system, tools, messages, written), price));
        }
    }
}
