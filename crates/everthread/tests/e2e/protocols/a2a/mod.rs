//! A2A.

mod access;
mod answers;
mod recovery;
mod requests;
mod tasks;
mod transcript;

use std::sync::atomic::{AtomicUsize, Ordering};

use everthread_testkit::*;

/// Two built-in tools, so that no worker has to start. The second needs consent.
const TOOLS: &str = "tools: [listDir, writeFile, askUser]\napprove: [writeFile]";

/// One agent, as one caller uses it.
struct Peer {
    client: Client,
    path: String,
}

fn peer(client: &Client, agent: &str) -> Peer {
    Peer { client: client.with_header("a2a-version", "1.0"), path: format!("/a2a/{agent}") }
}

pub(crate) fn rpc(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

/// The parameters that send `text` under a fresh id. `fields` are laid over the message.
fn saying(text: &str, fields: Value) -> Value {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let id = format!("said-{}", NEXT.fetch_add(1, Ordering::Relaxed));
    let mut message = json!({ "messageId": id, "role": "ROLE_USER", "parts": [{ "text": text }] });
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({ "message": message })
}

pub(crate) fn sending(text: &str, fields: Value) -> Value {
    rpc("SendMessage", saying(text, fields))
}

fn write(path: &str) -> (&'static str, Value) {
    ("writeFile", json!({ "path": path, "content": "x" }))
}

impl Peer {
    async fn call(&self, method: &str, params: Value) -> Reply {
        self.client.post(&self.path, rpc(method, params)).await
    }

    async fn result(&self, method: &str, params: Value) -> Value {
        let mut answer = self.call(method, params).await.ok();
        assert_eq!((&answer["id"], &answer["error"]), (&json!(7), &Value::Null));
        answer["result"].take()
    }

    async fn send(&self, params: Value) -> Value {
        self.result("SendMessage", params).await["task"].take()
    }

    async fn say(&self, text: &str) -> Value {
        self.send(saying(text, json!({}))).await
    }

    async fn reply(&self, task: &Value, text: &str) -> Value {
        self.send(saying(text, json!({ "taskId": task["id"] }))).await
    }

    async fn try_reply(&self, task: &Value, text: &str) -> Reply {
        self.call("SendMessage", saying(text, json!({ "taskId": task["id"] }))).await
    }

    async fn get(&self, task: &Value) -> Value {
        self.result("GetTask", json!({ "id": task["id"] })).await
    }

    async fn until(&self, task: &Value, wanted: &str) -> Value {
        eventually(&format!("the task is {wanted}"), async || state(&self.get(task).await) == wanted).await;
        self.get(task).await
    }

    async fn open(&self, method: &str, params: Value) -> Sse {
        Sse::open(self.client.request(Method::POST, &self.path).json(&rpc(method, params))).await
    }

    /// Streams until the answer holds `words`, and returns the stream with the task so far.
    async fn stream_until(&self, method: &str, params: Value, words: &str) -> (Sse, Value) {
        let mut stream = self.open(method, params).await;
        stream.until_true(|stream| !stream.frames.is_empty() && text(&folded(stream)).contains(words)).await;
        let task = folded(&stream);
        (stream, task)
    }

    async fn stream(&self, params: Value) -> Value {
        folded(&self.open("SendStreamingMessage", params).await.finish().await)
    }
}

/// The task as a strict client puts it together, with each text as one part and no empty artifact.
fn folded(stream: &Sse) -> Value {
    let mut results = stream.all("data").into_iter().map(|mut frame| frame["result"].take());
    let mut task = results.next().unwrap()["task"].take();
    let mut artifacts = task["artifacts"].as_array().cloned().unwrap_or_default();
    for result in results {
        if let Some(update) = result.get("statusUpdate") {
            task["status"] = update["status"].clone();
        } else if let Some(update) = result.get("artifactUpdate") {
            let mut artifact = update["artifact"].clone();
            let known = artifacts.iter().position(|known| known["artifactId"] == artifact["artifactId"]);
            let known = known.map(|index| artifacts.remove(index));
            if update["append"] == true {
                let pieces = [&known.unwrap(), &artifact].map(|it| it["parts"][0]["text"].as_str().unwrap().to_owned());
                artifact["parts"][0]["text"] = pieces.concat().into();
            }
            artifacts.extend(Some(artifact).filter(|artifact| artifact["parts"][0]["text"] != ""));
        }
    }
    task["artifacts"] = artifacts.into();
    task.as_object_mut().unwrap().retain(|_, value| *value != json!([]));
    task
}

fn state(task: &Value) -> &str {
    task["status"]["state"].as_str().unwrap().trim_start_matches("TASK_STATE_")
}

fn text(task: &Value) -> String {
    task["artifacts"].as_array().into_iter().flatten().filter_map(|it| it["parts"][0]["text"].as_str()).collect()
}

#[track_caller]
fn assert_is(task: &Value, wanted_state: &str, wanted_text: &str) {
    assert_eq!((state(task), &*text(task)), (wanted_state, wanted_text), "{task}");
}

fn status_text(task: &Value) -> &str {
    task["status"]["message"]["parts"][0]["text"].as_str().unwrap()
}

fn context(task: &Value) -> &str {
    task["contextId"].as_str().unwrap()
}

/// A refusal's HTTP status and JSON-RPC code.
fn refusal(reply: &Reply) -> (u16, i64) {
    (reply.status, reply.json["error"]["code"].as_i64().unwrap_or_else(|| panic!("no error in {}", reply.json)))
}
