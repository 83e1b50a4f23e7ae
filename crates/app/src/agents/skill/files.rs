//! The text files that come with a skill. The model can read them all, so nothing hidden or outside may get in.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::files::{Folder, Problem, source};

const MAX_FILE_BYTES: usize = 256 << 10;
const MAX_TOTAL_BYTES: usize = 4 << 20;
/// Files and folders of any kind. It also bounds a walk through links.
const MAX_ENTRIES: usize = 1_000;
const SKIPPED: [&str; 2] = ["node_modules", "__pycache__"];

pub(super) fn read(folder: &Folder, dir: &Path) -> BTreeMap<String, String> {
    let real_dir = folder.real_path(dir);
    let mut walk = Walk { folder, dir, real_dir, inside: Vec::new(), entries: 0, bytes: 0, files: BTreeMap::new() };
    walk.visit("");
    if walk.is_full() {
        let help = format!("keep a skill to {MAX_ENTRIES} files and {} MiB of text", MAX_TOTAL_BYTES >> 20);
        folder.report(Problem::warning(dir, "this skill is too large, so some of its files are left out", help));
    }
    walk.files
}

struct Walk<'a> {
    folder: &'a Folder,
    /// The skill's folder, where every relative path starts.
    dir: &'a Path,
    real_dir: PathBuf,
    /// The real paths of the folders being visited.
    inside: Vec<PathBuf>,
    entries: usize,
    bytes: usize,
    files: BTreeMap<String, String>,
}

impl Walk<'_> {
    fn is_full(&self) -> bool {
        self.entries > MAX_ENTRIES || self.bytes > MAX_TOTAL_BYTES
    }

    fn visit(&mut self, relative: &str) {
        let path = self.dir.join(relative);
        let real = self.folder.real_path(&path);
        if !real.strip_prefix(&self.real_dir).is_ok_and(|rest| !is_hidden(rest)) {
            let message = "this link leads out of the skill or to a hidden file, so it is left out";
            return self.folder.report(Problem::warning(&path, message, "put a copy in its place"));
        }
        let outcome = if real.is_dir() && !self.inside.contains(&real) {
            self.visit_folder(relative, real)
        } else if real.is_file() && relative != super::FILE {
            self.take_file(relative, &real)
        } else {
            Ok(())
        };
        if let Err(error) = outcome {
            self.folder.report_unreadable(&path, &error);
        }
    }

    fn visit_folder(&mut self, relative: &str, real: PathBuf) -> io::Result<()> {
        let mut names = fs::read_dir(&real)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        names.sort();
        self.inside.push(real);
        let names = names.iter().filter_map(|name| name.to_str());
        for name in names.filter(|name| !name.starts_with('.') && !SKIPPED.contains(name)) {
            self.entries += 1;
            if self.is_full() {
                break;
            }
            self.visit(format!("{relative}/{name}").trim_start_matches('/'));
        }
        self.inside.pop();
        Ok(())
    }

    fn take_file(&mut self, relative: &str, real: &Path) -> io::Result<()> {
        let mut bytes = Vec::new();
        File::open(real)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let (text, exact) = source::decode(&bytes);
        let is_cut = bytes.len() > MAX_FILE_BYTES;
        // The cut may have split a character.
        if text.contains('\0') || !exact && !is_cut {
            return Ok(());
        }
        if is_cut {
            let message = format!("this file is larger than {} KiB, so it is left out", MAX_FILE_BYTES >> 10);
            self.folder.report(Problem::warning(&self.dir.join(relative), message, "split it into smaller files"));
            return Ok(());
        }
        self.bytes += text.len();
        if !self.is_full() {
            self.files.insert(relative.into(), text);
        }
        Ok(())
    }
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}
