//! File tools on a real folder. Everything here blocks.

use std::{
    ffi::OsStr,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use cap_std::fs::{Dir, OpenOptions, Permissions};
use everthread_core::{
    file::PathError,
    interrupt::{PathOperation, Subject},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    Action, MAX_FILE_BYTES,
    nofollow::{IfMissing, open_file, open_folder, read_at_most},
    resolve, wrote,
};
use crate::{
    Error,
    private::{Private, has_reserved_name},
};

/// Held across each change. Runs, and agents with different workspaces, may share a file.
static WRITING: Mutex<()> = Mutex::new(());

/// A path that a call names, and where it leads.
pub(crate) struct Target {
    shown: String,
    real: PathBuf,
    needs_consent: bool,
}

impl Target {
    pub(crate) fn find(workspace: &Path, path: String) -> Result<Self, Error> {
        if path.contains(char::is_control) {
            return Err(Error::BadPath { path, source: PathError::Control });
        }
        let real = resolve(workspace, path.as_ref()).map_err(|error| Error::io(&path, error))?;
        // An interrupt could not name it exactly.
        if real.to_str().is_none() {
            return Err(Error::BadName(real.display().to_string()));
        }
        Ok(Self { needs_consent: !real.starts_with(workspace) || has_reserved_name(&real), shown: path, real })
    }

    pub(crate) fn subjects(&self, operations: &[PathOperation]) -> Vec<Subject> {
        let subject = |&operation| Subject::Path { operation, path: self.real.display().to_string() };
        if self.needs_consent { operations.iter().map(subject).collect() } else { Vec::new() }
    }

    pub(crate) fn call(self, action: Action, cleared: &[Subject], private: &Private) -> Result<Value, Error> {
        let needed = self.subjects(action.operations());
        let mut cleared_paths = cleared.iter().filter(|subject| matches!(subject, Subject::Path { .. }));
        if !needed.iter().all(|subject| cleared.contains(subject))
            || (needed.is_empty() && cleared_paths.next().is_some())
        {
            return Err(Error::Moved(self.shown));
        } else if private.refuses(&self.real) {
            return Err(Error::Private(self.shown));
        }

        match action {
            Action::Read(span) => Ok(span.show(&self.shown, &self.read()?)?.into()),
            Action::Write(content) => {
                let _writing = WRITING.lock();
                self.write(&content)?;
                Ok(wrote(content.len(), &self.shown).into())
            }
            Action::Edit(edit) => {
                let _writing = WRITING.lock();
                let edited = edit.apply(&self.shown, &self.read()?)?;
                self.write(&edited.text)?;
                Ok(edited.report.into())
            }
            Action::List => Ok(json!(self.list().map_err(|error| self.failed(error))?)),
        }
    }

    fn read(&self) -> Result<Vec<u8>, Error> {
        let (folder, name) = self.open_parent(IfMissing::Fail)?;
        let bytes = read_at_most(open_file(&folder, name, &self.shown)?, MAX_FILE_BYTES as u64);
        bytes
            .map_err(|error| self.failed(error))?
            .ok_or_else(|| Error::TooLarge { path: self.shown.clone(), limit: MAX_FILE_BYTES })
    }

    fn write(&self, content: &str) -> Result<(), Error> {
        let (folder, name) = self.open_parent(IfMissing::Create)?;
        let permissions = match folder.symlink_metadata(name) {
            Ok(old) if old.is_dir() => return Err(Error::IsFolder(self.shown.clone())),
            Ok(old) if !old.is_file() => return Err(Error::Special(self.shown.clone())),
            Ok(old) if old.permissions().readonly() => {
                return Err(self.failed(io::Error::other("the file is read-only")));
            }
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(self.failed(error)),
        };
        replace(&folder, name, content, permissions).map_err(|error| self.failed(error))
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let entries = open_folder(&self.real, IfMissing::Fail)?.entries()?;
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    fn open_parent(&self, if_missing: IfMissing) -> Result<(Dir, &OsStr), Error> {
        let (parent, name) =
            self.real.parent().zip(self.real.file_name()).ok_or_else(|| Error::IsFolder(self.shown.clone()))?;
        Ok((open_folder(parent, if_missing).map_err(|error| self.failed(error))?, name))
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::io(&self.shown, error)
    }
}

/// Writes beside the file and renames, so that a crash or a full disk leaves the old content whole.
fn replace(folder: &Dir, name: &OsStr, content: &str, permissions: Option<Permissions>) -> io::Result<()> {
    let draft = format!(".everthread-{:016x}.tmp", fastrand::u64(..));
    let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
    let mut finish = || {
        permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(content.as_bytes())?;
        file.sync_all()?;
        folder.rename(&draft, folder, name)
    };
    finish().inspect_err(|_| _ = folder.remove_file(&draft))
}
