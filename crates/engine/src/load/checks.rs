//! Finds the mistakes that show only when an app's files and its imported code are seen together.

use std::path::Path;

use everthread_app::{self as app, App, Builtin, Dimension, Problem, Project, Sandbox, hint};
use everthread_core::{
    json::Object,
    message::{Call, ToolSpec},
};
use everthread_network::Network;
use everthread_tools::Shell;
use itertools::Itertools;
use serde_json::Value;

use super::{Code, definitions};
use crate::{access::Policy, tools::toolbox_of};

/// What is wrong with the app if it has sign-in.
pub fn problems_with_sign_in(app: &App) -> Vec<Problem> {
    unconfined_shells(app).into_iter().chain(open_thread_env(app)).collect()
}

/// Whether the app itself signs callers in. API keys do so too, and only the store knows of them.
pub(super) fn has_sign_in(app: &App, code: &Code) -> bool {
    app.config.auth.is_some() || code.policy.as_ref().is_some_and(Policy::authenticates)
}

/// For an app that has no sign-in. Serving it would open to anybody what the project has guarded.
pub(super) fn unused_project_auth(app: &App) -> Option<Problem> {
    app.project.has_auth.then(|| {
        let message = "the code that `auth` names is not run, and the app has no sign-in of its own";
        let help = "add `[auth]` to everthread.toml, or an `authenticate` to a policy file";
        Problem::in_file(&app.root, Path::new(Project::FILE), None, message, Some(help.into()))
            .at_word(&app.root, "\"auth\"")
    })
}

/// An unconfined command could read every user's threads.
fn unconfined_shells(app: &App) -> Vec<Problem> {
    if app.config.permissions.sandbox == Sandbox::None || Shell::sandbox_available() {
        return Vec::new();
    }
    let message = "this system cannot confine `runBash`, so one user's commands could read the others' data";
    let help =
        r#"serve on Linux with Landlock, remove `runBash`, or accept that with `[permissions] sandbox = "none"`"#;
    let has_shell =
        |agent: &&app::Agent| agent.tools.iter().any(|tool| matches!(tool, app::Tool::Builtin(Builtin::RunBash)));
    let problem = |agent: &app::Agent| Problem::in_file(&app.root, &agent.file, None, message, Some(help.into()));
    definitions(app).into_iter().filter(has_shell).map(problem).collect()
}

/// A warning if any caller can replace what the app's code reads with `ctx.env`.
fn open_thread_env(app: &App) -> Option<Problem> {
    let runs_code = |agent: &&app::Agent| {
        agent.workflow.is_some()
            || !agent.hooks.is_empty()
            || agent.tools.iter().any(|tool| matches!(tool, app::Tool::Code(_)))
            || agent.has_handler()
    };
    let has_code =
        definitions(app).iter().any(runs_code) || !app.hooks.is_empty() || app.endpoints.files().next().is_some();
    (has_code && app.config.server.thread_env.is_none()).then(|| {
        let message = "any caller can set any name in a thread's `env`, and `ctx.env` prefers that to the app's value";
        let help = "list the names that callers may set, or none, with `[server] thread_env = []`";
        Problem::warning(Path::new("everthread.toml"), message, help)
    })
}

/// Warnings of what loads, and would then fail or do nothing without a word.
pub(super) fn silent_failures(app: &App, code: &Code, network: &Network) -> Vec<Problem> {
    let help = "requests to models, MCP servers and issuers that need it will fail; mend it here or in the environment";
    let mut problems = Vec::from_iter(
        network.mistakes().iter().map(|mistake| Problem::warning(Path::new(".env"), mistake.to_string(), help)),
    );
    for agent in definitions(app) {
        if agent.approve.values().any(|approval| approval.when.is_some()) {
            let tools = toolbox_of(agent, &code.tools);
            problems.extend(tools.specs().iter().flat_map(|tool| unknown_arguments(app, agent, &tool.name, &[tool])));
            if let Some(task) = tools.find(Call::TASK) {
                let subagents = agent.subagents.iter().map(|subagent| &subagent.name);
                problems.extend(subagents.flat_map(|name| unknown_arguments(app, agent, name, &[task.spec()])));
            }
        }
        problems.extend(memory_without_tenant(app, agent, code.policy.as_ref()));
    }
    problems.extend(policy_blind_to_approvers(app, code.policy.as_ref()));
    // An agent and the workflow beside it share one file.
    problems.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
    problems.dedup();
    problems
}

