//! Opens files without following links, so that what was checked is what is used.

use std::{
    ffi::OsStr,
    io::{self, ErrorKind, Read},
    path::Path,
};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::{
    ambient_authority,
    fs::{Dir, File, OpenOptions},
};

use crate::Error;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfMissing {
    Fail,
    Create,
}

/// Walks down to a resolved, absolute path, a name at a time.
pub(super) fn open_folder(path: &Path, if_missing: IfMissing) -> io::Result<Dir> {
    path.iter().skip(1).try_fold(Dir::open_ambient_dir("/", ambient_authority())?, |folder, name| {
        match folder.open_dir_nofollow(name) {
            Err(error) if error.kind() == ErrorKind::NotFound && if_missing == IfMissing::Create => {
                match folder.create_dir(name) {
                    Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                    _ => folder.open_dir_nofollow(name),
                }
            }
            opened => opened,
        }
    })
}

/// Opens a regular file for reading. Errors call it `shown`.
pub(crate) fn open_file(folder: &Dir, name: &OsStr, shown: &str) -> Result<File, Error> {
    let failed = |error| Error::io(shown, error);
    // Opening a named pipe would otherwise wait for its writer.
    let file = folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true));
    let file = file.map_err(failed)?;
    match file.metadata().map_err(failed)? {
        metadata if metadata.is_file() => Ok(file),
        metadata if metadata.is_dir() => Err(Error::IsFolder(shown.into())),
        _ => Err(Error::Special(shown.into())),
    }
}

/// `None` if the file is longer than `limit`.
pub(crate) fn read_at_most(file: File, limit: u64) -> io::Result<Option<Vec<u8>>> {
    if file.metadata()?.len() > limit {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let length = file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= limit).then_some(bytes))
}
