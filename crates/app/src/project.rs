//! Reads `langgraph.json`, so that a LangGraph project is served as it is.

use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
};

use everthread_core::{
    graph::{Runnable, RunnableKind},
    json::{self, Object},
};
use serde_json::Value;

use crate::files::{Folder, Problem, Severity, code::is_python, dotenv};

/// What the file says. The default stands for an app that has none.
#[derive(Clone, Debug, Default)]
pub struct Project {
    /// The folders among its `dependencies`. Absolute.
    pub import_paths: Vec<PathBuf>,
    /// Whether it names code that signs callers in, which we do not run.
    pub has_auth: bool,
    pub(crate) graphs: Vec<ListedGraph>,
}

#[derive(Clone, Debug)]
pub(crate) struct ListedGraph {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) code: Runnable,
}

impl Project {
    pub const FILE: &str = "langgraph.json";

    /// Also returns the variables that its `env` sets.
    pub(crate) fn read(folder: &Folder) -> (Self, BTreeMap<String, String>) {
        let Some(mut keys) = parse(folder) else { return Default::default() };
        let mut take = |key| keys.shift_remove(key).filter(|value| !value.is_null());
        let (graphs, dependencies, env) = (take("graphs"), take("dependencies"), take("env"));
        let has_auth = keys.get("auth").is_some_and(|auth| !auth.is_null());
        for key in keys.keys().filter(|key| *key != "$schema") {
            report(folder, Severity::Warning, key, format!("`{key}` is not used"), help_for_unused(key));
        }
        let import_paths = dependencies.map(|listed| local_dependencies(folder, &listed)).unwrap_or_default();
        let graphs = match graphs {
            Some(Value::Object(graphs)) if !graphs.is_empty() => {
                graphs.iter().filter_map(|(name, place)| listed_graph(folder, name, place, &import_paths)).collect()
            }
            _ => {
                let help = r#"write `"graphs": {"agent": "./agent.py:graph"}`"#;
                report(folder, Severity::Error, "graphs", "`graphs` must name at least one graph", help);
                Vec::new()
            }
        };
        let variables = env.map(|env| variables(folder, env)).unwrap_or_default();
        (Self { import_paths, has_auth, graphs }, variables)
    }

    /// Whether a file that has a workflow's name is the project's own, as one that builds a graph is.
    pub(crate) fn owns(&self, folder: &Folder, file: &Path) -> bool {
        let builds_graph =
            |text: String| text.contains("StateGraph") && !text.contains("def workflow") && !text.contains("ctx");
        self.graphs.iter().any(|graph| graph.code.file == file)
            || (!self.graphs.is_empty() && fs::read_to_string(folder.root().join(file)).is_ok_and(builds_graph))
    }
}

fn parse(folder: &Folder) -> Option<Object> {
    let parsed = json::parse(folder.read_optional(Project::FILE)?.text().as_bytes()).map(Some);
    parsed.unwrap_or_else(|error| {
        let line = if let json::Error::Invalid(error) = &error { Some(error.line()) } else { None };
        let (message, help) = (format!("this is not a JSON object: {error}"), "fix the syntax".into());
        folder.report(Problem::in_file(folder.root(), Path::new(Project::FILE), line, message, Some(help)));
        None
    })
}

fn report(folder: &Folder, severity: Severity, key: &str, message: impl Into<String>, help: &str) {
    let problem = Problem::new(severity, Path::new(Project::FILE), message, Some(help.into()));
    folder.report(problem.at_word(folder.root(), &format!("{key:?}")));
}

fn help_for_unused(key: &str) -> &'static str {
    match key {
        "auth" => {
            "callers sign in by `[auth]` in everthread.toml or by the app's policy, and reach only their own threads"
        }
        "store" => "the graphs get a store with no semantic index and no TTL",
        "checkpointer" => "`[retention]` in everthread.toml says how long threads are kept",
        "http" => "`[server]` in everthread.toml has the origins and the address",
        "python_version" | "node_version" => "the graphs run on the app's .venv, or on the `python3` or `node` on PATH",
        _ => "only `graphs`, `env` and the folders among `dependencies` are",
    }
}

