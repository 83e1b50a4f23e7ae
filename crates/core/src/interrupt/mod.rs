//! Interrupts: what a run asks of a person before it goes on, and the answers.

mod permission;
mod question;

use serde::{Deserialize, Serialize};

pub use self::{
    permission::{PathOperation, Rule, RuleKey, Subject},
    question::{GraphAsk, Question},
};
use crate::{
    display::StepDisplay,
    id::{CallId, InterruptId, UserId},
    json::Object,
    time::Micros,
    user::{User, key_within},
};

/// Asks a person about one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interrupt {
    pub id: InterruptId,
    pub call: CallId,
    /// The `task` call in whose lane the call was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<CallId>,
    #[serde(flatten)]
    pub topic: Topic,
    /// What the answer `always` would remember. A question has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub offers_always: bool,
    /// `rule` allows some calls, but not this one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rule_falls_short: bool,
    /// The roles that may answer. With none, the thread's owner does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
    pub asked_at: Micros,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Micros>,
    #[serde(rename = "look", default, skip_serializing_if = "Option::is_none")]
    pub display: Option<StepDisplay>,
    /// Why it is asked, where the subject does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Its approvers may read the turn that led to it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub shares_turn: bool,
}

/// What an interrupt asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    #[serde(rename = "subject")]
    Consent(Subject),
    Question(Question),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Once,
    Always,
    Deny,
}

/// What somebody says to an interrupt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    #[serde(rename = "prompt")]
    pub interrupt: InterruptId,
    pub choice: Choice,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Replace the call's arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Object>,
    /// Answers a question, with the choice `Once`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "crate::present")]
    pub value: Option<serde_json::Value>,
}

/// An answer as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub call: CallId,
    #[serde(flatten)]
    pub topic: Topic,
    pub answer: Answer,
    pub by: Decider,
    pub at: Micros,
    /// The interrupt was one for certain roles, and the owner did not just withdraw it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub as_approver: bool,
    /// Those roles. Format 1 did not store them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    /// Whoever answered is not in the owner's tenant, and so is an operator.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub by_operator: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    User(UserId),
    Expiry,
    /// The conversation went on without an answer.
    NewInput,
    /// The run was cancelled.
    Cancel,
}

impl Topic {
    pub fn subject(&self) -> Option<&Subject> {
        if let Self::Consent(subject) = self { Some(subject) } else { None }
    }

    pub fn question(&self) -> Option<&Question> {
        if let Self::Question(question) = self { Some(question) } else { None }
    }

    pub fn graph_ask(&self) -> Option<&GraphAsk> {
        self.question()?.of_graph.as_deref()
    }

    /// As it is stored and shown.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Consent(Subject::Command { .. }) => "command",
            Self::Consent(Subject::Path { .. }) => "path",
            Self::Consent(Subject::Tool { .. }) => "tool",
            Self::Consent(Subject::Subagent { .. }) => "subagent",
            Self::Consent(Subject::Memory { .. }) => "memory",
            Self::Question(_) => "question",
        }
    }
}

impl Answer {
    pub fn new(interrupt: InterruptId, choice: Choice) -> Self {
        Self { interrupt, choice, reason: None, args: None, value: None }
    }

    pub fn with_value(interrupt: InterruptId, value: serde_json::Value) -> Self {
        Self { value: Some(value), ..Self::new(interrupt, Choice::Once) }
    }
}

impl Decision {
    /// Whether the owner took back what was for others to answer.
    pub fn is_withdrawal(&self) -> bool {
        !self.as_approver && !self.roles.is_empty()
    }
}

impl Interrupt {
    /// The audience under which every interrupt is listed.
    pub const ANYONE: &str = "";

    pub fn may_be_answered_by(&self, caller: &User, owner: &User) -> bool {
        if self.by.is_empty() { caller.reach().include(owner) } else { self.is_for_approver(caller, owner) }
    }

    /// Whether it is for certain roles, of which `caller` has one in the owner's tenant.
    pub fn is_for_approver(&self, caller: &User, owner: &User) -> bool {
        !self.by.is_empty() && caller.may_meet(owner) && caller.has_any_role(&self.by)
    }

    /// The names under which the interrupt is listed. See [`User::audiences`].
    pub fn audiences(&self, owner: &User) -> impl Iterator<Item = String> {
        let asked = self.by.iter().map(|role| owner.role_audience(role));
        let administrators = [key_within(owner.tenant.as_ref(), Self::ANYONE), Self::ANYONE.into()];
        asked.chain(self.by.is_empty().then(|| owner.own_audience())).chain(administrators)
    }

    pub fn is_expired(&self, now: Micros) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    pub fn decided(&self, mut answer: Answer, by: Decider, at: Micros) -> Decision {
        if answer.choice == Choice::Always && !self.offers_always {
            answer.choice = Choice::Once;
        }
        Decision {
            call: self.call.clone(),
            topic: self.topic.clone(),
            answer,
            by,
            at,
            as_approver: !self.by.is_empty(),
            roles: self.by.clone(),
            by_operator: false,
        }
    }

    pub fn denied(&self, by: Decider, at: Micros) -> Decision {
        self.decided(Answer::new(self.id.clone(), Choice::Deny), by, at)
    }
}

impl User {
    /// The names under which the interrupts that this user may answer are listed.
    pub fn audiences(&self) -> Vec<String> {
        if self.admin {
            return vec![key_within(self.tenant.as_ref(), Interrupt::ANYONE)];
        }
        self.roles.iter().map(|role| self.role_audience(role)).chain([self.own_audience()]).collect()
    }

    fn own_audience(&self) -> String {
        key_within(self.tenant.as_ref(), &format!("user:{}", self.id))
    }

    /// For those who have the role in this user's tenant.
    fn role_audience(&self, role: &str) -> String {
        key_within(self.tenant.as_ref(), &format!("role:{role}"))
    }
}
