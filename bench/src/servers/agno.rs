//! Agno's AgentOS, on SQLite. Its app is `rivals/agno_app.py`.

use std::process::Command;

use reqwest::{Client, RequestBuilder, header::CONTENT_TYPE};
use serde::Deserialize;
use sse_stream::Sse;
use url::form_urlencoded;

use super::{Event, Product, Site, name_and_data, uvicorn};
use crate::{
    Result,
    script::{QUESTION, Script},
};

pub(super) struct Agno;

impl Product for Agno {
    fn prepare(&self, site: &Site) -> Result<Command> {
        let mut command = uvicorn::command(site, "agno", "agno_app:app")?;
        command.env("AGNO_TELEMETRY", "false");
        Ok(command)
    }

    fn ready_path(&self) -> &'static str {
        "/health"
    }

    fn ask(&self, http: &Client, url: &str, _script: Script, thread: &str) -> RequestBuilder {
        let fields = [("message", QUESTION), ("stream", "true"), ("session_id", thread)];
        http.post(format!("{url}/agents/support/runs"))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish())
    }

    fn understand(&self, event: &Sse) -> Result<Event> {
        #[derive(Deserialize)]
        struct Content {
            content: Option<String>,
        }
        match name_and_data(event) {
            ("RunContent", data) => {
                Ok(serde_json::from_str::<Content>(data)?.content.map_or(Event::Other, Event::Text))
            }
            ("RunCompleted", _) => Ok(Event::Success),
            ("RunError" | "RunCancelled" | "ToolCallError", _) => Err("the run failed".into()),
            _ => Ok(Event::Other),
        }
    }
}