/// Packages are the app's to install, like all that its code imports.
fn local_dependencies(folder: &Folder, listed: &Value) -> Vec<PathBuf> {
    let Some(listed) = listed.as_array().and_then(|all| all.iter().map(Value::as_str).collect::<Option<Vec<_>>>())
    else {
        report(folder, Severity::Error, "dependencies", "`dependencies` must be a list of text", r#"write `["."]`"#);
        return Vec::new();
    };
    let (local, packages): (Vec<_>, Vec<_>) =
        listed.into_iter().map(str::trim).partition(|it| it.starts_with(['.', '/']));
    if !packages.is_empty() {
        let message = format!("these `dependencies` are not installed for you: {}", packages.join(", "));
        report(folder, Severity::Warning, "dependencies", message, "install them in the app's .venv");
    }
    let (found, missing): (Vec<_>, Vec<_>) = local.into_iter().partition(|path| folder.root().join(path).is_dir());
    for path in missing {
        report(folder, Severity::Error, path, format!("there is no folder `{path}`"), "check the path");
    }
    found.into_iter().map(|path| folder.real_path(Path::new(path))).collect()
}

/// `place` is `FILE:EXPORT` or `MODULE:EXPORT`, or an object that has that as its `path`.
fn listed_graph(folder: &Folder, name: &str, place: &Value, import_paths: &[PathBuf]) -> Option<ListedGraph> {
    let reject = |message: String, help| {
        report(folder, Severity::Error, name, message, help);
        None
    };
    if name.is_empty()
        || name.trim_matches([' ', '/']) != name
        || name.contains(|c: char| "#?\\".contains(c) || c.is_control())
    {
        return reject(format!("{name:?} cannot be part of a route"), "use a name with no `#`, `?` or `\\`");
    }
    let Some(path) = place.as_str().or(place["path"].as_str()).map(str::trim) else {
        return reject(format!("the graph `{name}` has no path"), r#"write it as "./FILE:VARIABLE""#);
    };
    let (source, export) = path.rsplit_once(':').map_or((path, None), |(source, export)| (source, Some(export.trim())));
    let Some(file) = find_file(folder, source.trim(), import_paths) else {
        return reject(
            format!("there is no file or module `{source}` for the graph `{name}`"),
            "write its path from this folder",
        );
    };
    let export = export.unwrap_or(if is_python(&file) { "graph" } else { "default" });
    let description = place["description"].as_str().map(Into::into);
    let code = Runnable { kind: RunnableKind::ListedGraph, file, export: export.into() };
    Some(ListedGraph { name: name.into(), description, code })
}

/// Relative to the root, if it lies there.
fn find_file(folder: &Folder, source: &str, import_paths: &[PathBuf]) -> Option<PathBuf> {
    let module = source.replace('.', "/");
    let bases = import_paths.iter().map(PathBuf::as_path).chain([folder.root()]);
    let in_modules = bases
        .flat_map(|base| [base.to_owned(), base.join("src")])
        .flat_map(|base| [base.join(format!("{module}.py")), base.join(&module).join("__init__.py")]);
    let in_modules = in_modules.filter(|_| !source.contains('/'));
    let file = [folder.root().join(source)].into_iter().chain(in_modules).find(|file| file.is_file())?;
    Some(file.strip_prefix(folder.root()).unwrap_or(&file).components().filter(|it| *it != Component::CurDir).collect())
}

fn variables(folder: &Folder, env: Value) -> BTreeMap<String, String> {
    let as_text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
    match env {
        Value::Object(variables) => return variables.into_iter().map(|(name, value)| (name, as_text(value))).collect(),
        // That one is read anyway.
        Value::String(file) if file.trim().trim_start_matches("./") == dotenv::FILE => {}
        Value::String(file) if folder.has(file.trim()) => return dotenv::read(folder, file.trim()),
        Value::String(file) => {
            report(folder, Severity::Warning, "env", format!("there is no file `{file}`"), "check the path")
        }
        _ => report(folder, Severity::Error, "env", "`env` must be a file's path or an object", r#"write `".env"`"#),
    }
    BTreeMap::new()
}
