//! The pure rules of consent: whether a call may go ahead, is denied, or has to be asked about.

use std::{mem::discriminant, sync::Arc, time::Duration};

use everthread_app::{Approval, Mode, Permissions};
use everthread_core::{
    hook::ConsentRequest,
    interrupt::{Decision, Rule, Subject},
};

use super::{Ruling, rule};

/// On what terms one subject of a call is judged.
#[derive(Clone, Copy)]
pub enum Terms<'a> {
    /// Only a deny rule stops it.
    Free,
    /// The rules decide, or else the owner.
    Ruled,
    /// The agent's `approve` names it. No allow rule covers an approval that names its approvers.
    Approval(&'a Approval),
    /// It repeats a call whose outcome is unknown. No allow rule covers that.
    Repeat(Option<&'a Approval>),
    /// A hook asks about it. No allow rule covers that, and no mode.
    Asked(&'a ConsentRequest, Option<&'a Approval>),
}

impl<'a> Terms<'a> {
    /// `saved` are the rules that the owner has allowed for good, and `decisions` the answers so far about the call.
    pub fn ruling(
        self,
        permissions: &Permissions,
        saved: &[Rule],
        subject: &Subject,
        decisions: &[Arc<Decision>],
    ) -> Ruling {
        match (rule(permissions, saved, subject), self) {
            (Ruling::Deny, _) => Ruling::Deny,
            (_, Self::Free) => Ruling::Allow,
            _ if decisions.iter().any(|decision| self.are_met_by(decision, subject)) => Ruling::Allow,
            (ruling, _) if self.offers_always() => ruling,
            _ => match permissions.mode {
                Mode::Interactive => Ruling::Ask,
                Mode::NonInteractive => Ruling::FailClosed,
                Mode::Bypass if matches!(self, Self::Asked(..)) => Ruling::Ask,
                Mode::Bypass => Ruling::Allow,
            },
        }
    }

    pub fn approvers(self) -> &'a [String] {
        match self {
            Self::Approval(Approval { by, .. }) | Self::Asked(ConsentRequest { by, .. }, _) => by,
            Self::Free | Self::Ruled | Self::Repeat(_) => &[],
        }
    }

    /// How long an interrupt waits for its answer.
    pub fn expires(self) -> Option<Duration> {
        self.approval()?.expires
    }

    /// Whether those who are asked may read the turn.
    pub fn shares_turn(self) -> bool {
        self.approval().is_some_and(|approval| approval.share)
    }

    fn approval(self) -> Option<&'a Approval> {
        match self {
            Self::Approval(approval) => Some(approval),
            Self::Repeat(approval) | Self::Asked(_, approval) => approval,
            Self::Free | Self::Ruled => None,
        }
    }

    pub fn offers_always(self) -> bool {
        self.approvers().is_empty() && !matches!(self, Self::Repeat(_) | Self::Asked(..))
    }

    /// Whoever edits a call's arguments consents to the subject as they have made it. That does not stand in for an
    /// approver whom the new arguments call for.
    fn are_met_by(self, decision: &Decision, subject: &Subject) -> bool {
        let Some(decided) = decision.topic.subject() else { return false };
        let edited = decision.answer.args.is_some() && discriminant(decided) == discriminant(subject);
        (edited || decided == subject) && self.accept_author_of(decision)
    }

    /// One call may need several people, and none of them answers for another's roles.
    fn accept_author_of(self, decision: &Decision) -> bool {
        match (self, self.approvers()) {
            // The owner must see the hook's request, unless an approver has since made the call their own.
            (Self::Asked(..), []) => !decision.as_approver || decision.answer.args.is_some(),
            (_, []) => true,
            (_, roles) => decision.as_approver && decision.roles.iter().all(|role| roles.contains(role)),
        }
    }
}

/// Whether the app's rules alone let a call to `tool` with these subjects go ahead.
pub fn is_allowed_unattended(permissions: &Permissions, tool: &str, subjects: &[Subject]) -> bool {
    let itself = Subject::Tool { name: tool.into(), args_preview: String::new() };
    let mut needs = subjects.iter().map(|subject| (Terms::Ruled, subject)).chain([(Terms::Free, &itself)]);
    needs.all(|(terms, subject)| terms.ruling(permissions, &[], subject, &[]) == Ruling::Allow)
}
