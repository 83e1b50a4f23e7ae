//! What a server says when it is ready.

use everthread_app::{Api, McpServer, Protocol, Secret};
use everthread_core::graph::Runnable;
use everthread_engine::{Agent, Catalog};
use everthread_server::SignIn;
use serde_json::json;

const NO_MODEL: &str = "No model is connected, so answers are scripted. To connect one, put a key such as \
                        OPENAI_API_KEY in .env, or set `model` in everthread.toml.";

pub(crate) fn welcome(catalog: &Catalog, url: &str, sign_in: SignIn, local_token: Option<&Secret>) -> String {
    let mut sections = vec![format!("Everthread is serving {url}"), agents(catalog)];
    if is_scripted(catalog) {
        sections.push(NO_MODEL.into());
    }
    let signs_in = local_token.filter(|_| sign_in == SignIn::None).map(|token| format!("#token={}", token.expose()));
    let public =
        catalog.config().server.public_url.as_ref().map_or(url, |public| public.as_str().trim_end_matches('/'));
    sections.push(format!("Console:\n  {public}/console/{}", signs_in.unwrap_or_default()));
    let rank = |agent: &everthread_app::Agent| (!agent.primary, !agent.roles.is_empty());
    let first = catalog.agents().min_by_key(|agent| (!agent.chats, rank(&agent.definition)));
    sections.extend(first.and_then(|agent| clients(catalog, public, &agent.definition.id)));
    sections.extend(match sign_in {
        SignIn::None => local_token.map(|token| format!("Bearer token for /api:\n  {}", token.expose())),
        SignIn::Required => Some("This app has sign-in: send a token or an API key as a bearer.".into()),
    });
    if let Some(agent) = first {
        let body = json!({ "route": agent.definition.route, "input": { "messages": [{ "role": "user", "content": "Hello" }] } });
        let bearer = if sign_in == SignIn::Required { r#" -H "Authorization: Bearer $EVERTHREAD_TOKEN""# } else { "" };
        let body = quoted(&body.to_string());
        sections.push(format!("Try it:\n  curl -N {url}/threads/demo/runs/stream{bearer} -d {body}"));
    }
    format!("\n{}\n", sections.join("\n\n"))
}

pub(crate) fn log(catalog: &Catalog, url: &str, sign_in: SignIn) {
    if is_scripted(catalog) {
        tracing::warn!("{NO_MODEL}");
    }
    tracing::info!(url, agents = catalog.agents().count(), sign_in = sign_in == SignIn::Required, "serving");
}

/// A line for each agent, with its model and tools.
pub(crate) fn agents(catalog: &Catalog) -> String {
    let width = catalog.agents().map(|agent| agent.definition.route.as_str().chars().count()).max().unwrap_or(0);
    let line = |agent: &Agent| {
        if let Some(Runnable { file, export, .. }) = &agent.definition.runnable {
            return format!("  {:width$}  {}:{export}", agent.definition.route, file.display());
        }
        let remote = |name: &str| if McpServer::split(name).is_some() { name.into() } else { format!("{name}.*") };
        let own = agent.tools.specs().iter().map(|spec| spec.name.clone());
        let tools: Vec<_> = own.chain(agent.definition.mcp_names().map(remote)).collect();
        let line = format!("  {:width$}  {}  {}", agent.definition.route, agent.definition.models[0], tools.join(", "));
        line.trim_end().to_owned()
    };
    catalog.agents().map(|agent| line(agent)).collect::<Vec<_>>().join("\n")
}

/// The address to give each protocol's client. Those that have one for each agent are shown for `agent`.
fn clients(catalog: &Catalog, url: &str, agent: &str) -> Option<String> {
    let agent = agent.replace('/', "%2F").replace(' ', "%20");
    let line = |protocol: &Protocol| {
        let (name, rest) = match protocol {
            Protocol::AiSdk => ("AI SDK", format!("/{agent}")),
            Protocol::OpenAi => ("OpenAI", String::new()),
            Protocol::LangGraph => ("LangGraph", String::new()),
            Protocol::Mcp => ("MCP", String::new()),
            // One client drops the last segment of an address that does not end with a slash.
            Protocol::A2a => ("A2A", format!("/{agent}/")),
        };
        format!("\n  {name:9}  {url}{}{rest}", protocol.mount())
    };
    let lines: String = catalog.config().server.protocols.iter().map(line).collect();
    (!lines.is_empty()).then(|| format!("Clients:{lines}"))
}

fn is_scripted(catalog: &Catalog) -> bool {
    // A graph or a chain brings its own models.
    let has_script = |agent: &everthread_app::Agent| {
        agent.runnable.is_none() && matches!(agent.models[0].provider.api, Api::Scripted(_))
    };
    catalog.agents().all(|agent| has_script(&agent.definition))
}

/// One word for a POSIX shell.
pub(crate) fn quoted(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
