//! What real models have answered in a case, saved so that it can be tried again without them.

mod file;
mod miss;
mod request;

use std::{sync::Arc, time::Duration};

use everthread_core::{message::ModelName, time::Micros};
use everthread_engine::ModelRequest;
use everthread_models::{Completion, Sink};
use tokio::sync::watch;

pub(crate) use self::file::{file_name, path_for, to_yaml};
use self::{
    miss::Miss,
    request::{Reply, Request},
};
use crate::secrets::Secrets;

/// The provider of an app that names no model, where there is no key to choose one by.
const SCRIPTED: &str = "scripted";

/// How long a reply waits for the calls that had begun before it came. An app that has changed may not make them.
const PATIENCE: Duration = Duration::from_secs(10);

/// A recording that is being made or replayed.
pub(crate) struct Tape {
    /// What the trial's clock showed at its start.
    pub(crate) date: Micros,
    /// In a replay, those that are left.
    exchanges: Vec<Exchange>,
    /// How many calls have begun.
    begun: watch::Sender<usize>,
    secrets: Arc<Secrets>,
}

/// A recorded reply that has been found.
pub(crate) struct Replayed {
    completion: Completion,
    after_calls: usize,
    begun: watch::Receiver<usize>,
}

struct Exchange {
    /// From 1.
    turn: usize,
    agent: String,
    model: ModelName,
    request: Request,
    reply: Reply,
    /// How many calls had begun when the reply came.
    after_calls: usize,
}

impl Replayed {
    /// A subagent in the background must not answer sooner than it did, or its parent would hear of it in another request.
    pub(crate) async fn in_its_turn(mut self) -> Completion {
        let _ = tokio::time::timeout(PATIENCE, self.begun.wait_for(|begun| *begun >= self.after_calls)).await;
        self.completion
    }
}

impl Tape {
    pub(crate) fn blank(date: Micros, secrets: &Arc<Secrets>) -> Self {
        Self { date, exchanges: Vec::new(), begun: watch::Sender::new(0), secrets: secrets.clone() }
    }

    pub(crate) fn begin_call(&self) {
        self.begun.send_modify(|begun| *begun += 1);
    }

    pub(crate) fn record(&mut self, turn: usize, call: &ModelRequest<'_>, completion: &Completion) {
        let (request, ids) = Request::of(call.request, &self.secrets);
        let model = ModelName { provider: completion.provider.clone(), model: completion.model.clone() };
        let reply = Reply::of(completion, &ids, &self.secrets);
        self.exchanges.push(Exchange {
            turn,
            agent: call.agent.into(),
            model,
            request,
            reply,
            after_calls: *self.begun.borrow(),
        });
    }

    /// An exchange is found by its request, since parallel calls come in any order.
    pub(crate) fn replay(
        &mut self,
        turn: usize,
        call: &ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Replayed, Miss> {
        self.begin_call();
        let (request, ids) = Request::of(call.request, &self.secrets);
        let is_candidate = |exchange: &Exchange| exchange.turn == turn && exchange.agent == call.agent;
        let Some(at) = self.exchanges.iter().position(|it| is_candidate(it) && it.request == request) else {
            let candidates = self.exchanges.iter().filter(|it| is_candidate(it)).map(|it| &it.request);
            return Err(Miss::nearest(call.agent, request, candidates));
        };
        let Exchange { model, reply, after_calls, .. } = self.exchanges.remove(at);
        if call.models[0].provider != SCRIPTED && !call.models.contains(&model) {
            return Err(Miss::OtherModel { recorded: model, now: call.models[0].clone() });
        }
        Ok(Replayed {
            completion: reply.into_completion(model, &ids, sink),
            after_calls,
            begun: self.begun.subscribe(),
        })
    }
}
