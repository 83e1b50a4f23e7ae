//! A trial's engine, and what the people in a case do on it.

use std::{fs, io, path::Path, sync::Arc, time::Duration};

use everthread_app::{
    RouteInput,
    cases::{Case, Turn},
};
use everthread_core::{
    file::File,
    id::{RouteKey, ThreadId},
    interrupt::Answer,
    json::Object,
    ledger::Tally,
    message::Attachment,
    run::RunStatus,
    thread::Thread,
    time::Micros,
    user::{Owners, User},
};
use everthread_engine::{Caller, Error, Input, StandIn, Submission, Supersedes, TrialEngine, UsageFilter};
use everthread_store::Sqlite;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::answers;
use crate::{
    Result,
    outcome::Finding,
    seen::{Ending, as_text},
    suite::Variant,
};

pub(super) struct Stage<'a> {
    case: &'a Case,
    trial: TrialEngine,
    thread: ThreadId,
    /// How many interrupts the latest turn has answered.
    pub(super) answered: usize,
    _store: TempDir,
}

/// Answers that one user gives at once.
struct Answering<'a> {
    thread: &'a ThreadId,
    user: User,
    answers: Vec<Answer>,
}

/// Why a turn has not come to its end.
enum Stop {
    Engine(Error),
    /// A mistake in the case that only now shows.
    Case(Finding),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl<'a> Stage<'a> {
    pub(super) async fn open(
        case: &'a Case,
        variant: &Variant,
        stand_in: Arc<dyn StandIn>,
        now: Micros,
    ) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("everthread-trial-").tempdir()?;
        let path = folder.path().join("store.db");
        let store =
            tokio::task::spawn_blocking(move || Sqlite::open_throwaway(&path)).await.map_err(io::Error::other)??;
        let trial = TrialEngine::start(Arc::new(store), variant.catalog.clone(), stand_in, now).await?;
        Ok(Self { case, trial, thread: ThreadId::generate(), answered: 0, _store: folder })
    }

    pub(super) fn thread(&self) -> &ThreadId {
        &self.thread
    }

    /// Stops all that still runs, and returns what the model calls have used.
    pub(super) async fn close(self) -> Result<Tally> {
        let engine = &self.trial.engine;
        engine.drain(Duration::ZERO).await;
        let sums = engine.usage(&User::local(), &Owners::ALL, &UsageFilter { limit: 1, ..Default::default() }).await?;
        Ok(sums.first().map(|group| group.tally).unwrap_or_default())
    }

    /// The turn's files are read from the app at `root`.
    pub(super) async fn play(&mut self, turn: &Turn, root: &Path) -> Result<Ending, Finding> {
        let files = turn.attachments.iter().map(|path| attachment(&root.join(path))).collect::<Result<_>>();
        match self.act(turn, files.map_err(|error| Finding::error(turn.line, error))?).await {
            Ok(ending) => Ok(ending),
            Err(Stop::Case(finding)) => Err(finding),
            Err(Stop::Engine(error @ (Error::Store(_) | Error::UnknownRoute { .. }))) => {
                Err(Finding::error(turn.line, error))
            }
            Err(Stop::Engine(Error::Refused { status, body })) => {
                Ok(Ending::refused(format!("{status} {}", body.as_ref().map(as_text).unwrap_or_default())))
            }
            Err(Stop::Engine(refusal)) => Ok(Ending::refused(refusal.to_string())),
        }
    }

    /// Answers come before time passes, so an answer wins a race with a sleep.
    async fn act(&mut self, turn: &Turn, files: Vec<(Attachment, File)>) -> Result<Ending, Stop> {
        self.answered = 0;
        if let Some(input) = &turn.input {
            self.send(&turn.route, input, files).await?;
        }
        let threads = loop {
            let threads = self.trial.until_quiet().await?;
            if let Some(Answering { thread, user, answers }) = self.next_answers(turn, &threads)? {
                self.answered += answers.len();
                let input = Input { answers: Some(answers), ..Input::default() };
                self.trial
                    .engine
                    .submit(&self.caller(user), Some(thread), Submission { input, ..Default::default() })
                    .await?;
            } else if let Some(end) = threads.iter().filter_map(Thread::end_of_sleep).min() {
                self.trial.skip_to(end);
            } else {
                break threads;
            }
        };
        if turn.input.is_none() && self.answered == 0 {
            return Err(Stop::Case(Finding::failure(turn.line, "this turn only answers, and nothing is asked")));
        }
        Ok(self.ending(&threads).await?)
    }

