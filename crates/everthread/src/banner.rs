//! What a server says when it is ready.

use everthread_app::Api;
use everthread_engine::{Agent, Catalog};
use serde_json::json;

const NO_MODEL: &str = "No model is connected, so answers are scripted. To connect one, put a key such as \
                        OPENAI_API_KEY in .env, or set `model` in everthread.toml.";

pub(crate) fn welcome(catalog: &Catalog, url: &str) -> String {
    let mut sections = vec![format!("Everthread is serving {url}"), agents(catalog)];
    if is_scripted(catalog) {
        sections.push(NO_MODEL.into());
    }
    if let Some(agent) = catalog.agents().min_by_key(|agent| !agent.definition.primary) {
        let body = json!({ "route": agent.definition.route, "input": { "messages": [{ "role": "user", "content": "Hello" }] } });
        sections.push(format!("Try it:\n  curl -N {url}/threads/demo/runs/stream -d {}", quoted(&body.to_string())));
    }
    format!("\n{}\n", sections.join("\n\n"))
}

pub(crate) fn log(catalog: &Catalog, url: &str) {
    if is_scripted(catalog) {
        tracing::warn!("{NO_MODEL}");
    }
    tracing::info!(url, agents = catalog.agents().count(), "serving");
}

/// A line for each agent, with its model and tools.
pub(crate) fn agents(catalog: &Catalog) -> String {
    let width = catalog.agents().map(|agent| agent.definition.route.as_str().chars().count()).max().unwrap_or(0);
    let line = |agent: &Agent| {
        let tools: Vec<_> = agent.tools.specs().iter().map(|spec| spec.name.as_str()).collect();
        let line = format!("  {:width$}  {}  {}", agent.definition.route, agent.definition.models[0], tools.join(", "));
        line.trim_end().to_owned()
    };
    catalog.agents().map(|agent| line(agent)).collect::<Vec<_>>().join("\n")
}

fn is_scripted(catalog: &Catalog) -> bool {
    catalog.agents().all(|agent| matches!(agent.definition.models[0].provider.api, Api::Scripted(_)))
}

/// One word for a POSIX shell.
pub(crate) fn quoted(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
