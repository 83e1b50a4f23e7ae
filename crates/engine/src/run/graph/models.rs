//! Puts the model calls that a graph or a chain makes by itself on the run's tab, and into its usage.

use std::ops::Range;

use everthread_app::langchain;
use everthread_core::{
    context::estimate_usage_by_size,
    history::{Record, Spent},
    id::MessageId,
    ledger::{Allowance, Budget, Tally},
    message::{Lane, Message, ModelName, Usage},
    thread::ThreadChange,
};

use crate::{
    catalog::Agent,
    error::{Error, Result},
    graph::{ModelEnded, ModelStarted},
    run::Runner,
};

/// The name of a provider or a model that LangChain does not know.
const UNKNOWN: &str = "unknown";

pub(super) struct ModelCalls<'a> {
    runner: &'a Runner,
    agent: &'a Agent,
    /// They are estimated when this is dropped, which is how a cancel ends them.
    under_way: Vec<UnderWay>,
    /// How many have begun.
    begun: usize,
    /// The calls that have ended, and whose replies the state may yet take up.
    ended: Vec<Ended>,
    /// The usage that gets entries of its own.
    spent: Vec<Spent>,
}

struct UnderWay {
    call: String,
    model: ModelName,
    prompt_bytes: usize,
    number: usize,
}

struct Ended {
    reply: Option<MessageId>,
    model: ModelName,
    usage: Option<Usage>,
    /// Its own number, and those of the calls that began while it was under way.
    beside: Range<usize>,
}

impl<'a> ModelCalls<'a> {
    pub(super) fn new(runner: &'a Runner, agent: &'a Agent) -> Self {
        Self { runner, agent, under_way: Vec::new(), begun: 0, ended: Vec::new(), spent: Vec::new() }
    }

    /// A model that has no price would spend past a budget that counts cost.
    pub(super) fn start(&mut self, ModelStarted { call, provider, model, bytes }: ModelStarted) -> Result<()> {
        let (name, catalog) = (named(provider, model), &self.runner.catalog);
        let binding = Budget::binding(&catalog.config().budgets, &self.runner.thread.owner);
        if catalog.prices.find(&name).is_none()
            && binding.iter().any(|(budget, _)| matches!(budget.allowance, Allowance::Cost(_)))
        {
            return Err(Error::Code(format!(
                "A budget counts cost, and the model {name} has no `price` in everthread.toml"
            )));
        }
        self.under_way.push(UnderWay { call, model: name, prompt_bytes: bytes, number: self.begun });
        self.begun += 1;
        Ok(())
    }

    pub(super) fn end(&mut self, ModelEnded { call, message, usage, bytes }: ModelEnded) {
        let Some(at) = self.under_way.iter().position(|it| it.call == call) else { return };
        let UnderWay { model, prompt_bytes, number, .. } = self.under_way.remove(at);
        let usage = Some(langchain::usage(&usage)).filter(|it| it.total() > 0);
        match usage {
            Some(usage) => {
                self.runner.charge(self.agent, &model, Tally::counted(usage, self.runner.catalog.prices.find(&model)))
            }
            None if bytes > 0 => self.estimate(&model, prompt_bytes, bytes),
            None => {}
        }
        self.ended.push(Ended {
            reply: message.as_deref().map(langchain::id),
            model,
            usage,
            beside: number..self.begun,
        });
        if self.are_under_way() {
            self.spend();
        }
    }

    pub(super) fn are_under_way(&self) -> bool {
        !self.under_way.is_empty()
    }

    /// Whether a reply that begins now may come from a call that has run beside that of an `earlier` one.
    pub(super) fn are_parallel(&self, earlier: &MessageId, new: &MessageId) -> bool {
        let ended = |reply| self.ended.iter().find(|ended| ended.reply.as_ref() == Some(reply));
        let own = ended(new).map(|it| it.beside.start).or(self.under_way.first().map(|it| it.number));
        match ended(earlier) {
            Some(earlier) => own.is_some_and(|own| own < earlier.beside.end),
            None => self.under_way.len() > usize::from(ended(new).is_none()),
        }
    }

    /// The model that was called last.
    pub(super) fn latest(&self) -> ModelName {
        self.under_way.last().map_or_else(|| named(None, None), |it| it.model.clone())
    }

    /// Gives each reply among `messages` its model and its usage, and returns the ids of those.
    pub(super) fn attach(&self, messages: &mut [Message]) -> Vec<MessageId> {
        let attach = |message: &mut Message| {
            let Ended { model, usage, .. } =
                self.ended.iter().find(|ended| ended.reply.as_ref() == Some(&message.id))?;
            let reply = message.reply.as_mut()?;
            (reply.provider, reply.model, reply.usage) = (model.provider.clone(), model.model.clone(), *usage);
            Some(message.id.clone())
        };
        messages.iter_mut().filter_map(attach).collect()
    }

    /// For when the replies may not reach the state soon. Their usage must not wait for that, or a crash would lose it.
    pub(super) fn spend(&mut self) {
        let spent = |ended: &mut Ended| Some(Spent { usage: ended.usage.take()?, model: Some(ended.model.clone()) });
        self.spent.extend(self.ended.iter_mut().filter_map(spent));
    }

    /// Whether there is something that the next commit should not go without.
    pub(super) fn has_changes(&self) -> bool {
        !self.spent.is_empty()
    }

    pub(super) fn write(&self, change: &mut ThreadChange) {
        self.spent.iter().for_each(|spent| _ = change.append(&Lane::ROOT, Record::Spent(spent.clone())));
    }

    pub(super) fn committed(&mut self, attached: &[MessageId]) {
        self.spent.clear();
        self.ended.retain(|ended| ended.reply.as_ref().is_none_or(|reply| !attached.contains(reply)));
    }

    fn estimate(&self, model: &ModelName, read: usize, written: usize) {
        // A model that answers in the place of the graph's own is metered like an agent's.
        if self.runner.catalog.replacement.is_some() {
            return;
        }
        let price = self.runner.catalog.prices.find(model);
        self.runner.charge(self.agent, model, Tally::estimated(estimate_usage_by_size(read, written), price));
    }
}

pub(super) fn named(provider: Option<String>, model: Option<String>) -> ModelName {
    let [provider, model] = [provider, model].map(|name| name.unwrap_or_else(|| UNKNOWN.into()));
    ModelName { provider, model }
}

impl Drop for ModelCalls<'_> {
    fn drop(&mut self) {
        self.under_way.iter().for_each(|it| self.estimate(&it.model, it.prompt_bytes, 0));
    }
}