    /// `None` if nothing is asked, or if the turn has too few answers left.
    fn next_answers<'t>(&self, turn: &Turn, threads: &'t [Thread]) -> Result<Option<Answering<'t>>, Stop> {
        let Some((thread, (user, interrupts))) = threads.iter().find_map(|it| Some((&it.id, answers::next_on(it)?)))
        else {
            return Ok(None);
        };
        let answer = |(interrupt, n)| turn.answers.nth(n).map(|given| answers::answer(interrupt, given));
        let answers: Option<Result<_, _>> = interrupts.into_iter().zip(self.answered..).map(answer).collect();
        let answers = answers.transpose().map_err(|given| {
            let finding = Finding::failure(turn.line, "a call needs consent, and the answer is none");
            Stop::Case(finding.with("expected", "once, always or deny").with("actual", given))
        })?;
        Ok(answers.map(|answers| Answering { thread, user, answers }))
    }

    async fn send(&self, route: &RouteKey, input: &Value, attached: Vec<(Attachment, File)>) -> Result<(), Error> {
        let engine = &self.trial.engine;
        let mut caller = self.caller(self.case.user.clone());
        caller.note_body(&json!({ "route": route, "input": input }));
        let read = engine.catalog().root(route)?.definition.read_input(Some(input.clone()));
        let RouteInput { mut messages, value, params } = read.map_err(Error::BadArguments)?;
        caller.note_params(&params);
        let mut files = Vec::new();
        for (attachment, file) in attached {
            files.push((attachment.path.clone(), file));
            messages.iter_mut().for_each(|message| Arc::make_mut(message).attachments.push(attachment.clone()));
        }
        let submission = Submission {
            route: Some(route.clone()),
            input: Input { messages, files, value, params, ..Input::default() },
            supersedes: Supersedes::OwnersInterrupts,
            ..Submission::default()
        };
        engine.submit(&caller, Some(&self.thread), submission).await.map(drop)
    }

    async fn ending(&self, threads: &[Thread]) -> Result<Ending, Error> {
        let root = threads.iter().find(|thread| thread.id == self.thread).ok_or(Error::ThreadNotFound)?;
        let Some(run) = &root.run else {
            return Ok(Ending { status: RunStatus::Completed.name(), error: None, output: Value::Null });
        };
        let is_asking = threads.iter().any(|thread| !thread.interrupts.is_empty());
        let status = if is_asking { RunStatus::Waiting } else { run.status };
        let output = self.trial.engine.run(&self.caller(self.case.user.clone()), &run.id).await?.output;
        let error = run.failure.as_ref().and_then(|failure| failure.error());
        Ok(Ending { status: status.name(), error, output: output.unwrap_or_default() })
    }

    /// The policy sees each of a case's requests as a `POST /api/runs`.
    fn caller(&self, user: User) -> Caller {
        let request = [
            ("method", "POST".into()),
            ("path", "/api/runs".into()),
            ("headers", self.case.headers.clone().into()),
            ("query", json!({})),
            ("params", json!({})),
            ("body", Value::Null),
        ];
        let request = Object::from_iter(request.map(|(key, value)| (key.to_owned(), value)));
        Caller { request: request.into(), claims: self.case.claims.clone().into(), ..user.into() }
    }
}

fn attachment(path: &Path) -> Result<(Attachment, File)> {
    let bytes = fs::read(path).map_err(|source| crate::Error::File { path: path.into(), source })?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(Attachment::new(name.into(), mime_guess::from_path(path).first_or_octet_stream().as_ref(), bytes))
}
