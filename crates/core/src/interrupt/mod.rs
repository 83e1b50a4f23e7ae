//! Interrupts: what a run asks of a person before it goes on, and the answers.

mod permission;

use serde::{Deserialize, Serialize};

pub use self::permission::{PathOperation, Rule, RuleKey, Subject};
use crate::{
    display::StepDisplay,
    id::{CallId, InterruptId, UserId},
    json::Object,
    time::Micros,
    user::{User, key_within},
};

/// Asks for consent to one subject of one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interrupt {
    pub id: InterruptId,
    pub call: CallId,
    /// The `task` call in whose lane the call was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<CallId>,
    pub subject: Subject,
    /// What the answer `always` would remember.
    pub rule: Rule,
    pub offers_always: bool,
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
}

/// An answer as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub call: CallId,
    pub subject: Subject,
    pub answer: Answer,
    pub by: Decider,
    pub at: Micros,
    /// The interrupt was one for certain roles.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub as_approver: bool,
    /// Those roles. Format 1 did not store them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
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
            subject: self.subject.clone(),
            answer,
            by,
            at,
            as_approver: !self.by.is_empty(),
            roles: self.by.clone(),
        }
    }

    pub fn denied(&self, by: Decider, at: Micros) -> Decision {
        self.decided(Answer { interrupt: self.id.clone(), choice: Choice::Deny, reason: None, args: None }, by, at)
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
