//! Puts each model call on the tab of the work that makes it, however the call ends.

use std::time::Duration;

use everthread_app as app;
use everthread_core::{
    context::estimate_usage,
    id::CallId,
    ledger::{Charge, Price, Tally},
    message::{Delta, ModelName, Usage},
};
use everthread_models::{Completion, Error, Request, Sink, Unwatched};
use everthread_telemetry::METRICS;

use crate::{
    catalog::{Agent, Models},
    observe::ModelCall,
    thread::{ModelRequest, StandIn},
    work::WorkContext,
};

/// Stands between a model and its sink. What the model has written, and nobody has counted, is estimated when this is
/// dropped, since that is also how a cancel ends a call.
struct Meter<'a> {
    work: &'a WorkContext,
    agent: &'a Agent,
    request: &'a Request<'a>,
    sink: &'a mut dyn Sink,
    /// The first choice, until it is known which model had the last word.
    model: &'a app::Model,
    /// How many bytes the model has written since the last charge. `None` if nothing is left to charge.
    uncounted: Option<usize>,
}

impl WorkContext {
    /// Makes a call on the agent's behalf that no viewer follows.
    pub(crate) async fn call_model_aside(
        &self,
        agent: &Agent,
        models: &Models,
        request: &Request<'_>,
    ) -> Result<Completion, Error> {
        let observed = ModelCall::begin(&self.catalog, models, request);
        let result = self.call_model(agent, models, request, &mut Unwatched).await;
        observed.end(&result, None);
        result
    }

    pub(super) fn charge(&self, agent: &Agent, model: &ModelName, tally: Tally) {
        if let Some(cost) = tally.cost {
            METRICS.cost.with_label_values(&[&model.provider, &model.model]).inc_by(cost.0);
        }
        self.tab.add(Charge::new(
            &self.thread.owner,
            &agent.definition.id,
            model.to_string(),
            tally,
            self.replica.now(),
        ));
    }

    /// Every model call of the server's own is made through here.
    pub(super) async fn call_model(
        &self,
        agent: &Agent,
        models: &Models,
        request: &Request<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Error> {
        let mut meter = Meter { work: self, agent, request, sink, model: models.first(), uncounted: None };
        let result = match self.replica.stand_in() {
            None => models.client.generate(request, &mut meter).await,
            Some(stand_in) => Box::pin(generate_in_trial(stand_in, agent, models, request, &mut meter)).await,
        };
        meter.model = models.behind(&result);
        if let Ok(completion) = &result {
            meter.uncounted.get_or_insert(0);
            completion.usage.into_iter().for_each(|usage| meter.count(meter.model, usage));
        }
        result
    }
}

async fn generate_in_trial(
    stand_in: &dyn StandIn,
    agent: &Agent,
    models: &Models,
    request: &Request<'_>,
    sink: &mut dyn Sink,
) -> Result<Completion, Error> {
    let call =
        ModelRequest { agent: &agent.definition.id, models: models.listed.iter().map(name_of).collect(), request };
    if let Some(answer) = stand_in.answer(&call, sink).await {
        return answer;
    }
    let result = models.client.generate(request, sink).await;
    stand_in.overhear(&call, &result);
    result
}

fn name_of(model: &app::Model) -> ModelName {
    ModelName { provider: model.provider.name.clone(), model: model.name.clone() }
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
        self.work.charge(self.agent, &name_of(model), tally(model.profile.price.as_ref()));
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

    fn retrying(&mut self, error: &Error, wait: Duration) {
        self.sink.retrying(error, wait);
    }

    fn sending(&mut self, body: &dyn Fn() -> String) {
        self.sink.sending(body);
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
