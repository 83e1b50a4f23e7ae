//! A graph's interrupts as the thread's questions.
//!
//! Each is a call, like a workflow's `ctx.ask`. An answer is given to the graph for as long as its call is open, and the
//! call is closed in the commit that shows the graph to have used it. So no crash loses an answer or gives it twice.

use std::sync::Arc;

use everthread_app::Schema;
use everthread_core::{
    graph::{INTERRUPT, Log, Writes},
    history::{History, OpenCall},
    id::{CallId, InterruptId},
    interrupt::{Choice, GraphAsk, Interrupt, Question, Topic},
    json::{self, Object},
    message::{Call, CallStatus, Lane, Message, Part, Role},
    text::excerpt,
    thread::ThreadChange,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    catalog::Agent,
    error::{Error, Result},
    graph::Request,
    run::judge::interrupt,
};

/// The channel in which a task notes the answers that it has taken.
const RESUME: &str = "__resume__";
/// The task under which LangGraph writes a `Command`.
const NO_TASK: &str = "00000000-0000-0000-0000-000000000000";
/// Pending questions are part of their thread's head.
const MAX_ASKED_BYTES: usize = 1 << 20;

/// Why a graph has stopped before its end.
#[derive(Deserialize)]
pub(super) struct Stop {
    interrupts: Vec<Raised>,
    /// The nodes that a static interrupt holds back.
    next: Vec<String>,
}

#[derive(Deserialize)]
struct Raised {
    id: String,
    #[serde(default)]
    value: Value,
    response_schema: Option<Value>,
}

/// The answers that one pass gives to the graph.
pub(super) struct Questions {
    lane: Lane,
    given: Vec<Given>,
    /// The calls of those that the graph has used since the last commit.
    used: Vec<Call>,
    /// An update of the state has come between the questions and their answers, so LangGraph knows other ids for them.
    has_moved: bool,
    is_refused: bool,
}

struct Given {
    call: Call,
    /// See [`GraphAsk::id`].
    id: Option<String>,
    value: Value,
}

impl Stop {
    pub(super) fn read(answer: &Value) -> Option<Self> {
        Self::deserialize(answer).ok().filter(|stop| !(stop.interrupts.is_empty() && stop.next.is_empty()))
    }

    pub(super) fn questions(self) -> Result<Vec<Question>> {
        let question = |text: &str, schema: Option<Value>, ask| Question {
            text: excerpt(text, Question::MAX_CHARS).into_owned(),
            schema: schema.filter(|schema| Schema::new(schema.clone()).is_ok()).or(Some(json!({}))),
            takes_message: false,
            of_graph: Some(Box::new(ask)),
        };
        let raised = |Raised { id, value, response_schema }| {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            question(&text, response_schema.or_else(|| schema_of_review(&value)), GraphAsk { id: Some(id), value })
        };
        let mut questions = Vec::from_iter(self.interrupts.into_iter().map(raised));
        if questions.is_empty() {
            let text = format!("Go on to {}?", self.next.join(" and "));
            questions.push(question(&text, None, GraphAsk { id: None, value: json!({ "next": self.next }) }));
        }
        match json::size_of(&questions) > MAX_ASKED_BYTES {
            true => {
                Err(Error::Code(format!("The values of a graph's pending interrupts may have {MAX_ASKED_BYTES} bytes")))
            }
            false => Ok(questions),
        }
    }
}

impl Questions {
    pub(super) fn of(agent: &Agent, history: &History, log: &Log) -> Self {
        let first = history.current_run().first().and_then(|entry| entry.segment_start());
        let lane = first.map(|start| Lane::of_code(&start.segment, &agent.definition.name, agent.route_id()));
        let mut questions = Self {
            lane: lane.unwrap_or_default(),
            given: Vec::new(),
            used: Vec::new(),
            has_moved: false,
            is_refused: false,
        };
        for open in asking(history) {
            let Some(decision) = open.decisions.last() else { continue };
            questions.is_refused |= decision.answer.choice == Choice::Deny;
            questions.has_moved |= log.updated_at > open.seq;
            let id = decision.topic.graph_ask().and_then(|ask| ask.id.clone());
            questions.given.push(Given {
                id,
                value: decision.answer.value.clone().unwrap_or_default(),
                call: open.call,
            });
        }
        questions
    }

    /// LangGraph knows no way to deny an interrupt, so that cancels the run.
    pub(super) fn is_refused(&self) -> bool {
        self.is_refused
    }

    pub(super) fn has_answers(&self) -> bool {
        !self.given.is_empty()
    }

