//! The file and shell tools, on the agent's workspace or else the thread's own files.

use async_trait::async_trait;
use everthread_core::{
    display::StepDisplay,
    file::{File, FileInfo, FilePath},
    interrupt::Subject,
    json::Object,
};
use everthread_tools::{Error, FileTool, Place, ThreadFiles};

use super::{CallContext, Output, Tool, ToolError};
use crate::{catalog::Checked, work::WorkContext};

pub(super) struct Files(FileTool);

impl Files {
    pub(super) fn tool(tool: FileTool) -> Checked {
        Checked::builtin(tool.spec(), Self(tool))
    }
}

#[async_trait]
impl Tool for Files {
    fn is_idempotent(&self) -> bool {
        self.0.is_idempotent()
    }

    fn display(&self, args: &Object) -> Option<StepDisplay> {
        StepDisplay::new(Some(self.0.icon()), Some(&self.0.label(args)))
    }

    async fn subjects(&self, args: &Object, context: &CallContext<'_>) -> Result<Vec<Subject>, ToolError> {
        Ok(self.0.subjects(args, context.agent.definition.workspace.as_deref()).await)
    }

    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
        let work = context.work;
        let place = match &context.agent.definition.workspace {
            Some(folder) => Place::Workspace(folder),
            None => Place::Thread { files: work, writing: &work.writing_files },
        };
        self.0
            .call(args, place, context.cleared, &work.catalog.shell)
            .await
            .map(Output::from)
            .map_err(ToolError::failed)
    }
}

#[async_trait]
impl ThreadFiles for WorkContext {
    async fn read(&self, path: &FilePath) -> Result<Option<File>, Error> {
        self.engine.store().threads().file(&self.thread, path).await.map_err(told)
    }

    async fn list(&self, folder: &FilePath) -> Result<Vec<FileInfo>, Error> {
        self.engine.store().threads().files(&self.thread, folder).await.map_err(told)
    }

    async fn apply(&self, changes: Vec<(FilePath, Option<File>)>) -> Result<(), Error> {
        let written = self.write(|tx| {
            changes.iter().for_each(|(path, file)| tx.write_file(path.clone(), file.clone()));
            Ok(())
        });
        written.await.map_err(told)
    }
}

fn told(error: impl ToString) -> Error {
    Error::other(error.to_string())
}
