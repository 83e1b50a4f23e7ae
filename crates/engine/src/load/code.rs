//! Imports all of users' code into worker processes, and collects what fails.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    time::Duration,
};

use everthread_app::{self as app, App, Backing, Problem, nearest};
use everthread_core::{display::StepDisplay, message::ToolSpec};
use everthread_workers::{Kind, LoadError, Options, Stray, Workers};
use futures_util::future::join_all;
use itertools::Itertools;

use super::{definitions, hooks::ImportedHooks, runnables::ImportedRunnables};
use crate::{
    access::Policy,
    catalog::{CheckedTool, CodeTool, ToolKind},
    error::Result,
};

/// How long cancelled code may keep running before its worker is retired.
const GRACE: Duration = Duration::from_secs(5);
/// How long a busy worker may take to respond before new calls go to another.
const STALL: Duration = Duration::from_millis(200);

/// Tells a shim where the packages of a LangGraph project are.
const IMPORT_PATHS: &str = "EVERTHREAD_IMPORT_PATHS";

pub struct Code {
    pub(crate) workers: Workers,
    /// By file.
    pub tools: HashMap<PathBuf, CheckedTool>,
    pub(crate) policy: Option<Policy>,
    pub(super) hooks: ImportedHooks,
    pub(super) runnables: ImportedRunnables,
}

impl Code {
    /// Starts no process until something is imported.
    pub fn new(app: &App) -> Self {
        let paths = app.project.import_paths.iter().map(|path| path.to_string_lossy()).join(":");
        let variables = app.env.iter().chain((!paths.is_empty()).then_some((IMPORT_PATHS, &*paths)));
        let env = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let limits = &app.config.limits;
        let options = Options {
            root: app.root.clone(),
            env,
            grace: GRACE,
            stall: STALL,
            workers: limits.workers,
            user_workers: limits.user_workers,
            worker_idle: limits.worker_idle,
        };
        Self {
            workers: Workers::new(options),
            tools: HashMap::new(),
            policy: None,
            hooks: ImportedHooks::default(),
            runnables: ImportedRunnables::default(),
        }
    }

    /// Imports each file once, which leaves its worker warm, and returns the problems of those that fail.
    pub(crate) async fn import(&mut self, app: &App) -> Vec<Problem> {
        let (agents, workers, mut failures, mut warnings) = (definitions(app), &self.workers, Vec::new(), Vec::new());
        let listed = agents.iter().flat_map(|agent| &agent.tools);
        let tools: BTreeMap<&Path, _> = listed
            .filter_map(|tool| if let app::Tool::Code(tool) = tool { Some((&*tool.file, tool)) } else { None })
            .collect();
        for (file, import) in tools.keys().zip(join_all(tools.values().map(|tool| import_tool(workers, tool))).await) {
            match import {
                Ok((checked, strays)) => {
                    self.tools.insert(file.into(), checked);
                    warnings.extend(strays.iter().filter_map(|stray| misspelt(app, file, stray)));
                }
                Err(error) => failures.push((*file, error)),
            }
        }

        let sides = agents.iter().flat_map(|agent| [&agent.side_a, &agent.side_b]);
        let handlers = sides
            .filter_map(|side| if let Backing::Handler(file) = side { Some((&**file, Kind::Handler)) } else { None });
        let workflows = agents.iter().filter_map(|agent| Some((agent.workflow.as_deref()?, Kind::Workflow)));
        let entries: BTreeMap<_, _> =
            handlers.chain(workflows).chain(app.endpoints.files().map(|file| (file, Kind::Endpoint))).collect();
        for (file, kind) in entries {
            failures.extend(workers.check(kind, file).await.err().map(|error| (file, error)));
        }

        if let Some(file) = &app.policy {
            match workers.describe_policy(file).await {
                Ok(functions) => self.policy = Some(Policy { workers: workers.clone(), file: file.clone(), functions }),
                Err(error) => failures.push((file, error)),
            }
        }
        let with_hooks = self.hooks.import(app, workers).await;
        let problem =
            |(file, LoadError { message, line, help })| Problem::in_file(&app.root, file, line, message, help);
        failures.into_iter().map(problem).chain(warnings).chain(with_hooks).collect()
    }
}

async fn import_tool(workers: &Workers, tool: &app::CodeTool) -> Result<(CheckedTool, Vec<Stray>), LoadError> {
    let info = workers.describe(&tool.file).await?;
    let spec = ToolSpec { name: tool.name.clone(), description: info.description, parameters: info.parameters };
    let display = StepDisplay::new(info.icon.as_deref(), info.label.as_deref());
    let imported =
        CodeTool { file: tool.file.clone(), display, idempotent: info.idempotent, retries: info.retry_on_error };
    let kind = ToolKind::Code(imported.into());
    let checked =
        if info.checks_arguments { Ok(CheckedTool::unchecked(spec, kind)) } else { CheckedTool::new(spec, kind) };
    checked.map(|checked| (checked, info.strays)).map_err(|reason| LoadError {
        message: format!("`parameters` is not a valid JSON Schema: {reason}"),
        line: None,
        help: Some(r#"describe an object, such as { "type": "object", "properties": { … } }"#.into()),
    })
}

/// Other frameworks have other names for a schema, so any name counts there. A flag's or a text's must be close.
fn misspelt(app: &App, file: &Path, Stray { name, fits }: &Stray) -> Option<Problem> {
    let is_close =
        |setting: &&str| setting.len().abs_diff(name.len()) <= "is_".len() && nearest(name, [*setting]).is_some();
    let meant = fits.iter().map(String::as_str).find(|setting| *setting == "parameters" || is_close(setting))?;
    // Only `retry_on_error` comes under its own name, since an app may have used that before it was a setting.
    let warning = match meant == name {
        true => Problem::warning(
            file,
            format!("`{name}` is no count, so it is ignored"),
            "write a whole number from 0 to 100",
        ),
        false => Problem::warning(
            file,
            format!("`{name}` is no setting of a tool, so it is ignored"),
            format!("did you mean `{meant}`?"),
        ),
    };
    Some(warning.at_word(&app.root, name))
}
