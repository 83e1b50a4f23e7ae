//! Starts a worker in such a way that neither it nor its children can outlive the server.
//!
//! Each worker shares a process group with a guard: a shell that waits on a pipe from the server. However the server
//! ends, the kernel closes that pipe, and the guard kills the group. This needs nothing from the worker, which may be
//! stuck. A group of its own also keeps a Ctrl-C meant for the server away from calls that are being drained.

use std::{
    io::{self, PipeWriter},
    os::{fd::OwnedFd, unix::net},
    path::Path,
    process::{ExitStatus, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::{
    net::{UnixStream, unix::pipe},
    process::{Child, Command},
};

use crate::{Options, language::Language, shims};

const SHELL: &str = "/bin/sh";
const GUARD: &str = r#"trap '' HUP INT QUIT TERM; read -r _; command -p rm -rf "$1"; kill -s KILL 0"#;
/// Safe Rust can hand a child only descriptors 0 to 2. This moves the socket from 0 to 3, where the shims expect it.
const LAUNCHER: &str = r#"exec "$@" 3<&0 </dev/null"#;

/// A worker that has just been started, and the server's ends of its descriptors.
pub(crate) struct Started {
    pub(crate) process: Process,
    pub(crate) channel: UnixStream,
    /// Its standard output and standard error.
    pub(crate) output: pipe::Receiver,
}

/// Dropping this has the same effect as the server's death.
pub(crate) struct Process {
    worker: Child,
    guard: Child,
    group: Pid,
    _lifeline: PipeWriter,
    _shim: TempDir,
}

impl Process {
    pub(crate) fn start(language: Language, runtime: &Path, options: &Options) -> io::Result<Started> {
        let (shim, main) = shims::unpack(language)?;
        let (guard_input, lifeline) = io::pipe()?;
        let guard = shell(GUARD)
            .arg(shim.path())
            .stdin(guard_input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = guard
            .id()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?))
            .ok_or_else(|| io::Error::other("the guard has no process id"))?;

        let (channel, worker_channel) = net::UnixStream::pair()?;
        channel.set_nonblocking(true)?;
        let (output, worker_output) = io::pipe()?;
        let worker = shell(LAUNCHER)
            .args([runtime, &main])
            .current_dir(&options.root)
            .envs(options.env.iter().map(|(name, value)| (name, value)))
            .stdin(OwnedFd::from(worker_channel))
            .stdout(worker_output.try_clone()?)
            .stderr(worker_output)
            .process_group(group.as_raw_pid())
            .spawn()?;

        Ok(Started {
            process: Self { worker, guard, group, _lifeline: lifeline, _shim: shim },
            channel: UnixStream::from_std(channel)?,
            output: pipe::Receiver::from_owned_fd(output.into())?,
        })
    }

    /// Waits for the worker to end by itself.
    pub(crate) async fn exited(&mut self) {
        _ = self.worker.wait().await;
    }

    /// Kills whatever is left of the group, and tells how the worker ended.
    pub(crate) async fn kill(mut self) -> io::Result<ExitStatus> {
        // The guard is reaped only below, so the group's id cannot have passed to a stranger.
        _ = kill_process_group(self.group, Signal::KILL);
        // Users' code may have moved the worker to another group.
        _ = self.worker.start_kill();
        self.guard.wait().await?;
        self.worker.wait().await
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new(SHELL);
    command.args(["-c", script, "everthread-worker"]).env_clear();
    command
}
