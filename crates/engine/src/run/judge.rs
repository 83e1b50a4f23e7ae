//! Decides about an open call: run it, answer it without running, or ask somebody.
//!
//! The decision is made afresh from what is stored each time a call is looked at, so it is the same before a park,
//! after a resume and after a crash.

use std::{slice, sync::Arc, time::Duration};

use everthread_core::{
    display::StepDisplay,
    history::OpenCall,
    id::{InterruptId, UserId},
    interrupt::{Choice, Decider, Decision, Interrupt, Subject, Topic},
    json::Object,
    message::{Branch, Call, CallNotes, CallStatus, Delegation, Message},
    text::excerpt,
    thread::OUTCOME_UNKNOWN,
    time::Micros,
};
use everthread_tools::{Ruling, Terms, can_match, mcp::Wait, rule, suggested_rule};
use serde_json::Value;

use super::Runner;
use crate::{
    catalog::{Agent, ToolKind},
    error::Result,
    thread::{Halt, retry_until_stored},
    tools::{
        CallContext,
        ask::Asking,
        remember,
        task::{self, Brief},
    },
    work::{PREVIEW_CHARS, WorkContext, applies},
};

const ADVICE: &str = "\n Please fix your mistakes.";
const REPEAT_NOTE: &str = "The same call was interrupted earlier in this turn, and may already have had its effect.";

pub(super) enum Verdict<'a> {
    Run(Box<Cleared<'a>>),
    Answer(Arc<Message>),
    Ask(Arc<Interrupt>),
}

/// A call that may start.
pub(super) struct Cleared<'a> {
    pub(super) open: &'a OpenCall,
    pub(super) target: Target<'a>,
    pub(super) args: Object,
    pub(super) notes: CallNotes,
    pub(super) subjects: Vec<Subject>,
    /// Set if the target is a subagent.
    pub(super) brief: Option<Brief>,
}

#[derive(Clone)]
pub(super) enum Target<'a> {
    Tool(ToolKind),
    Subagent(&'a Agent),
}

/// A subject of a call, and on what terms it is asked about.
struct Need<'a> {
    subject: Subject,
    terms: Terms<'a>,
}

