//! Stores the answers to interrupts: in the history for the run, and in a record that outlives the history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Thread,
    change::{RowChange, ThreadChange},
};
use crate::{
    history::{History, OpenCall, Record},
    id::{CallId, InterruptId, RouteKey, RunId, ThreadId},
    interrupt::{Answer, Choice, Decider, Decision, Topic},
    json::Object,
    message::{Call, CallStatus, Lane},
    time::Micros,
    user::Account,
};

/// Who answered which interrupt how, and what came of the call. Deleting its messages or its thread leaves it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionRecord {
    pub interrupt: InterruptId,
    pub thread: ThreadId,
    pub owner: Account,
    pub route: Option<RouteKey>,
    pub run: Option<RunId>,
    pub call: CallId,
    /// `None` if the call had been deleted.
    pub tool: Option<String>,
    /// See [`Topic::kind`].
    pub kind: String,
    /// Approvers were asked, and not the owner.
    pub for_approvers: bool,
    /// Their roles. Format 1 did not store them.
    pub roles: Vec<String>,
    pub choice: Choice,
    pub by: Decider,
    /// Whoever answered is not in the owner's tenant.
    pub by_operator: bool,
    pub withdrawn: bool,
    pub at: Micros,
    /// `None` until the call has a result.
    pub outcome: Option<CallStatus>,
    /// It goes with the thread, unless the decision was [for approvers](Self::for_approvers).
    pub content: Option<DecisionContent>,
}

/// The part of a [`DecisionRecord`] that holds what people and models have said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionContent {
    pub topic: Topic,
    /// The call's own. The answer may have others.
    pub args: Option<Object>,
    pub answer: Answer,
}

impl DecisionRecord {
    pub(super) fn new(thread: &Thread, run: Option<&RunId>, decision: &Decision, call: Option<&Call>) -> Self {
        let Decision { topic, answer, .. } = decision.clone();
        let args = call.filter(|_| topic.subject().is_some()).and_then(|call| call.args().ok());
        Self {
            interrupt: answer.interrupt.clone(),
            thread: thread.id.clone(),
            owner: thread.owner.account(),
            route: thread.route.clone(),
            run: run.cloned(),
            call: decision.call.clone(),
            tool: call.map(|call| call.name.clone()),
            kind: topic.kind().into(),
            for_approvers: decision.as_approver || decision.is_withdrawal(),
            roles: decision.roles.clone(),
            choice: answer.choice,
            by: decision.by.clone(),
            by_operator: decision.by_operator,
            withdrawn: decision.is_withdrawal(),
            at: decision.at,
            outcome: None,
            content: Some(DecisionContent { topic, args, answer }),
        }
    }

    /// Who answered, if that was a user in the owner's tenant.
    pub fn answerer(&self) -> Option<Account> {
        match &self.by {
            Decider::User(user) if !self.by_operator => Some(Account { user: user.clone(), ..self.owner.clone() }),
            _ => None,
        }
    }
}

impl ThreadChange {
    /// Stores the decisions, whose interrupts are then no longer pending.
    pub(super) fn decide(&mut self, decisions: Vec<Decision>, history: &History) {
        let open = self.projected(history).open_calls();
        for decision in decisions {
            self.thread.interrupts.retain(|interrupt| interrupt.id != decision.answer.interrupt);
            let asked = open.iter().find(|open| open.call.id == decision.call);
            let run = self.thread.run.as_ref().map(|run| &run.id);
            let record = DecisionRecord::new(&self.thread, run, &decision, asked.map(|open| &open.call));
            self.changes.push(RowChange::Decision(Box::new(record)));
            self.append(lane_of(asked), Record::Decided(Arc::new(decision)));
        }
    }

    /// Denies all that is pending.
    pub(super) fn deny_interrupts(&mut self, decider: &Decider, history: &History) {
        let denials = self.thread.interrupts.iter().map(|interrupt| interrupt.denied(decider.clone(), self.now()));
        self.decide(denials.collect(), history);
    }
}

pub(super) fn lane_of(open: Option<&OpenCall>) -> &Lane {
    open.map_or(const { &Lane::ROOT }, |open| &open.lane)
}
