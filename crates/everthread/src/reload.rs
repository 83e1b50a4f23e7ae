//! Reloads the app when one of its files is saved.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use everthread_app::{Env, Project, Purpose, cases};
use everthread_engine::{Catalog, Engine};
use everthread_server::{Auth, Console, SignIn};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, event::ModifyKind, event::RemoveKind};
use tokio::sync::mpsc;

use crate::{Error, Result, banner, load};

/// An editor's save is several events in quick succession.
const SETTLE: Duration = Duration::from_millis(80);
/// Folders that hold nobody's source, and often more files than the system will watch.
const IGNORED: [&str; 4] = ["node_modules", "__pycache__", "venv", "target"];
const CODE: [&str; 5] = ["py", "js", "mjs", "cjs", "ts"];

pub(crate) struct Watcher {
    root: PathBuf,
    watcher: RecommendedWatcher,
    changes: mpsc::Receiver<()>,
}

impl Watcher {
    pub(crate) fn new(dir: &Path) -> Result<Self> {
        let root = fs::canonicalize(dir)?;
        let (changed, changes) = mpsc::channel(1);
        let watched = root.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| matters(&watched, &event)) {
                // If the channel is full, a reload is due already.
                let _ = changed.try_send(());
            }
        })?;
        let mut watcher = Self { root, watcher, changes };
        watcher.watch_folders()?;
        Ok(watcher)
    }

    pub(crate) async fn keep_reloading(mut self, engine: Engine, auth: Auth, console: Console) {
        while self.changes.recv().await.is_some() {
            while tokio::time::timeout(SETTLE, self.changes.recv()).await.is_ok() {}
            if let Err(error) = self.watch_folders() {
                tracing::warn!(%error, "changes in some folders will be missed");
            }
            match load_again(&self.root, &auth, &console).await {
                Ok(catalog) => {
                    if catalog.config().store != engine.catalog().config().store {
                        eprintln!("warning: [store] changes only at the next start");
                    }
                    let agents = banner::agents(&catalog);
                    engine.reload(catalog);
                    println!("Reloaded.\n{agents}");
                }
                Err(error) => eprintln!("error: {error}; still serving the last version that loaded"),
            }
        }
    }

    /// Watches folder by folder, since a recursive watch cannot leave any out.
    fn watch_folders(&mut self) -> notify::Result<()> {
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            let Ok(entries) = fs::read_dir(&folder) else { continue };
            self.watcher.watch(&folder, RecursiveMode::NonRecursive)?;
            let inner = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inner.map(|entry| entry.path()).filter(|path| !is_ignored(path)));
        }
        Ok(())
    }
}

async fn load_again(root: &Path, auth: &Auth, console: &Console) -> Result<Catalog> {
    let (catalog, mut problems) = Catalog::load(root, &Env::process(), &Purpose::Development).await;
    let guarded = catalog.iter().filter(|catalog| auth.sign_in(catalog) == SignIn::Required);
    problems.extend(guarded.flat_map(Catalog::problems_with_keys).cloned());
    console.show(problems.clone());
    load::report(&problems)?;
    catalog.ok_or(Error::App(problems.len()))
}

fn is_ignored(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with('.') && name != ".env") || IGNORED.contains(&&*name)
}

/// Tools run in the app folder and may write data there, which is no reason to reload.
fn matters(root: &Path, event: &Event) -> bool {
    let moved = matches!(event.kind, EventKind::Remove(RemoveKind::Folder) | EventKind::Modify(ModifyKind::Name(_)));
    let is_source = |path: &PathBuf| {
        let inside = path.strip_prefix(root).unwrap_or(path);
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("yaml" | "yml") if inside.starts_with(cases::FOLDER) => false,
            Some("md") => inside.starts_with("agents"),
            Some("json") => inside == Path::new(Project::FILE),
            Some(extension) => CODE.contains(&extension) || ["toml", "yaml", "yml"].contains(&extension),
            None => inside == Path::new(".env") || moved || path.is_dir(),
        }
    };
    !event.kind.is_access() && event.paths.iter().any(|path| !is_ignored(path) && is_source(path))
}
