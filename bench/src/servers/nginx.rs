//! The floor: nginx passes the model's stream through, and neither reads nor stores it.

use std::{fs, process::Command};

use bytes::Bytes;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::json;
use sse_stream::Sse;

use super::{Answer, Event, Product, Server, Site, answer::send, name_and_data};
use crate::{
    Result, process,
    script::{PROMPT, QUESTION, Script},
};

pub(super) struct Nginx;

impl Server {
    /// Has nginx carry a turn's requests to the model, one after another. The last one gets the answer.
    pub(crate) async fn relay(&self, bodies: &[Bytes]) -> Result {
        let post = |body: &Bytes| self.http.post(format!("{}/v1/chat/completions", self.url)).body(body.clone());
        let (last, rounds) = bodies.split_last().ok_or("a turn has no request")?;
        for body in rounds {
            send(post(body)).await?.bytes().await?;
        }
        Answer::begin(&Nginx, self.script, post(last)).await?.finish().await
    }
}

impl Product for Nginx {
    fn prepare(&self, site: &Site) -> Result<Command> {
        let settings = include_str!("../../rivals/nginx.conf");
        let settings = settings.replace("MODEL", &site.rig.model).replace("PORT", &site.port.to_string());
        fs::write(site.dir.join("nginx.conf"), settings)?;
        let mut command = process::clean_command(process::find("nginx", ["/usr/sbin".into()])?, site.dir);
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(site.dir);
        Ok(command)
    }

    fn ready_path(&self) -> &'static str {
        "/ready"
    }

    fn ask(&self, http: &Client, url: &str, script: Script, _thread: &str) -> RequestBuilder {
        let messages = json!([{"role": "system", "content": PROMPT}, {"role": "user", "content": QUESTION}]);
        let body = json!({"model": script.name(), "stream": true, "messages": messages});
        http.post(format!("{url}/v1/chat/completions")).json(&body)
    }

    fn understand(&self, event: &Sse) -> Result<Event> {
        #[derive(Deserialize)]
        struct Chunk {
            choices: Vec<Choice>,
        }
        #[derive(Deserialize)]
        struct Choice {
            delta: Delta,
        }
        #[derive(Deserialize)]
        struct Delta {
            content: Option<String>,
        }
        let (_, data) = name_and_data(event);
        if data == "[DONE]" {
            return Ok(Event::Success);
        }
        let choice = serde_json::from_str::<Chunk>(data)?.choices.pop();
        Ok(choice.and_then(|choice| choice.delta.content).map_or(Event::Other, Event::Text))
    }
}