/// The arguments that the condition under `name` in `approve` reads, and that none of the `tools` which it covers has.
pub(super) fn unknown_arguments(app: &App, agent: &app::Agent, name: &str, tools: &[&ToolSpec]) -> Vec<Problem> {
    let Some(when) = agent.approve.get(name).and_then(|approval| approval.when.as_ref()) else { return Vec::new() };
    let lists = tools.iter().map(|tool| all_properties(&tool.parameters)).collect::<Option<Vec<_>>>();
    let Some(lists) = lists.filter(|lists| !lists.is_empty()) else { return Vec::new() };
    let known = Vec::from_iter(lists.into_iter().flat_map(Object::keys).map(String::as_str).unique());
    let problem = |argument: &String| {
        let message = format!("this condition reads `args.{argument}`, which is no argument of `{name}`");
        let help = if known.is_empty() { "it takes none, so remove `when`".into() } else { hint(argument, &known) };
        Problem::warning(&agent.file, message, help).on_line(&app.root, when.line)
    };
    when.arguments.iter().filter(|argument| !known.contains(&argument.as_str())).map(problem).collect()
}

/// `None` if the schema invites others too.
fn all_properties(schema: &Value) -> Option<&Object> {
    let takes_others = schema.get("additionalProperties").is_some_and(|others| *others != false)
        || ["allOf", "anyOf", "oneOf", "$ref"].iter().any(|keyword| schema.get(keyword).is_some());
    schema["properties"].as_object().filter(|_| !takes_others)
}

/// A `thread_access` that refuses everybody but the owner also refuses the approvers.
fn policy_blind_to_approvers(app: &App, policy: Option<&Policy>) -> Option<Problem> {
    let has_approvers =
        definitions(app).iter().flat_map(|agent| agent.approve.values()).any(|rule| !rule.by.is_empty());
    let file = &policy.filter(|policy| has_approvers && policy.guards_threads())?.file;
    let code = std::fs::read(app.root.join(file)).ok()?;
    let code = String::from_utf8_lossy(&code);
    (!code.contains("approving")).then(|| {
        let message = "an `approve` rule has `by`, and a false from this function also refuses those approvers";
        let help = "return nothing where `request.approving` is true, unless the approver is to be refused";
        let name = if code.contains("threadAccess") { "threadAccess" } else { "thread_access" };
        Problem::warning(file, message, help).at_word(&app.root, name)
    })
}

/// Whether the app's own sign-in may give a caller a tenant. An API key may too, and only the store knows of those.
fn may_give_tenants(app: &App, policy: Option<&Policy>) -> bool {
    let by_settings = app.config.auth.as_ref().is_some_and(|auth| {
        auth.tokens.iter().any(|token| token.user.tenant.is_some())
            || auth.jwt.as_ref().is_some_and(|jwt| jwt.tenant_claim.is_some())
    });
    by_settings || policy.is_some_and(|policy| policy.authenticates() || policy.has_middleware())
}

fn memory_without_tenant(app: &App, agent: &app::Agent, policy: Option<&Policy>) -> Option<Problem> {
    let has_source = agent.params.iter().any(|name| name == "tenant") || may_give_tenants(app, policy);
    agent.memory.as_ref().filter(|memory| memory.scope.contains(&Dimension::Tenant) && !has_source).map(|_| {
        let message = "this memory is kept by tenant, and nothing gives a run one, so its tools will fail";
        let help = "give callers or their keys a tenant, set `tenant` in the policy's `middleware`, or change `scope`";
        Problem::warning(&agent.file, message, help).at_word(&app.root, "scope:")
    })
}
