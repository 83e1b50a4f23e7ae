//! Copies a thread's files into a folder, and stores what a command has changed there.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
    path::{Path, PathBuf},
};

use cap_fs_ext::DirExt;
use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions, OpenOptionsExt},
};
use everthread_core::file::{File, FilePath};

use crate::{
    Error, ThreadFiles,
    error::{blocking, parse_path},
    files::{open_file, read_at_most, thread::new_file},
};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 256 << 20;
const FULL: Error = Error::ScratchFull { files: MAX_FILES, bytes: MAX_BYTES };

pub(super) struct Mirror {
    /// Opened before the command runs, which could put a link in the folder's place.
    folder: Dir,
    copied: BTreeMap<FilePath, File>,
}

impl Mirror {
    pub(super) async fn fill(files: &dyn ThreadFiles, folder: PathBuf) -> Result<Self, Error> {
        let listed = files.list(&FilePath::root()).await?;
        if listed.len() > MAX_FILES || listed.iter().map(|info| info.size).sum::<u64>() > MAX_BYTES {
            return Err(FULL);
        }
        let mut copied = BTreeMap::new();
        for info in listed {
            copied.extend(files.read(&info.path).await?.map(|file| (info.path, file)));
        }
        blocking(move || {
            let folder = Dir::open_ambient_dir(folder, ambient_authority()).map_err(Error::Shell)?;
            for (path, file) in &copied {
                copy(&folder, path, file).map_err(|source| Error::Io { path: path.to_string(), source })?;
            }
            Ok(Self { folder, copied })
        })
        .await
    }

    /// Returns the paths of what is neither file nor folder, and so was left out.
    pub(super) async fn store(self, files: &dyn ThreadFiles) -> Result<Vec<String>, Error> {
        let Scan { unseen, mut changes, mut skipped, .. } = blocking(move || {
            let mut scan = Scan { unseen: self.copied, ..Scan::default() };
            scan.visit(&self.folder, &FilePath::root())?;
            Ok(scan)
        })
        .await?;
        changes.extend(unseen.into_keys().map(|path| (path, None)));
        if !changes.is_empty() {
            check_fit(files, &changes).await?;
            files.apply(changes.into_iter().collect()).await?;
        }
        skipped.sort_unstable();
        Ok(skipped)
    }
}

fn copy(folder: &Dir, path: &FilePath, file: &File) -> io::Result<()> {
    let path = Path::new(path.relative());
    folder.create_dir_all(path.parent().unwrap_or(path))?;
    // A thread stores no modes, so a script is known by its first line.
    let mode = if file.bytes.starts_with(b"#!") { 0o755 } else { 0o644 };
    folder.open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode))?.write_all(&file.bytes)
}

/// Someone outside the run may have stored a file where the command has made a folder, or the reverse.
async fn check_fit(files: &dyn ThreadFiles, changes: &BTreeMap<FilePath, Option<File>>) -> Result<(), Error> {
    let listed = files.list(&FilePath::root()).await?;
    let kept = listed.iter().map(|info| &info.path).filter(|path| !changes.contains_key(path));
    let written = changes.iter().filter(|(_, file)| file.is_some()).map(|(path, _)| path);
    let paths: BTreeSet<_> = kept.chain(written).collect();
    let clash = paths.iter().flat_map(|path| path.folders()).find(|folder| paths.contains(folder));
    clash.map_or(Ok(()), |path| Err(Error::IsFile(path.to_string())))
}

#[derive(Default)]
struct Scan {
    /// The copied files that have not been met. Those left at the end were deleted.
    unseen: BTreeMap<FilePath, File>,
    changes: BTreeMap<FilePath, Option<File>>,
    skipped: Vec<String>,
    files: usize,
    bytes: u64,
}

impl Scan {
    /// The limit on a path's length bounds the recursion.
    fn visit(&mut self, folder: &Dir, at: &FilePath) -> Result<(), Error> {
        let failed = |source| Error::Io { path: at.to_string(), source };
        for entry in folder.entries().map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (name, kind) = (entry.file_name(), entry.file_type().map_err(failed)?);
            let text = name.to_str().ok_or_else(|| Error::BadName(name.to_string_lossy().into_owned()))?;
            let path = parse_path(&(at.as_prefix() + text))?;
            if kind.is_dir() {
                self.visit(&folder.open_dir_nofollow(&name).map_err(failed)?, &path)?;
                continue;
            }
            self.files += 1;
            if self.files > MAX_FILES {
                return Err(FULL);
            } else if kind.is_file() {
                let file = open_file(folder, &name, path.as_str())?;
                let bytes = read_at_most(file, MAX_BYTES - self.bytes).map_err(failed)?.ok_or(FULL)?;
                self.compare(path, bytes);
            } else {
                self.skipped.push(path.relative().into());
            }
        }
        Ok(())
    }

    fn compare(&mut self, path: FilePath, bytes: Vec<u8>) {
        self.bytes += bytes.len() as u64;
        let file = match self.unseen.remove(&path) {
            Some(old) if *old.bytes == *bytes => return,
            Some(old) => File { mime_type: old.mime_type, bytes: bytes.into() },
            None => new_file(&path, bytes),
        };
        self.changes.insert(path, Some(file));
    }
}
