//! Writes a case that does what a real thread did, with its replies as steps and its tools' results as mocks.

mod read;
mod write;

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use everthread_app::{
    App,
    cases::{self, Mock},
};
use everthread_core::{id::RouteKey, json::Object, thread::Thread};
use everthread_engine::operator::Past;
use serde_json::Value;

use crate::{
    Error, Result,
    recording::{file_name, to_yaml},
    secrets::{Secrets, with_texts},
};

pub struct WrittenCase {
    /// Relative to the app's root.
    pub file: PathBuf,
    pub text: String,
    /// What the thread had that a case cannot say.
    pub left_out: BTreeSet<&'static str>,
}

/// A case, as it has been read from a thread.
#[derive(Default)]
struct Draft {
    /// The beginning of the first message.
    opening: Option<String>,
    turns: Vec<Turn>,
    mocks: Vec<Mock>,
    left_out: BTreeSet<&'static str>,
}

struct Turn {
    route: RouteKey,
    /// The values of the route's parameters.
    params: Object,
    input: Option<Value>,
    messages: Vec<Value>,
    steps: Vec<Step>,
    answers: Vec<Value>,
    calls: Vec<String>,
    asks: Vec<String>,
    /// The expectation that its end gives, with its key.
    ending: Option<(&'static str, Value)>,
}

struct Step {
    agent: String,
    when: Option<String>,
    say: String,
    /// Each as `{tool: arguments}`.
    calls: Vec<Value>,
}

pub fn case_from_thread(app: &App, root: &Thread, past: &Past) -> Result<WrittenCase> {
    let secrets = Secrets::of(app);
    let draft = read::draft(app, &secrets, root, past).ok_or(Error::EmptyThread)?;
    let case = with_texts(write::case(&draft, root), &mut |text| secrets.hide(text));
    let file = [cases::FOLDER, &file_name(&format!("thread {}", root.id.as_str().replace('-', " ")))].iter().collect();
    Ok(WrittenCase { file, text: to_yaml(&[case])?, left_out: draft.left_out })
}

impl WrittenCase {
    /// Writes it into the app at `root`, unless its file exists, and returns its path.
    pub fn save(&self, root: &Path) -> Result<PathBuf> {
        let path = root.join(&self.file);
        let written = fs::create_dir_all(root.join(cases::FOLDER))
            .and_then(|()| File::create_new(&path)?.write_all(self.text.as_bytes()));
        match written {
            Ok(()) => Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Error::CaseExists(path)),
            Err(source) => Err(Error::File { path, source }),
        }
    }
}
