//! Aegra, on PostgreSQL. Its graph is `rivals/chat_graph.py`.

use std::{fs, process::Command};

use reqwest::{Client, RequestBuilder};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use sse_stream::Sse;

use super::{Event, Product, Site, name_and_data, uvicorn};
use crate::{
    Result,
    script::{QUESTION, Script},
    venv,
};

const PRODUCTION: [(&str, &str); 3] =
    [("ENV_MODE", "PRODUCTION"), ("LOG_LEVEL", "WARNING"), ("LOG_VERBOSITY", "standard")];
const NO_TELEMETRY: [(&str, &str); 6] = [
    ("OTEL_TARGETS", ""),
    ("OTEL_CONSOLE_EXPORT", "false"),
    ("ENABLE_PROMETHEUS_METRICS", "false"),
    ("LANGSMITH_TRACING", "false"),
    ("LANGSMITH_TRACING_V2", "false"),
    ("LANGCHAIN_TRACING_V2", "false"),
];

pub(super) struct Aegra;

/// It has the mode that sends each token once. `messages` would repeat the text so far.
pub(super) fn new_run() -> Value {
    let input = json!({"messages": [{"role": "user", "content": QUESTION}]});
    json!({"assistant_id": "support", "input": input, "stream_mode": ["messages-tuple"]})
}

impl Product for Aegra {
    fn prepare(&self, site: &Site) -> Result<Command> {
        let graphs = json!({"graphs": {"support": format!("{}/chat_graph.py:graph", venv::RIVALS)}});
        fs::write(site.dir.join("aegra.json"), graphs.to_string())?;
        // What `aegra serve` starts, without that command's own process.
        let mut command = uvicorn::command(site, "aegra", "aegra_api.main:app")?;
        command.envs(site.postgres.map(|url| ("DATABASE_URL", url))).envs(PRODUCTION).envs(NO_TELEMETRY);
        Ok(command)
    }

    fn ready_path(&self) -> &'static str {
        "/ready"
    }

    fn ask(&self, http: &Client, url: &str, _script: Script, thread: &str) -> RequestBuilder {
        http.post(format!("{url}/threads/{thread}/runs/stream")).json(&new_run())
    }

    fn understand(&self, event: &Sse) -> Result<Event> {
        #[derive(Deserialize)]
        struct Message {
            content: String,
        }
        match name_and_data(event) {
            ("messages", data) => Ok(Event::Text(serde_json::from_str::<(Message, IgnoredAny)>(data)?.0.content)),
            ("end", data) if serde_json::from_str::<Value>(data)?["status"] == "success" => Ok(Event::Success),
            ("end" | "error", _) => Err("the run failed".into()),
            _ => Ok(Event::Other),
        }
    }
}
