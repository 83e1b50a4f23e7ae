//! Runs bash in a process group that cannot outlive the call, nor the server.

use std::{
    ffi::OsStr,
    io::{self, PipeWriter, Write},
    os::unix::process::ExitStatusExt,
    path::Path,
    pin::pin,
    process::Stdio,
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    process::{Child, Command},
    runtime::Handle,
    task::spawn_blocking,
    time::timeout,
};

use super::{
    Confinement,
    output::{Capture, Output},
    sandbox,
    scratch::Scratch,
};

const SHELL: &str = "/bin/sh";
const PATH: &str = if cfg!(target_os = "macos") {
    "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
} else {
    "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
};
const LANG: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
/// Waits for a line, because the server's thread that starts it shares its sandbox and must be gone first.
const LAUNCHER: &str = r#"read -r _ && exec bash --norc -c -- "$1" bash </dev/null"#;
/// Linux takes no longer argument.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;
/// How long output is awaited from a process that has left the group.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

pub(super) struct Launch<'a> {
    pub(super) command: &'a str,
    pub(super) scratch: &'a Scratch,
    pub(super) workspace: Option<&'a Path>,
    pub(super) confinement: Option<Confinement>,
}

pub(super) enum Ending {
    Exited,
    TimedOut,
}

impl Launch<'_> {
    pub(super) async fn run(self, limit: Duration) -> io::Result<(Ending, Output)> {
        let group = Group::start()?;
        let mut bash = self.start(&group).await?;
        let pipes = (bash.stdout.take(), bash.stderr.take());
        let (mut stdout, mut stderr) = (Capture::default(), Capture::default());

        let (ending, status) = {
            let mut drained = pin!(async { _ = tokio::join!(stdout.drain(pipes.0), stderr.drain(pipes.1)) });
            let mut ended = pin!(async {
                let ending = timeout(limit, bash.wait()).await.map_or(Ending::TimedOut, |_| Ending::Exited);
                drop(group);
                // It may have moved to another group.
                _ = bash.start_kill();
                bash.wait().await.map(|status| (ending, status))
            });
            tokio::select! {
                () = &mut drained => ended.await?,
                end = &mut ended => {
                    _ = timeout(LAST_OUTPUT, drained).await;
                    end?
                }
            }
        };
        let exit_code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
        Ok((ending, Output::new(stdout, stderr, exit_code)))
    }

    async fn start(self, group: &Group) -> io::Result<Child> {
        if self.command.len() > MAX_COMMAND_BYTES {
            return Err(io::Error::other("it has 128 KiB or more; put it in a file and run that"));
        }
        let (gate, mut opener) = io::pipe()?;
        let mut command = shell(LAUNCHER);
        command
            .arg(self.command)
            .current_dir(self.workspace.map_or_else(|| self.scratch.files(), Path::to_owned))
            .env("HOME", self.scratch.home())
            .env("TMPDIR", self.scratch.temp())
            .env("LANG", LANG)
            .stdin(gate)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(group.id.as_raw_pid())
            .kill_on_drop(true);

        let child = match self.confinement {
            Some(confinement) => spawn_blocking(move || spawn_confined(command, confinement)).await??,
            None => command.spawn()?,
        };
        opener.write_all(b"\n")?;
        Ok(child)
    }
}

/// Safe Rust can run nothing between fork and exec, but a child inherits the restrictions of the thread that made it.
fn spawn_confined(mut command: Command, confinement: Confinement) -> io::Result<Child> {
    let runtime = Handle::current();
    let spawner = thread::Builder::new().name("sandbox".into()).spawn(move || {
        let _runtime = runtime.enter();
        sandbox::restrict_this_thread(&confinement)?;
        command.spawn()
    })?;
    spawner.join().map_err(|_| io::Error::other("the sandbox could not be set up"))?
}

/// A process group that is killed when this is dropped, or when the server dies.
pub(crate) struct Group {
    pub(crate) id: Pid,
    _leader: Watcher,
}

impl Group {
    pub(crate) fn start() -> io::Result<Self> {
        let leader = Watcher::start("kill -s KILL 0", &[])?;
        let id = leader.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { id: id.ok_or_else(|| io::Error::other("the group has no id"))?, _leader: leader })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The leader has not been reaped, so the id cannot have passed to a stranger.
        _ = kill_process_group(self.id, Signal::KILL);
    }
}

/// A shell in a group of its own that runs a script once its pipe from the server closes. The kernel closes that pipe
/// however the server ends.
pub(super) struct Watcher {
    process: Child,
    lifeline: PipeWriter,
}

impl Watcher {
    pub(super) fn start(script: &str, arguments: &[&OsStr]) -> io::Result<Self> {
        let (input, lifeline) = io::pipe()?;
        let process = shell(&format!("trap '' HUP INT QUIT TERM; read -r _; {script}"))
            .args(arguments)
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { process, lifeline })
    }

    /// Has the script run now, and waits for it.
    pub(super) async fn finish(mut self) {
        drop(self.lifeline);
        _ = self.process.wait().await;
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new(SHELL);
    command.args(["-c", script, "everthread-shell"]).env_clear().env("PATH", PATH);
    command
}
