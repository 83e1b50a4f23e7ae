//! What all figures share: the options and the running mock model.

use std::{
    env,
    fs::Permissions,
    os::unix::fs::PermissionsExt,
    path::{self, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use tempfile::TempDir;
use uuid::Uuid;

use crate::{
    Options, Result,
    process::{self, Process},
    script::TOOL_ROUNDS,
    servers::Rival,
};

/// Past this, any request has failed. It bounds the benchmark, whatever a server does.
pub(crate) const PATIENCE: Duration = Duration::from_secs(240);

pub(crate) struct Rig {
    pub(crate) binary: PathBuf,
    pub(crate) python: PathBuf,
    /// The mock model's `host:port`.
    pub(crate) model: String,
    quick: bool,
    without: Vec<Rival>,
    http: reqwest::Client,
    _model_process: Process,
    _dir: TempDir,
}

impl Rig {
    pub(crate) async fn start(options: &Options) -> Result<Self> {
        let own_binary = env::current_exe()?;
        let binary = path::absolute(options.binary.clone().unwrap_or_else(|| own_binary.with_file_name("everthread")))?;
        let (dir, port, http) = (scratch()?, process::free_port()?, http_client()?);
        let model = format!("127.0.0.1:{port}");
        let mut command = process::clean_command(own_binary, dir.path());
        let mut process = Process::spawn(command.arg(format!("--model={port}")), dir.path().join("log"))?;
        process.wait_until(async || http.get(format!("http://{model}/ready")).send().await.is_ok()).await?;
        Ok(Self {
            binary,
            python: options.python.clone(),
            model,
            quick: options.quick,
            without: options.without.clone(),
            http,
            _model_process: process,
            _dir: dir,
        })
    }

    pub(crate) fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    pub(crate) fn includes(&self, rival: Rival) -> bool {
        !self.without.contains(&rival)
    }

    /// Makes answers of the held script wait after their first token.
    pub(crate) async fn hold_model(&self) -> Result {
        self.tell_model("hold").await
    }

    pub(crate) async fn release_model(&self) -> Result {
        self.tell_model("release").await
    }

    /// The bodies that the model was sent in the latest turn of the agentic script.
    pub(crate) async fn latest_requests(&self) -> Result<Vec<Bytes>> {
        let mut bodies = Vec::new();
        for round in 0..=TOOL_ROUNDS {
            let response = self.http.get(format!("http://{}/rounds/{round}", self.model)).send().await?;
            bodies.push(response.error_for_status()?.bytes().await?);
        }
        Ok(bodies)
    }

    async fn tell_model(&self, order: &str) -> Result {
        self.http.post(format!("http://{}/{order}", self.model)).send().await?.error_for_status()?;
        Ok(())
    }
}

/// It keeps its connections alive.
pub(crate) fn http_client() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE).build()?)
}

/// A private folder, removed when dropped.
pub(crate) fn scratch() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("everthread-bench.").permissions(Permissions::from_mode(0o700)).tempdir()?)
}

pub(crate) fn secret() -> String {
    Uuid::now_v7().simple().to_string()
}
