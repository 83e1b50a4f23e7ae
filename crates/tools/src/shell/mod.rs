//! `runBash`: one command line, confined, in a workspace or a scratch copy of the thread's files.

mod mirror;
mod output;
pub(crate) mod process;
#[cfg_attr(not(target_os = "linux"), path = "no_sandbox.rs")]
mod sandbox;
mod scratch;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use everthread_app::{App, Sandbox};
use serde_json::Value;

use self::{
    mirror::Mirror,
    output::Output,
    process::{Ending, Launch},
    scratch::Scratch,
};
use crate::{Error, Place, private::Layout};

/// How an app's commands are run.
#[derive(Clone, Debug)]
pub struct Shell {
    layout: Layout,
    sandbox: Sandbox,
    network: bool,
    time_limit: Duration,
}

impl Shell {
    pub fn new(app: &App) -> Self {
        let permissions = &app.config.permissions;
        Self {
            layout: Layout::of(app),
            sandbox: permissions.sandbox,
            network: permissions.network,
            time_limit: app.config.limits.command,
        }
    }

    /// Whether this system can confine commands.
    pub fn sandbox_available() -> bool {
        sandbox::is_available()
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) async fn run(&self, command: &str, place: Place<'_>) -> Result<Value, Error> {
        let scratch = Scratch::create().map_err(Error::Shell)?;
        let result = self.run_in(&scratch, command, place).await;
        scratch.remove().await;
        match result? {
            (Ending::Exited, output) => Ok(output.into_value()),
            (Ending::TimedOut, output) => {
                Err(Error::TimedOut { limit: self.time_limit, output: output.into_value().to_string() })
            }
        }
    }

    async fn run_in(&self, scratch: &Scratch, command: &str, place: Place<'_>) -> Result<(Ending, Output), Error> {
        match place {
            Place::Workspace(workspace) => self.launch(scratch, command, Some(workspace)).await,
            Place::Thread { files, writing } => {
                let _writing = writing.lock().await;
                let mirror = Mirror::fill(files, scratch.files()).await?;
                let (ending, mut output) = self.launch(scratch, command, None).await?;
                match mirror.store(files).await {
                    Ok(skipped) => output.note_skipped(&skipped),
                    Err(cause) => {
                        return Err(Error::NotStored { cause: cause.into(), output: output.into_value().to_string() });
                    }
                }
                Ok((ending, output))
            }
        }
    }

    async fn launch(
        &self,
        scratch: &Scratch,
        command: &str,
        workspace: Option<&Path>,
    ) -> Result<(Ending, Output), Error> {
        let is_confined = self.sandbox == Sandbox::Auto && sandbox::is_available();
        let confinement = is_confined.then(|| Confinement {
            layout: self.layout.clone(),
            scratch: scratch.path().into(),
            workspace: workspace.map(Path::to_owned),
            network: self.network,
        });
        Launch { command, scratch, workspace, confinement }.run(self.time_limit).await.map_err(Error::Shell)
    }
}

/// What a confined command may use, beside the system's folders.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
struct Confinement {
    layout: Layout,
    scratch: PathBuf,
    workspace: Option<PathBuf>,
    network: bool,
}
