//! Interrupts as the forms of an elicitation, and filled-in forms as answers.

use everthread_core::{
    id::InterruptId,
    interrupt::{Answer, Choice, Interrupt, Question},
    json::Object,
    text,
    user::User,
};
use everthread_engine::PendingInterrupt;
use everthread_views::choice_name;
use rmcp::model::{ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema};
use serde_json::{Value, json};

use crate::wire::{chat, interrupts::choice_named};

/// The field of a question whose answer is one value.
const ANSWER: &str = "answer";

pub(super) struct Form {
    message: String,
    schema: ElicitationSchema,
    asks: Asks,
}

enum Asks {
    Consent(Vec<Consent>),
    Question(InterruptId, Shape),
}

struct Consent {
    interrupt: InterruptId,
    offers_always: bool,
}

/// How a question's answer stands in its form, which can hold only strings, numbers, booleans and choices.
enum Shape {
    /// The form's fields are the answer's own.
    Fields,
    /// It is the one field.
    Value,
    /// It is the one field, as JSON text that must fit this schema.
    Json(Value),
}

impl Form {
    /// One for each interrupt that `caller` may answer.
    pub(super) fn all(pending: &[PendingInterrupt], caller: &User) -> Vec<Self> {
        let theirs = pending.iter().filter(|it| it.interrupt.may_be_answered_by(caller, &it.thread.owner));
        theirs.map(|it| Self::new(&it.interrupt, &it.args)).collect()
    }

    /// Puts all requests for consent into one form, which comes first. The engine takes their answers only together,
    /// and an older client would send each in a request of its own, perhaps to a replica of its own.
    pub(super) fn joining_consents(forms: Vec<Self>) -> Vec<Self> {
        let (mut lines, mut consents, mut questions) = (Vec::new(), Vec::new(), Vec::new());
        for form in forms {
            match form.asks {
                Asks::Consent(asked) => {
                    lines.push(form.message);
                    consents.extend(asked);
                }
                Asks::Question(..) => questions.push(form),
            }
        }
        if lines.len() > 1 {
            lines.iter_mut().zip(1..).for_each(|(line, number)| line.insert_str(0, &format!("{number}. ")));
        }
        let joined = (!consents.is_empty()).then(|| Self::for_consent(lines.join("\n\n"), consents));
        joined.into_iter().chain(questions).collect()
    }

    fn new(interrupt: &Interrupt, args: &Object) -> Self {
        let (id, message) = (interrupt.id.clone(), chat::ask_in_words(interrupt, args));
        match interrupt.topic.question() {
            Some(question) => Self::for_question(message, id, question),
            None => Self::for_consent(message, vec![Consent { interrupt: id, offers_always: interrupt.offers_always }]),
        }
    }

    /// The choices are not booleans, since some clients tick every box. A single request is denied by declining.
    fn for_consent(message: String, consents: Vec<Consent>) -> Self {
        let is_single = consents.len() == 1;
        let field = |(index, consent): (usize, &Consent)| {
            let offered = [
                Some(Choice::Once),
                consent.offers_always.then_some(Choice::Always),
                (!is_single).then_some(Choice::Deny),
            ];
            let choices = Vec::from_iter(offered.into_iter().flatten().map(choice_name));
            let title = if is_single { "Allow".into() } else { format!("Allow request {}", index + 1) };
            let schema = json!({ "type": "string", "title": title, "enum": choices, "default": choices[0] });
            (choices.len() > 1).then(|| (choice_field(index), schema))
        };
        let fields = Object::from_iter(consents.iter().enumerate().filter_map(field));
        let schema = flat(json!({ "type": "object", "properties": fields })).expect("choices are what a form can hold");
        Self { message, schema, asks: Asks::Consent(consents) }
    }

    fn for_question(mut message: String, interrupt: InterruptId, question: &Question) -> Self {
        let with_field =
            |field: &Value| flat(json!({ "type": "object", "properties": { ANSWER: field }, "required": [ANSWER] }));
        let text = json!({ "type": "string" });
        let wanted = question.schema.as_ref().unwrap_or(&text);
        let (schema, shape, shown) = match (flat(wanted.clone()), with_field(wanted)) {
            (Some(schema), _) if !schema.properties.is_empty() => (schema.clone(), Shape::Fields, json!(schema)),
            (_, Some(schema)) => (schema.clone(), Shape::Value, json!(schema.properties[ANSWER])),
            _ => (with_field(&text).expect("text is what a form can hold"), Shape::Json(wanted.clone()), text.clone()),
        };
        // A form has no place for most of a schema's keywords.
        if question.demands().is_some() && shown != *wanted {
            message += &format!("\nThe answer must fit this JSON Schema: {wanted}");
        }
        Self { message, schema, asks: Asks::Question(interrupt, shape) }
    }

    /// Names exactly the interrupts that it asks about, so that an answer is never taken for others.
    pub(super) fn key(&self) -> String {
        match &Vec::from_iter(self.interrupts().map(InterruptId::as_str))[..] {
            [only] => (*only).into(),
            several => text::fingerprint(&several.join(" ")),
        }
    }

    /// `complaint` says what was wrong with the last answer.
    pub(super) fn into_request(self, complaint: Option<&str>) -> ElicitRequest {
        let message = match (complaint, self.asks) {
            (Some(complaint), Asks::Question(..)) => format!("{complaint}\n\n{}", self.message),
            _ => self.message,
        };
        ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
            meta: None,
            message,
            requested_schema: self.schema,
        })
    }

    pub(super) fn answers(&self, filled: ElicitResult) -> Vec<Answer> {
        if filled.action != ElicitationAction::Accept {
            return self.denials(None);
        }
        let content = filled.content.unwrap_or_else(|| Object::new().into());
        match &self.asks {
            Asks::Consent(consents) => {
                let answer = |(index, consent): (usize, &Consent)| {
                    let choice = match &content[choice_field(index)] {
                        Value::Null => Choice::Once,
                        given => given.as_str().and_then(choice_named).unwrap_or(Choice::Deny),
                    };
                    Answer::new(consent.interrupt.clone(), choice)
                };
                consents.iter().enumerate().map(answer).collect()
            }
            Asks::Question(interrupt, shape) => {
                let value = match (shape, &content[ANSWER]) {
                    (Shape::Fields, _) => content.clone(),
                    (Shape::Json(schema), Value::String(text)) => chat::answer_value(Some(schema), text),
                    (_, value) => value.clone(),
                };
                vec![Answer::with_value(interrupt.clone(), value)]
            }
        }
    }

    pub(super) fn denials(&self, reason: Option<&str>) -> Vec<Answer> {
        let deny =
            |id: &InterruptId| Answer { reason: reason.map(Into::into), ..Answer::new(id.clone(), Choice::Deny) };
        self.interrupts().map(deny).collect()
    }

    fn interrupts(&self) -> impl Iterator<Item = &InterruptId> {
        let (consents, question) = match &self.asks {
            Asks::Consent(consents) => (&consents[..], None),
            Asks::Question(interrupt, _) => (&[][..], Some(interrupt)),
        };
        consents.iter().map(|consent| &consent.interrupt).chain(question)
    }
}

fn choice_field(index: usize) -> String {
    format!("allow_{}", index + 1)
}

/// `None` unless the schema is one that a form can have.
fn flat(schema: Value) -> Option<ElicitationSchema> {
    serde_json::from_value(schema).ok()
}
