//! The AI SDK's surface. What its clients make of the frames is tested with the clients themselves.

mod faults;
mod requests;
mod resent;
mod rewinds;
mod waiting;

use everthread_testkit::*;
use reqwest::{Method, RequestBuilder};

use crate::transcripts::normalise::{merged, normalised};

/// One chat with one agent, as one user.
pub(super) struct Chat {
    client: Client,
    api: String,
    id: String,
}

impl Chat {
    pub(super) fn new(client: &Client, agent: &str, id: &str) -> Self {
        Self { client: client.clone(), api: format!("/ai-sdk/{agent}"), id: id.into() }
    }

    fn request(&self, mut body: Value) -> RequestBuilder {
        body["id"] = self.id.as_str().into();
        self.client.request(Method::POST, &self.api).json(&body)
    }

    async fn open(&self, body: Value) -> Sse {
        Sse::open(self.request(body)).await
    }

    pub(super) async fn post(&self, body: Value) -> Sse {
        self.open(body).await.finish().await
    }

    /// Sends one message, and no transcript.
    async fn say(&self, id: &str, text: &str) -> Sse {
        self.post(json!({ "message": user(id, text) })).await
    }

    pub(super) async fn refusal(&self, body: Value) -> (u16, String) {
        let reply = Reply::to(self.request(body)).await;
        (reply.status, String::from_utf8(reply.bytes).unwrap())
    }

    fn path(&self, rest: &str) -> String {
        format!("{}/{}/{rest}", self.api, self.id)
    }

    async fn resume(&self) -> Sse {
        Sse::open(self.client.request(Method::GET, &self.path("stream"))).await
    }

    pub(super) async fn messages(&self) -> Vec<Value> {
        self.client.list(&self.path("messages"), "messages").await
    }

    /// The text of each message.
    pub(super) async fn shown(&self) -> Vec<String> {
        let text = |message: &Value| {
            let parts = message["parts"].as_array().unwrap().iter().filter(|part| part["type"] == "text");
            parts.map(|part| part["text"].as_str().unwrap()).collect()
        };
        self.messages().await.iter().map(text).collect()
    }

    /// The body with which a reloaded page answers all approvals.
    pub(super) async fn answering(&self, approved: bool) -> Value {
        let mut messages = self.messages().await;
        for part in messages.last_mut().unwrap()["parts"].as_array_mut().unwrap() {
            if part["state"] == "approval-requested" {
                (part["state"], part["approval"]["approved"]) = ("approval-responded".into(), approved.into());
            }
        }
        json!({ "messages": messages })
    }
}

pub(super) fn user(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "user", "parts": [{ "type": "text", "text": text }] })
}

fn text(stream: &Sse) -> String {
    stream.all("text-delta").iter().map(|chunk| chunk["delta"].as_str().unwrap()).collect()
}

fn message_id(stream: &Sse) -> Value {
    stream.all("start")[0]["messageId"].clone()
}

fn error(stream: &Sse) -> String {
    stream.all("error")[0]["errorText"].as_str().unwrap().into()
}

#[tokio::test]
async fn a_tool_turn_an_approval_and_a_failure_are_sent_as_recorded() {
    let app = app().agent("chat", "tools: [writeFile, readFile]\napprove: [writeFile]").start().await;
    let (chat, mut transcript) = (Chat::new(&app, "chat", "t"), String::new());
    let mut note = |title: &str, stream: Sse| {
        assert_eq!(stream.response.headers()["x-vercel-ai-ui-message-stream"], "v1");
        transcript += &format!("## {title}\n");
        for (name, data) in merged(stream.frames).into_iter().filter(|(name, _)| name != "tool-input-delta") {
            transcript += &format!("{}\n", if data.is_null() { name } else { data.to_string() });
        }
    };
    let write = |path| call("writeFile", json!({ "path": path, "content": "tea" }));
    let read = call("readFile", json!({ "path": "a" })).thinking("Check it.");
    let scripts = [
        app.script([write("a"), read, say("It says tea.")]),
        app.script([write("b"), say("Left alone.")]),
        app.script([fail(400, "no such model")]),
    ];
    note("An approval is requested", chat.say("u1", &scripts[0]).await);
    note("It is given, and a tool turn follows", chat.post(chat.answering(true).await).await);
    chat.say("u2", &scripts[1]).await;
    note("Another is denied", chat.post(chat.answering(false).await).await);
    note("The model fails", chat.say("u3", &scripts[2]).await);
    transcript += "## The chat as messages\n";
    chat.messages().await.iter().for_each(|message| transcript += &format!("{message}\n"));
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("transcript", normalised(&transcript));
    });
}
