//! How both Python rivals are served: by one uvicorn process, with uvloop and httptools and no access log.

use std::process::Command;

use super::Site;
use crate::{
    Result, process,
    rig::Rig,
    script::{PROMPT, Script},
    venv,
};

/// What the apps in `rivals` read.
pub(super) fn app_variables(rig: &Rig, script: Script) -> [(&'static str, String); 3] {
    [
        ("BENCH_MODEL_URL", format!("http://{}/v1", rig.model)),
        ("BENCH_SCRIPT", script.name().into()),
        ("BENCH_PROMPT", PROMPT.into()),
    ]
}

pub(super) fn command(site: &Site, rival: &str, app: &str) -> Result<Command> {
    let mut command = process::clean_command(venv::obtain(rival, &site.rig.python)?, site.dir);
    command
        .args(["-m", "uvicorn", app, "--app-dir", venv::RIVALS, "--host", "127.0.0.1", "--port"])
        .arg(site.port.to_string())
        .args(["--loop", "uvloop", "--http", "httptools", "--no-access-log"])
        // With the default of 5 seconds, a busy server closes connections on which a request is already waiting.
        .args(["--timeout-keep-alive", "300"])
        .envs(app_variables(site.rig, site.script))
        .envs([("OTEL_SDK_DISABLED", "true"), ("DO_NOT_TRACK", "1")]);
    Ok(command)
}
