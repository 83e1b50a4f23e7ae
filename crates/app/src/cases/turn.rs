//! One turn of a case: its input, what the model and the people in it say, and what is expected.

use std::path::PathBuf;

use everthread_core::id::RouteKey;
use serde_json::{Value, json};

use super::{
    expectation::{self, Expectation},
    subject::{Scope, Subject},
};
use crate::{
    files::{Field, Table},
    models::ScriptStep,
    settings::script,
};

#[derive(Clone, Debug)]
pub struct Turn {
    pub line: usize,
    pub route: RouteKey,
    /// `None` goes on with the run that an earlier turn has left waiting.
    pub input: Option<Value>,
    /// The files that go with its message, relative to the app's root.
    pub attachments: Vec<PathBuf>,
    /// `None` if the model's replies come from a recording.
    pub steps: Option<Vec<Step>>,
    pub answers: Answers,
    pub expectations: Vec<Expectation>,
}

/// One reply of the model's.
#[derive(Clone, Debug)]
pub struct Step {
    /// The id of the agent or subagent that it is for. This and `when` tell parallel calls apart.
    pub agent: Option<String>,
    /// Text that the latest user message must contain, in any letter case.
    pub when: Option<String>,
    pub reply: ScriptStep,
}

/// Each is `once`, `always`, `deny`, or the value that answers a question.
#[derive(Clone, Debug)]
pub enum Answers {
    Same(Value),
    InOrder(Vec<Value>),
}

/// The keys of a turn, which may also stand in the case itself.
pub(super) struct TurnFields<'a> {
    whole: Field<'a>,
    /// `agent` or `route`.
    subject: Option<Field<'a>>,
    say: Option<Field<'a>>,
    attach: Option<Field<'a>>,
    input: Option<Field<'a>>,
    model: Option<Field<'a>>,
    answer: Option<Field<'a>>,
    answers: Option<Field<'a>>,
    expect: Option<Field<'a>>,
    /// An error with a misspelt key has been reported.
    may_have_lost: bool,
}

impl Answers {
    /// For the nth interrupt of the turn, from 0.
    pub fn nth(&self, n: usize) -> Option<&Value> {
        match self {
            Self::Same(answer) => Some(answer),
            Self::InOrder(answers) => answers.get(n),
        }
    }
}

impl<'a> TurnFields<'a> {
    pub(super) fn take(table: &mut Table<'a>, whole: Field<'a>) -> Self {
        let [say, attach, input, model, answer, answers, expect] =
            ["say", "attach", "input", "model", "answer", "answers", "expect"].map(|key| table.get_even_if_empty(key));
        let (agent, route) = (table.get("agent"), table.get("route"));
        if let Some((_, route)) = agent.zip(route) {
            route.reject_key::<()>("`agent` and `route` exclude each other", "remove one");
        }
        let may_have_lost =
            ["agent", "route", "say", "input", "answer", "turns"].iter().any(|key| table.may_have_lost(key));
        Self { whole, subject: agent.or(route), say, attach, input, model, answer, answers, expect, may_have_lost }
    }

    /// A case with no list of turns is one turn. Beside a list, its subject and its `input` are those of the first.
    pub(super) fn with_list(self, listed: Option<Field<'a>>) -> Option<Vec<Self>> {
        let Some(listed) = listed else { return Some(vec![self]) };
        for stray in [self.say, self.attach, self.model, self.answer, self.answers, self.expect].into_iter().flatten() {
            stray.reject_key::<()>(format!("`{}` stands beside `turns`", stray.key()), "move it into a turn");
        }
        let take = |item: Field<'a>| item.table(|table| Self::take(table, item));
        let mut turns = listed.filled_list("add a turn, such as `- say: Hello`", take)?;
        let first = turns.first_mut()?;
        first.may_have_lost |= self.may_have_lost;
        for (own, of_case) in [(&mut first.subject, self.subject), (&mut first.input, self.input)] {
            if let Some(second) = of_case.and_then(|field| own.replace(field)) {
                second.reject_key::<()>("the case says this already", "remove one of the two");
            }
        }
        Some(turns)
    }

