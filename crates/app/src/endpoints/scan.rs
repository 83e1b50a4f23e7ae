//! Turns the paths of the files under `endpoints/` into routes.

use std::path::{Path, PathBuf};

use super::{Endpoint, Endpoints, RESERVED, Segment, is_reserved};
use crate::files::{Entry, Folder, Problem, code, env};
use crate::suggest;

const DIR: &str = "endpoints";
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

impl Endpoints {
    /// `top` is what the app folder holds.
    pub(crate) fn scan(folder: &Folder, top: &[Entry]) -> Self {
        report_misnamed_folder(folder, top);
        let files = files(folder, Path::new(DIR), &[folder.root().into()]);
        let mut routes: Vec<_> = files
            .iter()
            .filter_map(|file| endpoint(folder, file).map_err(|problem| folder.report(*problem)).ok())
            .collect();
        routes.sort_by(|a, b| (&a.pattern, a.method).cmp(&(&b.pattern, b.method)));
        routes.dedup_by(|second, first| {
            let is_taken = (&second.pattern, second.method) == (&first.pattern, first.method);
            if is_taken {
                let message = format!("{} on this route is also answered by {}", first.method, first.file.display());
                let help = "remove one of the two files, or give it another method, as in `NAME.post.py`";
                folder.report(Problem::error(&second.file, message, help));
            }
            is_taken
        });
        Self { routes }
    }
}

fn report_misnamed_folder(folder: &Folder, top: &[Entry]) {
    let is_near = |entry: &&Entry| entry.is_dir && strsim::osa_distance(&entry.name.to_lowercase(), DIR) <= 1;
    if let Some(entry) = top.iter().find(is_near).filter(|_| !folder.has(DIR)) {
        folder.report(Problem::warning(&entry.path, "this folder is not served", format!("rename it to `{DIR}`")));
    }
}

/// The code files under `dir` that are no helpers or tests. `inside` has the real paths of the folders above it.
fn files(folder: &Folder, dir: &Path, inside: &[PathBuf]) -> Vec<PathBuf> {
    let real = folder.real_path(dir);
    // A link to a folder that we came through, or to one above it, would never end.
    if inside.iter().any(|outer| outer.starts_with(&real)) {
        return Vec::new();
    }
    let inside = [inside, &[real]].concat();
    let mut found = Vec::new();
    for entry in folder.list_with_helpers(dir) {
        let stem = code::stem(&entry.name);
        // At the top, a folder or a method shows that a reserved route was meant, which must not vanish in silence.
        let claims_route =
            dir == Path::new(DIR) && (entry.is_dir || stem.is_some_and(|stem| split_method(stem).is_some()));
        if entry.name == "node_modules" || entry.name.starts_with('_') && !claims_route {
            continue;
        }
        if entry.is_dir {
            found.extend(files(folder, &entry.path, &inside));
        } else if stem.is_some() {
            found.push(entry.path);
        }
    }
    found
}

fn split_method(stem: &str) -> Option<(&str, &'static str)> {
    let (name, suffix) = stem.rsplit_once('.')?;
    Some((name, METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(suffix))?))
}

fn endpoint(folder: &Folder, file: &Path) -> Result<Endpoint, Box<Problem>> {
    let reject = |message: String, help: &str| Err(Box::new(Problem::error(file, message, help)));
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let (last, method) = split_method(&stem).unwrap_or_else(|| {
        report_misspelt_method(folder, file, &stem);
        (&stem, "GET")
    });
    let folders = file.parent().into_iter().flatten().skip(1).map(|name| name.to_string_lossy());
    let names: Vec<_> = folders.chain((last != "index").then(|| last.into())).collect();

    match names.first() {
        None => return reject("this route is the thread itself".into(), "name the file for a path, as in `notes.py`"),
        Some(first) if first.starts_with('_') => {
            let help = "rename it; a helper's own file name starts with `_` and has no method";
            return reject(format!("the path `{first}` is reserved, as is any that starts with `_`"), help);
        }
        Some(first) if is_reserved(first) => {
            let help = format!("rename it: the server itself answers {}", suggest::listing(&RESERVED));
            return reject(format!("the path `{first}` is reserved"), &help);
        }
        Some(_) => {}
    }

    let (mut pattern, mut params) = (Vec::new(), Vec::<String>::new());
    for name in names {
        if pattern.last() == Some(&Segment::CatchAll) {
            return reject("`[*]` is not last in this route".into(), "write `[name]` to match one segment");
        }
        if name.contains(|c: char| c == char::REPLACEMENT_CHARACTER || c.is_control()) || name.trim() != name {
            let help = "use a UTF-8 name with no space at either end";
            return reject(format!("{name:?} cannot be part of a route"), help);
        }
        if !name.contains(['[', ']']) {
            pattern.push(Segment::Static(name.into()));
            continue;
        }
        let param = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
        let Some(param) = param.filter(|&param| param == "*" || env::is_name(&param.replace('-', "_"))) else {
            let help = "write `[name]`, with a name of letters, digits and `_`, or `[*]` for the rest of the path";
            return reject(format!("`{name}` is not a route parameter"), help);
        };
        if params.iter().any(|earlier| earlier == param) {
            return reject(format!("the parameter `{param}` is in this route twice"), "rename one of the two");
        }
        pattern.push(if param == "*" { Segment::CatchAll } else { Segment::Dynamic });
        params.push(param.into());
    }
    code::expect_readable(folder, file);
    Ok(Endpoint { method, pattern, params, file: file.into() })
}

/// Only a warning, since a dot may be part of a path, as in `report.csv`.
fn report_misspelt_method(folder: &Folder, file: &Path, stem: &str) {
    let Some((_, suffix)) = stem.rsplit_once('.') else { return };
    let word = suffix.to_uppercase();
    let hint = match METHODS.into_iter().find(|method| strsim::osa_distance(&word, method) <= 1) {
        Some(meant) => format!("did you mean `.{}`?", meant.to_lowercase()),
        None if matches!(word.as_str(), "HEAD" | "OPTIONS" | "ALL") => {
            format!("the methods are {}.", suggest::listing(&METHODS))
        }
        None => return,
    };
    let message = format!("`.{suffix}` is read as part of the path, so this file answers GET");
    folder.report(Problem::warning(file, message, format!("{hint} To keep the path, add `.get` after it")));
}
