//! The cases in `cases/`, with which an author tests an app.

mod case;
mod expectation;
mod mock;
mod subject;
mod turn;

use std::{collections::HashSet, path::Path};

pub use self::{
    case::Case,
    expectation::{AskPattern, CallPattern, Expectation, Expected, is_part_of},
    mock::Mock,
    subject::Subject,
    turn::{Answers, Step, Turn},
};
use crate::files::{Document, Entry, Folder, Problem};

pub const FOLDER: &str = "cases";
/// Within [`FOLDER`]. It holds no cases.
pub const RECORDINGS: &str = "recordings";

/// Reads the cases of the app at `root`, in the order of their files, and checks them against what it can run.
pub fn read(root: &Path, subjects: &[Subject]) -> (Vec<Case>, Vec<Problem>) {
    let (folder, mut cases) = (Folder::new(root.into()), Vec::new());
    read_folder(&folder, Path::new(FOLDER), subjects, &mut cases);
    (cases, folder.finish().1)
}

fn read_folder(folder: &Folder, dir: &Path, subjects: &[Subject], cases: &mut Vec<Case>) {
    for Entry { name, path, is_dir } in folder.list(dir) {
        if is_dir && path != Path::new(FOLDER).join(RECORDINGS) {
            read_folder(folder, &path, subjects, cases);
        } else if !is_dir
            && [".yaml", ".yml"].iter().any(|ending| name.to_lowercase().ends_with(ending))
            && let Some(source) = folder.read(&path)
        {
            let (document, mut names) = (Document::yaml(&source, 0..source.text().len()), HashSet::new());
            let items = document.root("a file of cases").items();
            cases.extend(items.into_iter().filter_map(|item| Case::read(item, subjects, &mut names)));
        }
    }
}
