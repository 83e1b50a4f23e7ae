//! Runs as records, at `/api/runs`.

use serde_json::{Value, json};

use crate::{Client, Reply, eventually};

/// One run, as one client addresses it.
#[derive(Clone)]
pub struct ApiRun {
    client: Client,
    pub id: String,
    /// As it was when it was submitted.
    pub first: Value,
}

impl Client {
    /// The request for a run of this client's route on `text`, with these further fields.
    pub fn new_run(&self, text: &str, fields: Value) -> Value {
        let mut body = self.run_body(text);
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        body
    }

    pub async fn start_run(&self, text: &str, fields: Value) -> ApiRun {
        self.submit_run(self.new_run(text, fields)).await
    }

    /// Submits to the thread `t`.
    pub async fn start_run_on_t(&self, text: &str, if_busy: &str) -> ApiRun {
        self.start_run(text, json!({ "thread_id": "t", "if_busy": if_busy })).await
    }

    pub async fn submit_run(&self, body: Value) -> ApiRun {
        self.accepted(self.post("/api/runs", body).await)
    }

    /// The run that a 202 holds.
    #[track_caller]
    pub fn accepted(&self, reply: Reply) -> ApiRun {
        assert_eq!(reply.status, 202, "{}", reply.json);
        ApiRun { client: self.clone(), id: reply.json["id"].as_str().unwrap().into(), first: reply.json }
    }

    /// A page of runs, newest first.
    pub async fn runs(&self, query: &str) -> Vec<Value> {
        self.list(&format!("/api/runs?{query}"), "runs").await
    }
}

impl ApiRun {
    #[must_use]
    pub fn through(&self, client: &Client) -> Self {
        Self { client: client.clone(), ..self.clone() }
    }

    pub async fn get(&self, query: &str) -> Reply {
        self.client.get(&format!("/api/runs/{}?{query}", self.id)).await
    }

    pub async fn status(&self) -> Value {
        self.get("").await.ok()["status"].take()
    }

    pub async fn until(&self, status: &str) {
        eventually(&format!("the run is {status}"), async || self.status().await == status).await;
    }

    /// The run once it is waiting or over.
    pub async fn rested(&self) -> Value {
        self.get("wait=60").await.ok()
    }

    pub async fn cancel(&self) -> Reply {
        self.client.post(&format!("/api/runs/{}/cancel", self.id), json!({})).await
    }

    pub async fn retry(&self) -> Reply {
        self.client.post(&format!("/api/runs/{}/retry", self.id), json!({})).await
    }
}