impl Runner {
    pub(super) async fn judge<'a>(&'a self, agent: &'a Agent, open: &'a OpenCall) -> Result<Verdict<'a>, Halt> {
        let (call, mut notes) = (&open.call, open.notes());
        let answer = |result: Message, notes| Ok(Verdict::Answer(Arc::new(result.noting(notes))));
        let (target, args) = match resolve(self, agent, open, open.edited_args()).await {
            Ok((target, args)) if open.started.is_none() || target.is_repeatable() => (target, args),
            Err(reason) if open.started.is_none() => return answer(failed(call, &reason), notes),
            _ => return answer(Message::error_of(call, CallStatus::Unknown, OUTCOME_UNKNOWN), notes),
        };
        notes.display = target.display(&args);
        if let Some(denial) = open.decisions.iter().find(|decision| decision.answer.choice == Choice::Deny) {
            return answer(denial.denial(call), notes);
        }

        let mut needs = self.own_needs(agent, open, &target, &args);
        let also_denied_as = match target {
            Target::Subagent(_) => Some(Call::TASK),
            Target::Tool(ToolKind::Forget(_)) => Some(remember::NAME),
            Target::Tool(_) => None,
        };
        if let Some(name) = also_denied_as {
            let subject = Subject::Tool { name: name.into(), args_preview: String::new() };
            needs.push(Need { subject, terms: Terms::Free });
        }
        if let Target::Tool(tool) = &target {
            let context = CallContext { call, agent, work: self, approved_by: None, cleared: &[], answer: None };
            match context.subjects(tool, &args).await {
                Ok(subjects) => needs.extend(subjects.into_iter().map(|subject| Need { subject, terms: Terms::Ruled })),
                Err(error) => return answer(failed(call, &error.to_string()), notes),
            }
        }
        for need in &needs {
            match self.ruling(need, &open.decisions).await? {
                Ruling::Allow => {}
                Ruling::Deny => return answer(need.subject.denial(call, "by user", ""), notes),
                Ruling::FailClosed => return answer(need.subject.denial(call, "(fail-closed)", ""), notes),
                Ruling::Ask => return Ok(Verdict::Ask(self.consent(open, need, notes.display))),
            }
        }

        let brief = match &target {
            Target::Tool(ToolKind::Ask) if open.answer().is_none() => {
                return match Asking::read(call, &args) {
                    Ok(mut asking) => {
                        // No message can join a workflow.
                        asking.question.takes_message &= !self.segment.route.is_workflow();
                        Ok(Verdict::Ask(question(open, asking, notes.display, self.replica.now())))
                    }
                    Err(reason) => answer(failed(call, &reason), notes),
                };
            }
            Target::Tool(_) => None,
            Target::Subagent(subagent) => match Box::pin(Brief::read(self, open, subagent, &args)).await {
                Ok(brief) => Some(brief),
                Err(reason) => return answer(failed(call, &reason), notes),
            },
        };
        notes.started_at.get_or_insert_with(|| self.replica.now());
        if let Target::Subagent(subagent) = target
            && !subagent.definition.background
        {
            notes.delegation = Some(delegation(open, subagent));
        }
        let subjects = needs.into_iter().map(|need| need.subject).collect();
        Ok(Verdict::Run(Box::new(Cleared { open, target, args, notes, subjects, brief })))
    }

    /// The need that every call has, to be made at all. What the hooks ask comes first, and its answer may meet that.
    fn own_needs<'a>(&self, agent: &'a Agent, open: &'a OpenCall, target: &Target<'_>, args: &Object) -> Vec<Need<'a>> {
        let approve = &agent.definition.approve;
        let (subject, approval) = match target {
            Target::Tool(_) => {
                let args_preview = excerpt(&Value::from(args.clone()).to_string(), PREVIEW_CHARS).into_owned();
                (
                    Subject::Tool { name: open.call.name.clone(), args_preview },
                    agent.definition.approval(&open.call.name),
                )
            }
            Target::Subagent(subagent) => {
                let name = &subagent.definition.name;
                let subject = Subject::Subagent {
                    parent_route_id: agent.route_id().into(),
                    name: name.clone(),
                    route_id: subagent.route_id().into(),
                    input_preview: excerpt(task::input(args), PREVIEW_CHARS).into_owned(),
                };
                (subject, approve.get(name).or(approve.get(Call::TASK)))
            }
        };
        let terms = match approval.filter(|approval| applies(approval, args, &self.thread.owner)) {
            Some(approval) if !approval.by.is_empty() => Terms::Approval(approval),
            approval if open.repeats_unknown && !target.is_repeatable() => Terms::Repeat(approval),
            Some(approval) => Terms::Approval(approval),
            None => Terms::Free,
        };
        let asked = open.requests().iter().map(|request| Terms::Asked(request, approval));
        let mut needs = Vec::from_iter(asked.map(|terms| Need { subject: subject.clone(), terms }));
        needs.push(Need { subject, terms });
        needs
    }

    async fn ruling(&self, Need { subject, terms }: &Need<'_>, decisions: &[Arc<Decision>]) -> Result<Ruling, Halt> {
        let permissions = &self.catalog.config().permissions;
        Ok(match terms.ruling(permissions, &[], subject, decisions) {
            // Only now are the owner's saved rules worth a read.
            Ruling::Ask if terms.offers_always() => {
                let owner = &self.thread.owner.account().key();
                let saved =
                    retry_until_stored(|| async { Ok(self.replica.store().shared().list(owner).await?) }).await?;
                terms.ruling(permissions, &saved, subject, decisions)
            }
            ruling => ruling,
        })
    }

    fn consent(
        &self,
        open: &OpenCall,
        Need { subject, terms }: &Need<'_>,
        display: Option<StepDisplay>,
    ) -> Arc<Interrupt> {
        let (suggested, topic) = (suggested_rule(subject), Topic::Consent(subject.clone()));
        let offers_always = terms.offers_always() && can_match(&suggested);
        let covers = rule(&self.catalog.config().permissions, slice::from_ref(&suggested), subject) == Ruling::Allow;
        let asked = Interrupt {
            rule: Some(suggested),
            offers_always,
            rule_falls_short: offers_always && !covers,
            by: terms.approvers().to_vec(),
            display,
            note: note(open, *terms),
            shares_turn: terms.shares_turn(),
            ..interrupt(InterruptId::generate(), open, topic, self.replica.now(), terms.expires())
        };
        unless_raised(asked, open)
    }
}

