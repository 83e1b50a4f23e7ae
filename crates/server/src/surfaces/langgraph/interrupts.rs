//! Interrupts in the shape of LangChain's human-in-the-loop middleware, which Agent Chat UI draws buttons for, and the
//! `resume` value that answers them.
//!
//! A client sees one interrupt for all the calls that the same people must approve, and one for each question.

use everthread_core::{
    activity::RunEnd,
    history::{History, OpenCall},
    id::InterruptId,
    interrupt::{Answer, Choice, Interrupt},
    json::Object,
    message::Call,
    thread::Thread,
};
use everthread_engine::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;
use crate::{http::Fault, wire::chat::ask_in_words};

const DECISIONS: [&str; 3] = ["approve", "edit", "reject"];

pub(super) const SEVERAL: &str = "Several interrupts are pending, so `resume` must map their ids to their answers";

/// It has the id of the first interrupt that it stands for, or the id that a graph has given it.
#[derive(Serialize)]
pub(super) struct Ask {
    pub(super) id: InterruptId,
    pub(super) value: Asked,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Asked {
    Review {
        action_requests: Vec<ActionRequest>,
        review_configs: Vec<ReviewConfig>,
    },
    Question {
        question: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        schema: Option<Value>,
    },
    Graphs(Value),
}

#[derive(Serialize)]
pub(super) struct ActionRequest {
    name: String,
    args: Object,
    description: String,
}

#[derive(Serialize)]
pub(super) struct ReviewConfig {
    action_name: String,
    allowed_decisions: [&'static str; 3],
}

#[derive(Deserialize)]
struct Decisions {
    decisions: Vec<Decision>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Decision {
    Approve,
    Edit { edited_action: EditedAction },
    Reject { message: Option<String> },
}

#[derive(Deserialize)]
struct EditedAction {
    name: Option<String>,
    args: Object,
}

impl Ask {
    /// Those that a segment has ended with.
    pub(super) fn at_end(end: &RunEnd<'_>) -> Vec<Self> {
        Self::all(end.asks().map(|(interrupt, open)| (interrupt, (&open.call, open.args()))))
    }

    /// Those that a thread has pending. `history` holds its latest run.
    pub(super) fn pending(thread: &Thread, history: &History) -> Vec<Self> {
        let open = if thread.interrupts.is_empty() { Vec::new() } else { history.open_calls() };
        Self::all(thread.interrupts.iter().filter_map(|interrupt| {
            let call = &open.iter().find(|open| open.call.id == interrupt.call)?.call;
            Some((&**interrupt, (call, OpenCall::args_for(interrupt, &open))))
        }))
    }

    fn all<'a>(asked: impl Iterator<Item = (&'a Interrupt, (&'a Call, Object))>) -> Vec<Self> {
        let of_group = |group: Vec<(&Interrupt, (&Call, Object))>| {
            let first = group[0].0;
            if let Some(ask) = first.topic.graph_ask() {
                // LangGraph shows a static interrupt only by the state's `next`.
                return Some(Self { id: ask.id.as_deref()?.into(), value: Asked::Graphs(ask.value.clone()) });
            }
            let value = match first.topic.question() {
                Some(question) => Asked::Question { question: question.text.clone(), schema: question.schema.clone() },
                None => {
                    let (action_requests, review_configs) = group.into_iter().map(review).unzip();
                    Asked::Review { action_requests, review_configs }
                }
            };
            Some(Self { id: first.id.clone(), value })
        };
        grouped(asked).into_iter().filter_map(of_group).collect()
    }
}

fn review((interrupt, (call, args)): (&Interrupt, (&Call, Object))) -> (ActionRequest, ReviewConfig) {
    let request = ActionRequest { name: call.name.clone(), description: ask_in_words(interrupt, &args), args };
    (request, ReviewConfig { action_name: call.name.clone(), allowed_decisions: DECISIONS })
}

/// No group is empty.
fn grouped<'a, T>(interrupts: impl Iterator<Item = (&'a Interrupt, T)>) -> Vec<Vec<(&'a Interrupt, T)>> {
    let mut groups = Vec::<Vec<(&Interrupt, T)>>::new();
    for (interrupt, with) in interrupts {
        let is_alike = |other: &Interrupt| {
            other.by == interrupt.by && other.topic.subject().and(interrupt.topic.subject()).is_some()
        };
        match groups.iter_mut().find(|group| is_alike(group[0].0)) {
            Some(group) => group.push((interrupt, with)),
            None => groups.push(vec![(interrupt, with)]),
        }
    }
    groups
}

/// What a client says to its interrupts.
pub(super) enum Resume {
    /// For the only one that is pending.
    Bare(Value),
    ById(Object),
}

impl Resume {
    pub(super) fn read(resume: Value) -> Self {
        match resume {
            Value::Object(by_id) if !by_id.is_empty() && by_id.keys().all(|key| InterruptId::has_form(key)) => {
                Self::ById(by_id)
            }
            bare => Self::Bare(bare),
        }
    }

    /// `pending` are the interrupts that the caller sees, each with the name of its tool.
    pub(super) fn answers<'a>(self, pending: impl Iterator<Item = (&'a Interrupt, &'a str)>) -> Result<Vec<Answer>> {
        let groups = grouped(pending);
        match (self, &groups[..]) {
            (_, []) => Err(Error::NothingPending.into()),
            (Self::Bare(value), [only]) => answers_to(only, value),
            (Self::Bare(_), _) => Err(Fault::invalid(SEVERAL)),
            (Self::ById(by_id), _) => {
                let answers = by_id.into_iter().map(|(id, value)| {
                    let group = groups.iter().find(|group| group[0].0.id.as_str() == id);
                    answers_to(group.ok_or(Error::NothingPending)?, value)
                });
                Ok(answers.collect::<Result<Vec<_>>>()?.concat())
            }
        }
    }
}

fn answers_to(group: &[(&Interrupt, &str)], value: Value) -> Result<Vec<Answer>> {
    if group[0].0.topic.question().is_some() {
        return Ok(vec![Answer::with_value(group[0].0.id.clone(), value)]);
    }
    let Decisions { decisions } = serde_json::from_value(value).map_err(|wrong| {
        Fault::invalid(format!(
            r#"`resume` must be {{"decisions": [{{"type": "approve"}}]}}, or edit or reject: {wrong}"#
        ))
    })?;
    if decisions.len() != group.len() {
        let (asked, given) = (group.len(), decisions.len());
        return Err(Fault::invalid(format!(
            "`decisions` needs one for each of the {asked} action requests, and has {given}"
        )));
    }
    group.iter().zip(decisions).map(|((interrupt, tool), decision)| decision.answer(interrupt, tool)).collect()
}

impl Decision {
    fn answer(self, interrupt: &Interrupt, tool: &str) -> Result<Answer> {
        let answer = |choice| Answer::new(interrupt.id.clone(), choice);
        Ok(match self {
            Self::Approve => answer(Choice::Once),
            Self::Reject { message } => {
                Answer { reason: message.filter(|it| !it.trim().is_empty()), ..answer(Choice::Deny) }
            }
            Self::Edit { edited_action } if edited_action.name.as_ref().is_some_and(|name| name != tool) => {
                return Err(super::unsupported(
                    "edited_action.name",
                    "an edit changes the arguments, and not the tool",
                ));
            }
            Self::Edit { edited_action } => Answer { args: Some(edited_action.args), ..answer(Choice::Once) },
        })
    }
}
