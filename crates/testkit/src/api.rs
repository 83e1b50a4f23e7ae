//! Short forms for the Thread Client API.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{Client, Reply, Socket, eventually, status_line, text_of};

/// A thread on `/api`, as one caller addresses it. Paths are relative to the thread's own.
#[derive(Clone)]
pub struct ApiThread {
    pub id: String,
    pub client: Client,
}

pub fn attachment(name: &str, mime_type: &str, bytes: impl AsRef<[u8]>) -> Value {
    json!({ "name": name, "mimeType": mime_type, "data": BASE64_STANDARD.encode(bytes) })
}

/// Message records as `role: content`, with a mark on those that are pending.
pub fn lines(messages: &[Value]) -> Vec<String> {
    let line = |message: &Value| {
        let (role, content) = (message["role"].as_str().unwrap(), message["content"].as_str().unwrap_or_default());
        format!("{role}{}: {content}", if message["status"] == "pending" { " (pending)" } else { "" })
    };
    messages.iter().map(line).collect()
}

/// The entry of a `resume` list that answers this interrupt.
pub fn answer(interrupt: &Value, payload: impl Into<Value>) -> Value {
    json!({ "interruptId": interrupt["interruptId"], "status": "resolved", "payload": payload.into() })
}

impl Client {
    pub async fn create(&self, agent: &str) -> ApiThread {
        self.create_with(json!({ "agent_id": agent })).await
    }

    pub async fn create_with(&self, body: Value) -> ApiThread {
        self.thread(self.post("/api/threads", body).await.ok()["threadId"].as_str().unwrap())
    }

    pub fn thread(&self, id: &str) -> ApiThread {
        ApiThread { id: id.into(), client: self.clone() }
    }

    /// The list that a successful response holds under `name`.
    pub async fn list(&self, path: &str, name: &str) -> Vec<Value> {
        self.get(path).await.ok()[name].as_array().unwrap().clone()
    }

    pub async fn ticket(&self, pathname: &str) -> String {
        let issued = self.post("/api/auth/websocket-ticket", json!({ "pathname": pathname })).await.ok();
        issued["ticket"].as_str().unwrap().into()
    }

    /// The interrupts that this caller may answer, on any thread.
    pub async fn inbox(&self) -> Vec<Value> {
        self.list("/api/interrupts", "interrupts").await
    }
}

impl ApiThread {
    pub fn path(&self, rest: &str) -> String {
        format!("/api/threads/{}{rest}", self.id)
    }

    pub async fn get(&self, rest: &str) -> Reply {
        self.client.get(&self.path(rest)).await
    }

    pub async fn delete(&self, rest: &str) -> Reply {
        self.client.delete(&self.path(rest)).await
    }

    pub async fn patch(&self, body: Value) -> Reply {
        self.client.patch(&self.path(""), body).await
    }

    pub async fn post(&self, rest: &str, body: Value) -> Reply {
        self.client.post(&self.path(rest), body).await
    }

    /// The same thread, as another caller addresses it.
    #[must_use]
    pub fn through(&self, client: &Client) -> Self {
        client.thread(&self.id)
    }

    pub async fn send(&self, body: Value) -> Reply {
        self.client.post(&self.path("/messages"), body).await
    }

    pub async fn try_say(&self, text: &str) -> Reply {
        self.send(json!({ "role": "user", "content": text })).await
    }

    /// Sends a user's message, and returns its id.
    pub async fn say(&self, text: &str) -> Value {
        self.try_say(text).await.ok()["messageId"].take()
    }

    /// Sends a user's message, and returns the status in which the thread comes to rest.
    pub async fn turn(&self, text: &str) -> String {
        self.say(text).await;
        self.settled().await
    }

    /// Sends a user's message, and returns the interrupts on which the thread parks.
    pub async fn park(&self, text: &str) -> Vec<Value> {
        assert_eq!(self.turn(text).await, "idle awaiting_human");
        self.interrupts().await
    }

    pub async fn interrupts(&self) -> Vec<Value> {
        self.client.list(&self.path("/interrupts"), "interrupts").await
    }

    pub async fn resume(&self, answers: impl IntoIterator<Item = Value>) -> Reply {
        self.client.post(&self.path("/interrupts"), json!({ "resume": Value::from_iter(answers) })).await
    }

    pub async fn stop(&self) -> Reply {
        self.client.post_raw(&self.path("/stop"), "").await
    }

    pub async fn delete_message(&self, id: &Value) -> Reply {
        self.delete(&format!("/messages/{}", id.as_str().unwrap())).await
    }

    pub async fn messages(&self, query: &str) -> Vec<Value> {
        self.client.list(&self.path(&format!("/messages?{query}")), "messages").await
    }

    /// The messages of a plain read, as [`lines`].
    pub async fn transcript(&self) -> Vec<String> {
        lines(&self.messages("").await)
    }

    /// Waits for a message, perhaps a silent one, that holds `text` and is no longer pending.
    pub async fn until_message(&self, text: &str) -> Value {
        let mut found = None;
        eventually(&format!("a message holds {text:?}"), async || {
            let fits = |message: &Value| message["status"] != "pending" && text_of(&message["content"]).contains(text);
            found = self.messages("includeSilent=true").await.into_iter().find(fits);
            found.is_some()
        })
        .await;
        found.unwrap()
    }

    /// The threads whose parent this is.
    pub async fn children(&self) -> Vec<Self> {
        let listed = self.client.list(&format!("/api/threads?limit=1000&parent={}", self.id), "threads").await;
        listed.iter().map(|entry| self.client.thread(entry["id"].as_str().unwrap())).collect()
    }

    pub async fn status(&self) -> Value {
        self.get("").await.ok()["status"].take()
    }

    /// Waits until the thread has no run, and returns its status as `state reason`.
    pub async fn settled(&self) -> String {
        eventually("the run has settled", async || self.status().await["state"] != "running").await;
        status_line(&self.status().await)
    }

    /// Opens the stream with a ticket alone, as a browser does, and reads its first frame.
    pub async fn watch(&self, query: &str) -> Socket {
        let path = self.path("/stream");
        let target = format!("{path}?ticket={}&{query}", self.client.ticket(&path).await);
        let mut socket = Client::new(&self.client.url).upgrade(&target).await.unwrap();
        assert_eq!(socket.find(|_| true).await["type"], "thread_status");
        socket
    }
}
