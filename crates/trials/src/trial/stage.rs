//! A trial's engine, and what the people in a case do on it.

use std::{fs, io, path::Path, sync::Arc, time::Duration};

use everthread_app::{
    RouteInput,
    cases::{Case, Turn},
};
use everthread_core::{
    file::File,
    id::{RouteKey, ThreadId},
    interrupt::{Answer, Choice, Interrupt},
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

use crate::{
    Result,
    outcome::Finding,
    seen::{Ending, as_text},
    suite::Variant,
};

/// The id of whoever answers what is for certain roles.
const APPROVER: &str = "approver";

pub(super) struct Stage<'a> {
    case: &'a Case,
    trial: TrialEngine,
    thread: ThreadId,
    _store: TempDir,
}

impl<'a> Stage<'a> {
    /// The status of a turn whose input the engine has not taken.
    pub(super) const REFUSED: &'static str = "refused";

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
        Ok(Self { case, trial, thread: ThreadId::generate(), _store: folder })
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

    /// The inner error is a mistake in the case that only now shows.
    pub(super) async fn play(&self, turn: &Turn, root: &Path) -> Result<Result<Ending, Finding>> {
        let files = turn.attachments.iter().map(|path| attachment(&root.join(path))).collect::<Result<_>>()?;
        match self.act(turn, files).await {
            Err(error @ Error::Store(_)) => Err(error.into()),
            Err(Error::Refused { status, body }) => {
                Ok(Ok(refused(format!("{status} {}", body.as_ref().map(as_text).unwrap_or_default()))))
            }
            Err(refusal) => Ok(Ok(refused(refusal.to_string()))),
            Ok(ending) => Ok(ending),
        }
    }

    async fn act(&self, turn: &Turn, files: Vec<(Attachment, File)>) -> Result<Result<Ending, Finding>, Error> {
        if let Some(input) = &turn.input {
            self.send(&turn.route, input, files).await?;
        }
        let mut answered = 0;
        loop {
            let threads = self.trial.until_quiet().await?;
            let root = threads.iter().find(|thread| thread.id == self.thread);
            if let Some(asking) = threads.iter().find(|thread| !thread.interrupts.is_empty())
                && let Some((user, interrupts)) = self.next_to_answer(asking)
                && let Some(given) =
                    Option::<Vec<_>>::from_iter((0..interrupts.len()).map(|n| turn.answers.nth(answered + n)))
            {
                answered += given.len();
                match interrupts.into_iter().zip(given).map(|(interrupt, given)| answer(interrupt, given)).collect() {
                    Ok(answers) => self.answer(user, asking, answers).await?,
                    Err(given) => {
                        let finding = Finding::failure(turn.line, "a call needs consent, and the answer is none");
                        return Ok(Err(finding.with("expected", "once, always or deny").with("actual", given)));
                    }
                }
            } else if let Some(end) =
                threads.iter().filter_map(Thread::end_of_sleep).min().filter(|_| root.is_some_and(Thread::is_busy))
            {
                self.trial.skip_to(end);
            } else if turn.input.is_none() && answered == 0 {
                return Ok(Err(Finding::failure(turn.line, "this turn only answers, and nothing is asked")));
            } else {
                let is_asking = threads.iter().any(|thread| !thread.interrupts.is_empty());
                return self.ending(root.ok_or(Error::ThreadNotFound)?, is_asking).await.map(Ok);
            }
        }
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

    /// Who answers next on the thread, and what. A question is answered by itself, and all of one's consent at once.
    fn next_to_answer<'t>(&self, thread: &'t Thread) -> Option<(User, Vec<&'t Interrupt>)> {
        let (first, owner) = (thread.interrupts.first()?, &self.case.user);
        let user = match first.by.is_empty() {
            true => owner.clone(),
            false => User { tenant: owner.tenant.clone(), roles: first.by.clone(), ..User::named(APPROVER) },
        };
        let is_theirs = |it: &&Interrupt| it.topic.subject().is_some() && it.may_be_answered_by(&user, owner);
        let interrupts = match first.topic.question() {
            Some(_) => vec![&**first],
            None => thread.interrupts.iter().map(|it| &**it).filter(is_theirs).collect(),
        };
        Some((user, interrupts))
    }

    async fn answer(&self, user: User, thread: &Thread, answers: Vec<Answer>) -> Result<(), Error> {
        let submission =
            Submission { input: Input { answers: Some(answers), ..Input::default() }, ..Submission::default() };
        self.trial.engine.submit(&self.caller(user), Some(&thread.id), submission).await.map(drop)
    }

    async fn ending(&self, root: &Thread, is_asking: bool) -> Result<Ending, Error> {
        let Some(run) = &root.run else {
            return Ok(Ending { status: RunStatus::Completed.name(), error: None, output: Value::Null });
        };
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

fn refused(error: String) -> Ending {
    Ending { status: Stage::REFUSED, error: Some(error), output: Value::Null }
}

/// The error is what was given, if consent is asked for and that is no choice.
fn answer(interrupt: &Interrupt, given: &Value) -> Result<Answer, String> {
    let id = interrupt.id.clone();
    match (serde_json::from_value(given.clone()), interrupt.topic.question()) {
        (Ok(choice @ Choice::Deny), _) | (Ok(choice), None) => Ok(Answer::new(id, choice)),
        (Err(_), None) => Err(as_text(given)),
        // YAML makes a number of `42`, and the question wants text.
        (_, Some(question)) if question.schema.is_none() => Ok(Answer::with_value(id, as_text(given).into())),
        (_, Some(_)) => Ok(Answer::with_value(id, given.clone())),
    }
}
