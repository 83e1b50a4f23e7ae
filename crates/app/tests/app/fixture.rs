//! A real app folder, written for one test.

use std::{fs, path::Path, sync::Arc};

use everthread_app::{Agent, App, Problem, PromptError, PromptVars};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const AGENT: &str = "agents/chat/agent.md";
pub(crate) const TOML: &str = "everthread.toml";

pub(crate) struct Fixture {
    dir: TempDir,
    env: Vec<(String, String)>,
}

impl Fixture {
    pub(crate) fn empty() -> Self {
        Self { dir: TempDir::new().unwrap(), env: Vec::new() }
    }

    /// An app with the one agent `chat`.
    pub(crate) fn new() -> Self {
        Self::empty().file(AGENT, "You are helpful.\n")
    }

    pub(crate) fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn touch(self, paths: &[&str]) -> Self {
        paths.iter().fold(self, |fixture, path| fixture.file(path, ""))
    }

    pub(crate) fn link(self, path: &str, target: &str) -> Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }

    /// Gives `chat` this front matter, which starts on line 2.
    pub(crate) fn front(self, yaml: &str) -> Self {
        self.file(AGENT, format!("---\n{yaml}\n---\nYou are helpful.\n"))
    }

    pub(crate) fn toml(self, toml: &str) -> Self {
        self.file(TOML, toml)
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn load(&self) -> (App, Vec<Problem>) {
        everthread_app::load(self.path(), &self.env.iter().cloned().collect())
    }

    #[track_caller]
    pub(crate) fn app(&self) -> App {
        self.reports(&[]).0
    }

    #[track_caller]
    pub(crate) fn agent(&self) -> Arc<Agent> {
        self.app().agents.remove(0)
    }

    /// Asserts that there are just these problems, each as `file:line` and a part of its message or help.
    #[track_caller]
    pub(crate) fn reports(&self, expected: &[(&str, &str)]) -> (App, Vec<Problem>) {
        let (app, problems) = self.load();
        let found: Vec<_> = problems.iter().map(Problem::to_string).collect();
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        for ((problem, line), (place, words)) in problems.iter().zip(&found).zip(expected) {
            let at = format!("{}{}", problem.file.display(), problem.line.map(|n| format!(":{n}")).unwrap_or_default());
            assert!(at.ends_with(place) && line.contains(words), "wanted {place} with {words:?} in {found:#?}");
            assert!(problem.help.is_some(), "{line}");
        }
        (app, problems)
    }
}

pub(crate) fn render(agent: &Agent, context: Value) -> Result<String, PromptError> {
    agent.prompt.render(&PromptVars {
        state: &serde_json::Map::new(),
        user: &json!({"id": "alice", "roles": ["staff"], "admin": false}),
        today: "2030-01-02",
        params: json!({"tenant": "acme"}).as_object().unwrap(),
        context: context.as_object().unwrap(),
    })
}

pub(crate) fn model_names(agent: &Agent) -> Vec<String> {
    agent.models.iter().map(ToString::to_string).collect()
}
