//! Which files' hooks apply to an agent, and in which order.

use std::path::{Path, PathBuf};

use everthread_core::{hook::Hook, id::RouteKey};

use super::Catalog;

/// Hooks with their files, in the order in which they run.
#[derive(Clone, Default)]
pub(crate) struct Hooks(Vec<(Hook, PathBuf)>);

impl Hooks {
    pub(crate) fn has(&self, hook: Hook) -> bool {
        self.files(hook).next().is_some()
    }

    /// The files that have `hook`, relative to the app's root.
    pub(crate) fn files(&self, hook: Hook) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(move |(held, _)| *held == hook).map(|(_, file)| file.as_path())
    }

    /// The hooks of an agent that stands beneath these and has `own`.
    ///
    /// Those around calls are handed down, so that no subagent gets past them. `on_event` stays with its own threads.
    pub(crate) fn followed_by(&self, own: Self) -> Self {
        self.0.iter().filter(|(hook, _)| *hook != Hook::OnEvent).cloned().chain(own.0).collect()
    }
}

impl FromIterator<(Hook, PathBuf)> for Hooks {
    fn from_iter<I: IntoIterator<Item = (Hook, PathBuf)>>(hooks: I) -> Self {
        Self(hooks.into_iter().collect())
    }
}

impl Catalog {
    /// The files whose `on_event` hears of an event on a thread with this route: the app's, then the agent's.
    pub(super) fn event_hooks(&self, route: Option<&RouteKey>) -> Vec<&Path> {
        let agents = route.and_then(|route| self.agents.get(route)).map(|agent| &agent.hooks);
        [&self.hooks].into_iter().chain(agents).flat_map(|hooks| hooks.files(Hook::OnEvent)).collect()
    }

    /// Whether `file` has an `on_event`, for the app or for any agent.
    pub(crate) fn has_event_hook(&self, file: &Path) -> bool {
        let all = [&self.hooks].into_iter().chain(self.every_agent().map(|agent| &agent.hooks));
        all.flat_map(|hooks| hooks.files(Hook::OnEvent)).any(|known| known == file)
    }
}
