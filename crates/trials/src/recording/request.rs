//! A model's request and its reply, in a form that is the same for every provider and in every run of a case.

use std::sync::LazyLock;

use everthread_core::{
    json::Object,
    message::{Call, Finish, Message, ModelName, Part, Role, ToolSpec, Usage},
    text::fingerprint,
};
use everthread_models::{Completion, Sink};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    secrets::{Secrets, with_texts},
    seen::as_text,
};

/// What the server's own ids are made of: a UUID of version 7 or 8, with or without its dashes.
static ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9a-f]{8}-?[0-9a-f]{4}-?[78][0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}").expect("it is valid")
});

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Request {
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    /// The sampling and the answer's schema.
    pub(super) settings: Object,
    pub(super) messages: Vec<Said>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Said {
    role: Role,
    /// The tool whose result it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) tool: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    text: String,
    /// The type and a fingerprint of each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Called>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Called {
    /// Only in a reply. A later result may mention it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    id: String,
    tool: String,
    /// Text if the model has written no object.
    args: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    think: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    say: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Called>,
    /// Unless it is complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cut_by: Option<Finish>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
}

/// The ids in one request, in order. They are new in each run, so the nth is written `<id n>`.
#[derive(Default)]
pub(super) struct Ids(Vec<String>);

impl Request {
    pub(super) fn of(request: &everthread_models::Request<'_>, secrets: &Secrets) -> (Self, Ids) {
        let mut ids = Ids::default();
        let mut mask =
            |text: &str| ID.replace_all(&secrets.hide(text), |id: &Captures<'_>| ids.name(&id[0])).into_owned();
        let system = mask(request.system);
        let said = |message: &Message| Said {
            role: message.role,
            tool: message.result.as_ref().map(|result| result.tool.clone()),
            text: mask(&message.text()),
            files: message.media().map(|file| format!("{} {}", file.mime_type, fingerprint(&file.url()))).collect(),
            calls: message.calls().map(|call| Called { id: String::new(), ..Called::of(call, &mut mask) }).collect(),
        };
        let messages = request.messages.iter().map(|message| &**message).map(said).collect();
        let settings = [
            ("temperature", json!(request.sampling.temperature)),
            ("max_output_tokens", json!(request.sampling.max_output_tokens)),
            ("reasoning", json!(request.sampling.reasoning.map(|effort| format!("{effort:?}").to_lowercase()))),
            ("output", json!(request.output.map(|schema| schema.value()))),
        ];
        let settings =
            settings.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value));
        (Self { system, tools: request.tools.to_vec(), settings: settings.collect(), messages }, ids)
    }
}

impl Called {
    fn of(call: &Call, mask: &mut impl FnMut(&str) -> String) -> Self {
        let args = with_texts(call.args().map_or_else(|_| call.arguments.as_str().into(), Value::Object), mask);
        Self { id: call.id.to_string(), tool: call.name.clone(), args }
    }
}

impl Reply {
    pub(super) fn of(completion: &Completion, ids: &Ids, secrets: &Secrets) -> Self {
        let message = Message::new(Role::Assistant, completion.parts.clone());
        let mut mask = |text: &str| ids.named().fold(secrets.hide(text), |text, (id, name)| text.replace(id, &name));
        Self {
            think: mask(&message.reasoning()),
            say: mask(&message.text()),
            calls: message.calls().map(|call| Called::of(call, &mut mask)).collect(),
            cut_by: Some(completion.finish).filter(|finish| *finish != Finish::Complete),
            usage: completion.usage,
        }
    }

    pub(super) fn into_completion(
        self,
        ModelName { provider, model }: ModelName,
        ids: &Ids,
        sink: &mut dyn Sink,
    ) -> Completion {
        let mut unmask = |text: &str| ids.named().fold(text.to_owned(), |text, (id, name)| text.replace(&name, id));
        let mut parts = Vec::new();
        parts.extend((!self.think.is_empty()).then(|| Part::Reasoning(unmask(&self.think))));
        parts.extend((!self.say.is_empty()).then(|| Part::Text(unmask(&self.say))));
        for Called { id, tool, args } in self.calls {
            let args = with_texts(args, &mut unmask);
            parts.push(Part::Call(Call { id: sink.call_id(&id), name: tool, arguments: as_text(&args) }));
        }
        Completion { provider, model, parts, usage: self.usage, finish: self.cut_by.unwrap_or(Finish::Complete) }
    }
}

impl Ids {
    fn name(&mut self, id: &str) -> String {
        let at = self.0.iter().position(|known| known == id).unwrap_or_else(|| {
            self.0.push(id.into());
            self.0.len() - 1
        });
        placeholder(at)
    }

    fn named(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().enumerate().map(|(at, id)| (id.as_str(), placeholder(at)))
    }
}

fn placeholder(at: usize) -> String {
    format!("<id {}>", at + 1)
}