/// The person who last said yes to a call.
pub(super) fn approver(open: &OpenCall) -> Option<&UserId> {
    let approvals = open.decisions.iter().rev().filter_map(|decision| match &decision.by {
        Decider::User(user) => Some((decision.as_approver, user)),
        _ => None,
    });
    approvals.min_by_key(|(as_approver, _)| !as_approver).map(|(_, user)| user)
}

pub(super) fn failed(call: &Call, reason: &str) -> Message {
    Message::result_of(call, CallStatus::Failed, format!("Error: {reason}{ADVICE}")).because(reason)
}

/// What a call is to, and its checked arguments. `edited` ones replace its own.
pub(super) async fn resolve<'a>(
    work: &'a WorkContext,
    agent: &'a Agent,
    open: &OpenCall,
    edited: Option<&Object>,
) -> Result<(Target<'a>, Object), String> {
    if let (true, Err(error)) = (work.client.get().is_some_and(|client| client.offers(&open.call)), open.call.args()) {
        return Err(format!("The arguments for {} are not a complete JSON object ({error})", open.call.name));
    }
    let (tool, args) = agent.resolve(&work.replica, &work.thread, &open.call, edited, Wait::Fully).await?;
    let target = match tool {
        ToolKind::Task => Target::Subagent(task::subagent(&work.catalog, agent, &args, open.lane.depth())?),
        tool => Target::Tool(tool),
    };
    Ok((target, args))
}

fn question(
    open: &OpenCall,
    Asking { question, by, expires }: Asking,
    display: Option<StepDisplay>,
    now: Micros,
) -> Arc<Interrupt> {
    let asked = interrupt(InterruptId::generate_for_question(), open, Topic::Question(question), now, expires);
    unless_raised(Interrupt { by, display, ..asked }, open)
}

/// An interrupt about a call, for the thread's owner.
pub(super) fn interrupt(
    id: InterruptId,
    open: &OpenCall,
    topic: Topic,
    now: Micros,
    expires: Option<Duration>,
) -> Interrupt {
    Interrupt {
        id,
        call: open.call.id.clone(),
        within: open.lane.task().map(|task| task.call.clone()),
        topic,
        rule: None,
        offers_always: false,
        rule_falls_short: false,
        by: Vec::new(),
        asked_at: now,
        expires_at: expires.map(|after| now + after),
        display: None,
        note: None,
        shares_turn: false,
    }
}

/// An interrupt that is still unanswered keeps its id and its expiry.
fn unless_raised(new: Interrupt, open: &OpenCall) -> Arc<Interrupt> {
    open.interrupt
        .clone()
        .filter(|raised| raised.topic == new.topic && raised.by == new.by)
        .unwrap_or_else(|| new.into())
}

/// Why an interrupt is raised, where its subject does not say.
fn note(open: &OpenCall, terms: Terms<'_>) -> Option<String> {
    match terms {
        Terms::Asked(request, _) if open.repeats_unknown => Some(format!("{}\n{REPEAT_NOTE}", request.message)),
        Terms::Asked(request, _) => Some(request.message.clone()),
        _ => open.repeats_unknown.then(|| REPEAT_NOTE.into()),
    }
}

fn delegation(open: &OpenCall, subagent: &Agent) -> Delegation {
    let branch = Branch {
        call: open.call.id.clone(),
        message: open.message.clone(),
        outer_call: open.lane.task().map(|task| task.call.clone()),
        subagent: subagent.definition.name.clone(),
        route_id: subagent.route_id().into(),
        depth: open.lane.depth() + 1,
    };
    Delegation { lane: branch.into(), description: subagent.definition.description.clone() }
}

impl Target<'_> {
    fn display(&self, args: &Object) -> Option<StepDisplay> {
        match self {
            Self::Tool(tool) => tool.display(args),
            Self::Subagent(subagent) => {
                StepDisplay::new(Some("agent"), Some(&format!("Asking {}", subagent.definition.name)))
            }
        }
    }

    fn is_repeatable(&self) -> bool {
        match self {
            Self::Tool(tool) => tool.is_idempotent(),
            Self::Subagent(_) => ToolKind::Task.is_idempotent(),
        }
    }
}
