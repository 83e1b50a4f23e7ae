//! What real models have answered in a case, saved so that it can be tried again without them.

mod file;
mod miss;
mod request;

use std::sync::Arc;

use everthread_core::{message::ModelName, time::Micros};
use everthread_engine::ModelRequest;
use everthread_models::{Completion, Sink};

pub(crate) use self::file::{file_name, path_for, to_yaml};
use self::{
    miss::Miss,
    request::{Reply, Request},
};
use crate::secrets::Secrets;

/// The provider of an app that names no model, where there is no key to choose one by.
const SCRIPTED: &str = "scripted";

/// A recording that is being made or replayed.
pub(crate) struct Tape {
    /// What the trial's clock showed at its start.
    pub(crate) date: Micros,
    /// In a replay, those that are left.
    exchanges: Vec<Exchange>,
    secrets: Arc<Secrets>,
}

struct Exchange {
    /// From 1.
    turn: usize,
    agent: String,
    model: ModelName,
    request: Request,
    reply: Reply,
}

impl Tape {
    pub(crate) fn blank(date: Micros, secrets: &Arc<Secrets>) -> Self {
        Self { date, exchanges: Vec::new(), secrets: secrets.clone() }
    }

    pub(crate) fn record(&mut self, turn: usize, call: &ModelRequest<'_>, completion: &Completion) {
        let (request, ids) = Request::of(call.request, &self.secrets);
        let model = ModelName { provider: completion.provider.clone(), model: completion.model.clone() };
        let reply = Reply::of(completion, &ids, &self.secrets);
        self.exchanges.push(Exchange { turn, agent: call.agent.into(), model, request, reply });
    }

    /// An exchange is found by its request, since parallel calls come in any order.
    pub(crate) fn replay(
        &mut self,
        turn: usize,
        call: &ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Miss> {
        let (request, ids) = Request::of(call.request, &self.secrets);
        let is_candidate = |exchange: &Exchange| exchange.turn == turn && exchange.agent == call.agent;
        let Some(at) = self.exchanges.iter().position(|it| is_candidate(it) && it.request == request) else {
            let candidates = self.exchanges.iter().filter(|it| is_candidate(it)).map(|it| &it.request);
            return Err(Miss::nearest(call.agent, request, candidates));
        };
        let Exchange { model, reply, .. } = self.exchanges.remove(at);
        match call.models.first() {
            Some(now) if now.provider != SCRIPTED && !call.models.contains(&model) => {
                Err(Miss::OtherModel { recorded: model, now: now.clone() })
            }
            _ => Ok(reply.into_completion(model, &ids, sink)),
        }
    }
}
