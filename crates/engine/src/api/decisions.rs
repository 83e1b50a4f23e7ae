//! What callers have decided: the record of their answers, and the rules that `always` has saved.

use everthread_core::{
    id::{InterruptId, ThreadId},
    interrupt::Rule,
    thread::DecisionRecord,
    time::Micros,
};
use everthread_store::{Batch, DecisionFilter, SharedWrite, StoredDecision};

use super::{
    Engine,
    listing::{Listed, Readable},
};
use crate::{
    access::{Access, Caller},
    error::{Error, Result},
};

impl Engine {
    /// Those on the threads that the caller reaches, and those that the caller has made on others'.
    pub async fn list_decisions(
        &self,
        caller: &Caller,
        thread: Option<ThreadId>,
        after: Option<(Micros, InterruptId)>,
        limit: usize,
    ) -> Result<Listed<DecisionRecord, (Micros, InterruptId)>> {
        let (owners, answerer) = (caller.reach(), Some(caller.account()));
        let found = self
            .store()
            .decisions()
            .list(&DecisionFilter { owners, answerer, thread, after, limit: limit + 1 })
            .await?;
        let Listed { items, next } = Listed::cut(found, limit, |it| (it.record.at, it.record.interrupt.clone()));
        let (mut readable, mut records) = (Readable::new(self, caller), Vec::new());
        for StoredDecision { record, thread } in items {
            let is_shown = match &thread {
                None => true,
                Some(thread)
                    if record.for_approvers && !record.withdrawn && record.answerer() == Some(caller.account()) =>
                {
                    self.may(caller, Some(thread), Access::Approve).await?
                }
                Some(thread) => readable.includes(thread).await?,
            };
            records.extend(is_shown.then_some(record));
        }
        Ok(Listed { items: records, next })
    }

    /// In order of their names, from the one that follows `after`.
    pub async fn list_rules(
        &self,
        caller: &Caller,
        after: Option<String>,
        limit: usize,
    ) -> Result<Listed<Rule, String>> {
        let mut rules = self.rules_of(caller).await?;
        rules.retain(|rule| Some(rule.name()) > after);
        Ok(Listed::cut(rules, limit, Rule::name))
    }

    pub async fn remove_rule(&self, caller: &Caller, id: &str) -> Result<()> {
        let rule = self.rules_of(caller).await?.into_iter().find(|rule| rule.id() == id).ok_or(Error::RuleNotFound)?;
        let removal = SharedWrite::remove::<Rule>(caller.account().key(), rule.name());
        self.replica.commit(Batch { shared: vec![removal], ..Batch::default() }).await
    }

    async fn rules_of(&self, caller: &Caller) -> Result<Vec<Rule>> {
        Ok(self.store().shared().list(&caller.account().key()).await?)
    }
}
