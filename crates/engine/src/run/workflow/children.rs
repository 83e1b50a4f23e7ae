//! `ctx.start` and `ctx.result`: runs of any route, each in a child thread.

use std::sync::Arc;

use everthread_core::{
    file::{File, FilePath},
    id::RunId,
    message::Attachment,
    run::{Outcome, RunStatus},
    thread::{KeyedRun, RunInput},
};
use everthread_store::StoredRun;
use serde_json::json;

use super::{Answer, Workflow, calls::Stall, journal::Key, news::Awaited, progress::Wait};
use crate::{
    ctx::{NewRun, check_key},
    error::{Error, Result},
    thread::{Halt, retry_until_stored},
};

impl Workflow<'_> {
    /// The child, its key and the journal's note of it are one commit, so a crash makes neither two children nor none.
    pub(super) async fn start(&self, key: &Key, new: &NewRun) -> Result<Answer, Stall> {
        let started = async {
            let (input, files) = &self.prepare(new).await?;
            let committed = self.runner.with_fenced_tx(|mut tx| async move {
                let earlier = match &new.key {
                    Some(key) => tx.item(key).await?.map(|KeyedRun(run)| run),
                    None => None,
                };
                if earlier.is_none() {
                    tx.start_child_run(input.clone(), files).await?;
                    new.key.iter().for_each(|key| tx.put(key, &KeyedRun(input.id.clone())));
                }
                let run = json!(earlier.as_ref().unwrap_or(&input.id));
                tx.note_journaled(&self.lane, key.answered(Ok(run.clone())));
                tx.commit().await?;
                Ok(run)
            });
            committed.await
        };
        self.unless_refused(key, started.await).await
    }

    async fn prepare(&self, NewRun { route, input, key, files }: &NewRun) -> Result<(RunInput, Vec<(FilePath, File)>)> {
        key.as_deref().map(check_key).transpose()?;
        let catalog = &self.runner.catalog;
        let agent = catalog.agent(route).or_else(|_| catalog.root_for(&self.runner.thread.owner, route))?;
        let mut given = agent.definition.read_input(input.clone()).map_err(Error::BadArguments)?;
        let files = self.runner.named_files(files).await.map_err(Error::BadArguments)?;
        match given.messages.last_mut().map(Arc::make_mut) {
            Some(message) => {
                message.attachments.extend(files.iter().map(|(path, file)| Attachment::borrowing(path.clone(), file)))
            }
            None if route.is_code() => {}
            None => return Err(Error::BadArguments(format!("The input for {route} has no message"))),
        }
        let input = RunInput {
            messages: given.messages,
            value: given.value,
            params: given.params,
            ..RunInput::new(route.clone())
        };
        Ok((input, files))
    }

    pub(super) async fn result(&self, scope: &str, key: &Key, run: &RunId) -> Result<Answer, Stall> {
        let mut ended = self.listeners.listen_for(Awaited::EndOf(run.clone()));
        loop {
            if let Some(answer) = retry_until_stored(|| self.output_of(run)).await? {
                return self.record(key, answer, None).await;
            }
            let _waiting = self.progress.waiting(scope, Wait::Child);
            ended.changed().await.map_err(|_| Halt::Fenced)?;
        }
    }

    /// `None` while the run is not over.
    async fn output_of(&self, id: &RunId) -> Result<Option<Answer>, Halt> {
        let (store, own) = (self.runner.replica.store(), &self.runner.thread);
        let is_child = |StoredRun { thread, .. }: &StoredRun| {
            thread.parent.as_ref() == Some(&own.id) && thread.child_run.as_ref().is_some_and(|child| child.id == *id)
        };
        let Some(mut run) = store.runs().get(id).await?.filter(is_child) else {
            return Ok(Some(Err(format!("The run {id} was not started from this thread, or has been deleted"))));
        };
        Ok(match run.record.status {
            RunStatus::Completed => Some(Ok(self.runner.replica.output_of(&mut run).await?.unwrap_or_default())),
            RunStatus::Failed => {
                let error = run.record.failure.as_ref().and_then(Outcome::error).unwrap_or_default();
                Some(Err(format!("The run {id} failed: {error}")))
            }
            RunStatus::Cancelled => Some(Err(format!("The run {id} was cancelled"))),
            RunStatus::Queued | RunStatus::Running | RunStatus::Sleeping | RunStatus::Waiting => None,
        })
    }
}
