//! The graph that Aegra is given, from the same packages: on Everthread, and with no server at all.

use std::{collections::BTreeMap, fs, os::unix::fs::symlink, path::Path, process::Command, time::Duration};

use reqwest::{Client, RequestBuilder};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use sse_stream::Sse;

use super::{
    Event, Product, Site, aegra,
    everthread::{Everthread, User},
    name_and_data, uvicorn,
};
use crate::{
    Result, process,
    rig::{self, Rig},
    script::{ANSWER, QUESTION, Script},
    venv,
};

pub(super) struct EverthreadGraph;

impl Product for EverthreadGraph {
    fn prepare(&self, site: &Site) -> Result<Command> {
        let python = venv::obtain("aegra", &site.rig.python)?;
        symlink(python.ancestors().nth(2).ok_or("the interpreter is in no environment")?, site.dir.join(".venv"))?;
        fs::copy(Path::new(venv::RIVALS).join("chat_graph.py"), site.dir.join("chat_graph.py"))?;
        let env = BTreeMap::from(uvicorn::app_variables(site.rig, site.script));
        let project = json!({"graphs": {"support": "./chat_graph.py:graph"}, "env": env});
        fs::write(site.dir.join("langgraph.json"), project.to_string())?;
        Everthread.prepare(site)
    }

    fn ready_path(&self) -> &'static str {
        Everthread.ready_path()
    }

    fn ask(&self, http: &Client, url: &str, _script: Script, thread: &str) -> RequestBuilder {
        let mut body = aegra::new_run();
        body["if_not_exists"] = "create".into();
        http.post(format!("{url}/langgraph/threads/{thread}/runs/stream")).bearer_auth(User::Busy.token()).json(&body)
    }

    /// A run has succeeded if its stream brings the last chunk, and no error.
    fn understand(&self, event: &Sse) -> Result<Event> {
        #[derive(Deserialize)]
        struct Chunk {
            content: String,
            chunk_position: Option<String>,
        }
        match name_and_data(event) {
            ("messages", data) => match serde_json::from_str::<(Chunk, IgnoredAny)>(data)?.0 {
                Chunk { content, chunk_position: Some(_) } if content.is_empty() => Ok(Event::Success),
                Chunk { content, .. } => Ok(Event::Text(content)),
            },
            ("error", _) => Err("the run failed".into()),
            _ => Ok(Event::Other),
        }
    }
}

/// In seconds.
pub(crate) fn cpu_per_turn_alone(rig: &Rig, clients: u32, time: Duration) -> Result<f64> {
    let dir = rig::scratch()?;
    let mut command = process::clean_command(venv::obtain("aegra", &rig.python)?, dir.path());
    command.arg(Path::new(venv::RIVALS).join("langgraph_alone.py")).envs(uvicorn::app_variables(rig, Script::Burst));
    command.args([&clients.to_string(), &time.as_secs().to_string(), QUESTION, &ANSWER]);
    Ok(process::output(&mut command)?.trim().parse()?)
}
