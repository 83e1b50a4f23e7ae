//! Which files hold the user's code, and the entry files that are known by their names.

use std::path::{Path, PathBuf};

use super::{Entry, Folder, Problem};

const EXTENSIONS: [&str; 4] = ["py", "js", "mjs", "ts"];
/// What people also give to code, or an editor adds.
const NEAR_EXTENSIONS: [&str; 9] = ["cjs", "mts", "cts", "jsx", "tsx", "py.txt", "js.txt", "py.py", "js.js"];

/// A code file's name without its extension. Tests and type declarations have none.
pub(crate) fn stem(file: &str) -> Option<&str> {
    let (stem, extension) = file.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))?;
    let is_python_test =
        extension == "py" && (stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest");
    let is_companion = stem.ends_with(".test") || stem.ends_with(".spec") || file.ends_with(".d.ts");
    (!is_python_test && !is_companion).then_some(stem)
}

/// A file that has a job because of its name, in any of the languages.
#[derive(Clone, Copy)]
pub(crate) struct EntryFile {
    stem: &'static str,
    plural: &'static str,
}

pub(crate) const CHAIN: EntryFile = EntryFile { stem: "chain", plural: "chains" };
pub(crate) const GRAPH: EntryFile = EntryFile { stem: "graph", plural: "graphs" };
pub(crate) const HANDLER: EntryFile = EntryFile { stem: "handler", plural: "handlers" };
pub(crate) const HANDLER_B: EntryFile = EntryFile { stem: "handler_b", plural: "handlers_b" };
pub(crate) const HOOKS: EntryFile = EntryFile { stem: "hooks", plural: "hooks" };
pub(crate) const POLICY: EntryFile = EntryFile { stem: "policy", plural: "policies" };
pub(crate) const WORKFLOW: EntryFile = EntryFile { stem: "workflow", plural: "workflows" };

impl EntryFile {
    pub(crate) fn stem(self) -> &'static str {
        self.stem
    }
    pub(crate) fn among(self, entries: &[Entry]) -> impl Iterator<Item = &Entry> {
        entries.iter().filter(move |entry| !entry.is_dir && stem(&entry.name) == Some(self.stem))
    }

    /// The one among `entries`. Any further one is reported, and so is a link to nowhere.
    pub(crate) fn pick(self, folder: &Folder, entries: &[Entry]) -> Option<PathBuf> {
        let mut found = self.among(entries);
        let first = found.next()?;
        for second in found {
            let message = format!("the {} is also defined by {}", self.stem, first.path.display());
            folder.report(Problem::error(&second.path, message, "rename or remove one of the two files"));
        }
        expect_readable(folder, &first.path);
        Some(first.path.clone())
    }

    /// As [`Self::pick`], for a file that nothing asks for: only a warning can show that its name is wrong.
    pub(crate) fn pick_optional(self, folder: &Folder, entries: &[Entry]) -> Option<PathBuf> {
        let found = self.pick(folder, entries);
        if let (None, Some((entry, help))) = (&found, self.near_miss(entries)) {
            folder.report(Problem::warning(&entry.path, format!("this file is not used as a {}", self.stem), help));
        }
        found
    }

    /// How to get this file, which is not among `entries`.
    pub(crate) fn help_for_missing(self, entries: &[Entry]) -> String {
        let add = || format!("add `{}.py`, `.js`, `.mjs` or `.ts` beside this file", self.stem);
        self.near_miss(entries).map_or_else(add, |(_, help)| help)
    }

    /// A file that was probably meant to be this one, with help.
    pub(crate) fn near_miss(self, entries: &[Entry]) -> Option<(&Entry, String)> {
        entries.iter().filter(|entry| !entry.is_dir).find_map(|entry| {
            let name = entry.name.trim().to_lowercase();
            let (stem, extension) = name.split_once('.')?;
            let is_code = EXTENSIONS.contains(&extension) || NEAR_EXTENSIONS.contains(&extension);
            let is_near = stem == self.plural || strsim::osa_distance(stem.trim(), self.stem) <= 1;
            let meant = match extension {
                _ if EXTENSIONS.contains(&extension) => extension,
                _ if extension.contains("py") => "py",
                _ if extension.contains("ts") => "ts",
                _ => "js",
            };
            (is_code && is_near).then(|| (entry, format!("rename `{}` to `{}.{meant}`", entry.name, self.stem)))
        })
    }
}

pub(crate) fn expect_readable(folder: &Folder, file: &Path) {
    if let Err(error) = folder.root().join(file).metadata() {
        folder.report_unreadable(file, &error);
    }
}

pub(crate) fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "py")
}