    /// The subject of each turn. One that names none has that of the turn before.
    pub(super) fn subjects<'s>(turns: &[Self], all: &'s [Subject]) -> Option<Vec<&'s Subject>> {
        let mut used = Vec::new();
        for turn in turns {
            used.push(match (turn.subject, used.last()) {
                (Some(named), _) => Subject::named(named, all)?,
                (None, Some(before)) => *before,
                (None, None) if turn.may_have_lost => return None,
                (None, None) => turn.whole.reject("this case names no `agent` and no `route`", "add one of the two")?,
            });
        }
        Some(used)
    }
}

impl Turn {
    pub(super) fn read(fields: TurnFields<'_>, is_first: bool, scope: &Scope<'_>) -> Option<Self> {
        let steps = fields.model.and_then(|field| field.list(|item| step(item, scope)));
        let expectations = fields.expect.and_then(|field| expectation::read(field, scope)).unwrap_or_default();
        let answers = match (fields.answer, fields.answers) {
            (Some(_), Some(answers)) => {
                answers.reject_key("a turn has `answer` or `answers`, and not both", "remove one")?
            }
            (Some(one), None) => Answers::Same(answer(one, scope)?),
            (None, Some(list)) => Answers::InOrder(list.list(|item| answer(item, scope))?),
            (None, None) => Answers::InOrder(Vec::new()),
        };
        let input = match (fields.say, fields.input) {
            (Some(say), Some(_)) => say.reject_key("a turn has `say` or `input`, and not both", "remove one")?,
            (Some(say), None) => Some(said(say, scope)?),
            (None, Some(input)) => Some(given(input, scope)?),
            (None, None) if (is_first || fields.subject.is_some()) && scope.route().is_code() => Some(json!({})),
            (None, None) if !is_first && fields.answer.or(fields.answers).is_some() => None,
            (None, None) if fields.may_have_lost => return None,
            (None, None) => fields.whole.reject("this turn says nothing", "add `say:` with the user's message")?,
        };
        let attachments = match fields.attach {
            Some(files) if fields.say.is_none() => {
                files.reject_key("`attach` needs a message", "add `say:` beside it")?
            }
            Some(files) => files.list(|item| expectation::find_file(&item.text()?, item))?,
            None => Vec::new(),
        };
        Some(Self {
            line: fields.whole.line(),
            route: scope.route().clone(),
            input,
            attachments,
            steps,
            answers,
            expectations,
        })
    }
}

fn said(field: Field<'_>, scope: &Scope<'_>) -> Option<Value> {
    if !scope.subject.chats {
        return field.reject_key(format!("one cannot chat with {}", scope.route()), "give it an `input`");
    }
    field.filled("write the user's message")?;
    Some(json!({ "messages": [{ "role": "user", "content": field.text()? }] }))
}

fn given(field: Field<'_>, scope: &Scope<'_>) -> Option<Value> {
    let input = field.json()?;
    match scope.subject.definition.read_input(Some(input.clone())) {
        Ok(_) => Some(input),
        Err(wrong) => field.reject(wrong, "write the input as in `POST /api/runs`"),
    }
}

fn step(field: Field<'_>, scope: &Scope<'_>) -> Option<Step> {
    let (mut agent, mut when) = (None, None);
    let mut check = |call: Field<'_>| {
        // A graph may offer its model tools that only give its answer a shape.
        if scope.subject.definition.runnable.is_none() {
            scope.check_tool(call.key(), call);
        }
    };
    let conditions = |table: &mut Table<'_>| {
        (agent, when) = (table.read("agent", |field| scope.agent_id(field)), table.read("when", Field::text));
    };
    let reply = script::step(field, conditions, &mut check)?;
    Some(Step { agent, when, reply })
}

fn answer(field: Field<'_>, scope: &Scope<'_>) -> Option<Value> {
    match scope.has_questions() {
        true => field.json(),
        false => field.choice(&["once", "always", "deny"].map(|word| (word, word))).map(Value::from),
    }
}
