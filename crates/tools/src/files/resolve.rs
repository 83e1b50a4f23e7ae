//! Works out where a path leads.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use rustix::io::Errno;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path, free of links, that `path` names from the canonical folder `base`.
///
/// Unlike [`Path::canonicalize`], it has an answer for a file that does not exist and for a link that dangles.
pub(crate) fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut real = base.to_owned();
    follow(&mut real, path, &mut 0)?;
    Ok(real)
}

fn follow(real: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(component),
            Component::Normal(name) => {
                real.push(name);
                let Ok(target) = real.read_link() else { continue };
                *links += 1;
                if *links > MAX_LINKS {
                    return Err(Errno::LOOP.into());
                }
                real.pop();
                follow(real, &target, links)?;
            }
        }
    }
    Ok(())
}
