//! The server's own files, which tools are kept from even inside a workspace.

use std::path::{Path, PathBuf};

use everthread_app::{App, Database};

use crate::files::resolve;

/// How the names of scratch folders begin.
pub(crate) const SCRATCH_PREFIX: &str = "everthread-scratch-";
const RESERVED_NAMES: [&str; 3] = [".env", "everthread.toml", ".everthread"];
/// SQLite's files and the server's lock.
const DATABASE_SUFFIXES: [&str; 5] = ["", "-wal", "-shm", "-journal", ".lock"];

/// Whether a path goes through a name that an app keeps secrets under. Some file systems ignore case.
pub(crate) fn has_reserved_name(path: &Path) -> bool {
    path.iter().any(|name| RESERVED_NAMES.iter().any(|reserved| name.eq_ignore_ascii_case(reserved)))
}

/// Where an app keeps things, as configured.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    root: PathBuf,
    /// Only SQLite keeps one here.
    database: Option<PathBuf>,
}

/// The private paths at one moment, with links resolved.
pub(crate) struct Private {
    /// Where the reserved names are, and where they lead.
    reserved: Vec<PathBuf>,
    /// What no consent opens. Merely closing the database's file would drop SQLite's locks on it.
    sealed: Vec<PathBuf>,
    /// The folder that holds the scratch folders.
    temp: PathBuf,
}

impl Layout {
    pub(crate) fn of(app: &App) -> Self {
        let database = match &app.config.store.database {
            Database::Sqlite(path) => Some(path.clone()),
            Database::Postgres(_) => None,
        };
        Self { root: app.root.clone(), database }
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Blocks.
    pub(crate) fn private(&self) -> Private {
        let real = |path: &Path| resolve(&self.root, path).unwrap_or_else(|_| path.into());
        let reserved = RESERVED_NAMES.iter().flat_map(|name| [self.root.join(name), real(name.as_ref())]).collect();
        let mut sealed = vec![PathBuf::from("/proc")];
        for database in self.database.iter().flat_map(|path| [path.clone(), real(path)]) {
            sealed.extend(DATABASE_SUFFIXES.map(|suffix| {
                let mut path = database.clone().into_os_string();
                path.push(suffix);
                real(path.as_ref())
            }));
        }
        let temp = std::env::temp_dir();
        Private { reserved, sealed, temp: temp.canonicalize().unwrap_or(temp) }
    }
}

impl Private {
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.is_sealed(path) || self.reserved.iter().any(|reserved| path.starts_with(reserved))
    }

    /// Whether file tools must refuse the path. One with a reserved name is asked about instead.
    pub(crate) fn refuses(&self, path: &Path) -> bool {
        self.is_sealed(path) || (self.covers(path) && !has_reserved_name(path))
    }

    /// Whether something private is, or may come to be, below a folder.
    #[cfg(target_os = "linux")]
    pub(crate) fn is_below(&self, folder: &Path) -> bool {
        self.reserved.iter().chain(&self.sealed).chain([&self.temp]).any(|path| path.starts_with(folder))
    }

    fn is_sealed(&self, path: &Path) -> bool {
        let in_temp = path.strip_prefix(&self.temp).ok().and_then(|rest| rest.iter().next());
        in_temp.is_some_and(|name| name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes()))
            || self.sealed.iter().any(|sealed| path.starts_with(sealed))
    }
}
