//! `export` and `import`: all of an app's data as one file.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use clap::Args;
use everthread_app::Database;
use everthread_store::{
    Store,
    backup::{self, BackupError, Counts, Source},
};
use tokio::{fs::File, io::AsyncRead};

use crate::{
    Error, Folder, Result, load,
    serve::Signals,
    store::{self, Purpose},
};

/// Stands for standard input or output.
const STANDARD: &str = "-";

#[derive(Args)]
pub(crate) struct Export {
    #[command(flatten)]
    folder: Folder,
    /// Where the backup goes; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = STANDARD)]
    output: PathBuf,
}

#[derive(Args)]
pub(crate) struct Import {
    /// The backup; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    folder: Folder,
}

pub(crate) async fn export(Export { folder, output }: Export) -> Result<()> {
    let app = load::for_its_store(&folder.dir)?;
    // Opening the file would make it, and an empty backup of the wrong folder would pass for a good one.
    if let Database::Sqlite(path) = &app.config.store.database
        && !path.exists()
    {
        return Err(Error::NoStore(path.clone()));
    }
    let store = store::open(&app.config.store, &app.root, Purpose::Command).await?;
    let counts = if output == Path::new(STANDARD) {
        backup::export(&*store, tokio::io::stdout()).await?
    } else {
        // A signal would otherwise leave the unfinished file behind.
        let mut signals = Signals::listen()?;
        tokio::select! {
            counts = export_to_file(&*store, &output) => counts?,
            () = signals.next() => return Err(Error::Interrupted),
        }
    };
    eprintln!("Exported {counts}.");
    Ok(())
}

pub(crate) async fn import(Import { file, folder }: Import) -> Result<()> {
    let app = load::for_its_store(&folder.dir)?;
    let input: Box<dyn AsyncRead + Unpin> = if file == Path::new(STANDARD) {
        Box::new(tokio::io::stdin())
    } else {
        Box::new(File::open(&file).await.map_err(|source| Error::Read { path: file, source })?)
    };
    let source = Source::open(input).await?;
    let store = store::open(&app.config.store, &app.root, Purpose::Command).await?;
    let counts = source.import(&*store).await?;
    eprintln!("Imported {counts}.");
    Ok(())
}

/// The backup gets its name only once it is whole and on disk, so a failure keeps the one before it.
async fn export_to_file(store: &dyn Store, path: &Path) -> Result<Counts> {
    let cannot_write = |source| Error::Write { path: path.into(), source };
    if !is_replaceable(path).await.map_err(cannot_write)? {
        return Err(Error::NoBackup(path.into()));
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let opened_dir = fs::File::open(dir).map_err(cannot_write)?;
    // A temporary file is one that only its owner may read.
    let draft = tempfile::Builder::new().prefix(".everthread-export-").tempfile_in(dir).map_err(cannot_write)?;
    let (file, draft) = draft.into_parts();
    let mut file = File::from_std(file);
    let counts = backup::export(store, &mut file).await?;
    file.sync_all().await.map_err(cannot_write)?;
    draft.persist(&path).map_err(|failure| cannot_write(failure.error))?;
    opened_dir.sync_all().map_err(cannot_write)?;
    Ok(counts)
}

/// A slip in `--output` must not cost the database itself, or a device.
async fn is_replaceable(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(error) => Err(error),
        Ok(found) if !found.is_file() => Ok(false),
        Ok(_) => Ok(!matches!(Source::open(File::open(path).await?).await, Err(BackupError::Foreign))),
    }
}
