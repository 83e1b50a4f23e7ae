//! Puts the model calls that a graph or a chain makes by itself on the run's tab, and into its usage.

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
    /// Each with the size of its prompt. They are estimated when this is dropped, which is how a cancel ends them.
    under_way: Vec<(String, ModelName, usize)>,
    /// The calls that have ended, and whose replies the state may yet take up.
    ended: Vec<Ended>,
    /// Those for which it is too late. Their usage gets entries of its own.
    spent: Vec<Ended>,
}

struct Ended {
    reply: Option<MessageId>,
    model: ModelName,
    usage: Option<Usage>,
}

impl<'a> ModelCalls<'a> {
    pub(super) fn new(runner: &'a Runner, agent: &'a Agent) -> Self {
        Self { runner, agent, under_way: Vec::new(), ended: Vec::new(), spent: Vec::new() }
    }

    /// A model that has no price would spend past a budget that counts cost.
    pub(super) fn start(&mut self, ModelStarted { call, provider, model, bytes }: ModelStarted) -> Result<()> {
        let [provider, model] = [provider, model].map(|name| name.unwrap_or_else(|| UNKNOWN.into()));
        let (name, catalog) = (ModelName { provider, model }, &self.runner.catalog);
        let binding = Budget::binding(&catalog.config().budgets, &self.runner.thread.owner);
        if catalog.prices.find(&name).is_none()
            && binding.iter().any(|(budget, _)| matches!(budget.allowance, Allowance::Cost(_)))
        {
            return Err(Error::Code(format!(
                "A budget counts cost, and the model {name} has no `price` in everthread.toml"
            )));
        }
        self.under_way.push((call, name, bytes));
        Ok(())
    }

    pub(super) fn end(&mut self, ModelEnded { call, message, usage, bytes }: ModelEnded) {
        let Some(at) = self.under_way.iter().position(|(started, ..)| *started == call) else { return };
        let ((_, model, read), usage) =
            (self.under_way.remove(at), Some(langchain::usage(&usage)).filter(|it| it.total() > 0));
        match usage {
            Some(usage) => {
                self.runner.charge(self.agent, &model, Tally::counted(usage, self.runner.catalog.prices.find(&model)))
            }
            None if bytes > 0 => self.estimate(&model, read, bytes),
            None => {}
        }
        self.ended.push(Ended { reply: message.as_deref().map(langchain::id), model, usage });
    }

    pub(super) fn are_under_way(&self) -> bool {
        !self.under_way.is_empty()
    }

    /// Asked when another reply begins, whose own call is under way.
    pub(super) fn may_be_writing(&self, reply: &MessageId) -> bool {
        self.under_way.len() > 1 && self.ended.iter().all(|ended| ended.reply.as_ref() != Some(reply))
    }

    /// The model that was called last.
    pub(super) fn latest(&self) -> ModelName {
        let unknown = || ModelName { provider: UNKNOWN.into(), model: UNKNOWN.into() };
        self.under_way.last().map_or_else(unknown, |(_, name, _)| name.clone())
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

    /// For when no more messages will come.
    pub(super) fn give_up_on_replies(&mut self) {
        self.spent.extend(self.ended.drain(..).filter(|ended| ended.usage.is_some()));
    }

    /// Whether there is something that the next commit should not go without.
    pub(super) fn has_changes(&self) -> bool {
        !self.spent.is_empty()
    }

    pub(super) fn write(&self, change: &mut ThreadChange) {
        for Ended { model, usage, .. } in &self.spent {
            change.append(
                &Lane::ROOT,
                Record::Spent(Spent { usage: usage.unwrap_or_default(), model: Some(model.clone()) }),
            );
        }
    }

    pub(super) fn committed(&mut self, attached: &[MessageId]) {
        self.spent.clear();
        self.ended.retain(|ended| ended.reply.as_ref().is_none_or(|reply| !attached.contains(reply)));
    }

    fn estimate(&self, model: &ModelName, read: usize, written: usize) {
        let price = self.runner.catalog.prices.find(model);
        self.runner.charge(self.agent, model, Tally::estimated(estimate_usage_by_size(read, written), price));
    }
}

impl Drop for ModelCalls<'_> {
    fn drop(&mut self) {
        self.under_way.iter().for_each(|(_, model, read)| self.estimate(model, *read, 0));
    }
}