    /// For the graph's `Command`.
    pub(super) fn resume(&self) -> Option<Value> {
        let by_id = Object::from_iter(self.given.iter().filter_map(|it| Some((it.id.clone()?, it.value.clone()))));
        match by_id.len() {
            0 => None,
            1 if self.has_moved => by_id.into_values().next(),
            _ => Some(by_id.into()),
        }
    }

    /// Finds the answers that a request shows to be used. An answer that no task has taken is left out of the request,
    /// since LangGraph would give it to the next question too if it found it after a crash.
    pub(super) fn note(&mut self, request: &mut Request, log: &Log) -> Result<()> {
        let used: Vec<_> = match request {
            Request::PutCheckpoint(new) => {
                self.given.extract_if(.., |given| given.id.is_none() || new.is_root()).collect()
            }
            Request::PutWrites(new) if self.is_of_command(new) => {
                new.writes.retain(|(_, channel, _)| channel != RESUME);
                Vec::new()
            }
            Request::PutWrites(new) if new.writes.iter().any(|(_, channel, _)| channel == RESUME) => {
                let raised = log.written_before(new, INTERRUPT)?.unwrap_or_default();
                let raised = raised.as_array().map_or(std::slice::from_ref(&raised), Vec::as_slice);
                let is_its = |given: &Given| raised.iter().any(|it| it["id"].as_str() == given.id.as_deref());
                self.given.extract_if(.., |given| self.has_moved || is_its(given)).collect()
            }
            _ => Vec::new(),
        };
        self.used.extend(used.into_iter().map(|given| given.call));
        Ok(())
    }

    /// LangGraph.js writes each answer under its interrupt's id.
    fn is_of_command(&self, writes: &Writes) -> bool {
        writes.task == NO_TASK || self.given.iter().any(|given| given.id.as_ref() == Some(&writes.task))
    }

    pub(super) fn close_used(&self, change: &mut ThreadChange) {
        self.used.iter().for_each(|call| self.close(call, change));
    }

    pub(super) fn committed(&mut self) {
        self.used.clear();
    }

    /// Makes `questions` all that the run asks. One that it has asked before keeps its interrupt.
    pub(super) fn raise(
        &self,
        questions: &[Question],
        change: &mut ThreadChange,
        history: &History,
    ) -> Vec<Arc<Interrupt>> {
        let arguments =
            |question: &Question| json!({ "id": question.of_graph.as_ref().map(|ask| &ask.id) }).to_string();
        let wanted = Vec::from_iter(questions.iter().map(arguments));
        let is_given = |open: &OpenCall| self.given.iter().any(|given| given.call.id == open.call.id);
        let (kept, stale): (Vec<_>, Vec<_>) =
            asking(history).partition(|open| !is_given(open) && wanted.contains(&open.call.arguments));
        stale.iter().for_each(|open| self.close(&open.call, change));

        let new = wanted.iter().filter(|wanted| kept.iter().all(|open| open.call.arguments != **wanted));
        let call = |arguments: &String| {
            Part::Call(Call { id: CallId::generate(), name: Call::ASK.into(), arguments: arguments.clone() })
        };
        let calls = Vec::from_iter(new.map(call));
        if !calls.is_empty() {
            change.say(&self.lane, Message { silent: true, ..Message::new(Role::Assistant, calls) });
        }
        let raised = |open: OpenCall| {
            let (question, _) = questions.iter().zip(&wanted).find(|(_, wanted)| **wanted == open.call.arguments)?;
            let new = || {
                interrupt(
                    InterruptId::generate_for_question(),
                    &open,
                    Topic::Question(question.clone()),
                    change.now(),
                    None,
                )
            };
            Some(open.interrupt.clone().unwrap_or_else(|| Arc::new(new())))
        };
        asking(&change.projected(history)).filter_map(raised).collect()
    }

    fn close(&self, call: &Call, change: &mut ThreadChange) {
        change.say(&self.lane, Message { silent: true, ..Message::result_of(call, CallStatus::Completed, "") });
    }
}

/// LangChain's human-in-the-loop middleware fails on a wrong answer, which LangGraph then keeps. So that is refused first.
fn schema_of_review(value: &Value) -> Option<Value> {
    let calls = value["review_configs"].as_array().and(value["action_requests"].as_array());
    let count = calls.or(value["reviewConfigs"].as_array().and(value["actionRequests"].as_array()))?.len();
    let decision = json!({ "type": "object", "required": ["type"], "examples": [{ "type": "approve" }] });
    let decisions = json!({ "type": "array", "items": decision, "minItems": count, "maxItems": count });
    Some(json!({ "type": "object", "properties": { "decisions": decisions }, "required": ["decisions"] }))
}

fn asking(history: &History) -> impl Iterator<Item = OpenCall> + use<> {
    history.open_calls().into_iter().filter(|open| !open.lane.is_root())
}
