//! A child process: its log, what it and its descendants use, and its end.

use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::Result;

/// The unit of the times in `/proc`, which Linux fixes at 100 a second.
const TICK: Duration = Duration::from_millis(10);
const TIME_TO_START: Duration = Duration::from_secs(120);
const TIME_TO_STOP: Duration = Duration::from_secs(40);

/// Stops when dropped.
pub(crate) struct Process {
    child: Child,
    log: PathBuf,
    started: Instant,
}

/// A command with none of our environment but `PATH`, so that it finds no provider's key, proxy or collector.
pub(crate) fn clean_command(program: impl AsRef<OsStr>, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(dir).env_clear().env("HOME", dir).envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// Runs a command to its end, and returns what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Looks on `PATH`, and then in the folders where a distribution may have put the program.
pub(crate) fn find(program: &str, elsewhere: impl IntoIterator<Item = PathBuf>) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).chain(elsewhere).map(|dir| dir.join(program)).find(|file| file.is_file());
    Ok(found.ok_or_else(|| format!("{program} is not installed"))?)
}

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

impl Process {
    pub(crate) fn spawn(command: &mut Command, log: PathBuf) -> Result<Self> {
        let file = File::create(&log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        let started = Instant::now();
        let child = command.spawn().map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
        Ok(Self { child, log, started })
    }

    /// Returns the time from the start until `is_ready` first held.
    pub(crate) async fn wait_until(&mut self, is_ready: impl AsyncFn() -> bool) -> Result<Duration> {
        while !is_ready().await {
            if let Some(status) = self.child.try_wait()? {
                return Err(format!("it ended with {status}{}", self.log_tail()).into());
            }
            if self.started.elapsed() > TIME_TO_START {
                return Err(format!("it was not ready within {TIME_TO_START:?}{}", self.log_tail()).into());
            }
            // Precise to a hundredth, without taking much of the CPU from a slow starter.
            tokio::time::sleep(self.started.elapsed() / 100).await;
        }
        Ok(self.started.elapsed())
    }

    /// The end of the log, to be appended to an error.
    pub(crate) fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(15)..].iter().flat_map(|line| ["\n    ", line]).collect()
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// User and system time so far, with that of all descendants, living or not.
    pub(crate) fn cpu(&self) -> Result<Duration> {
        Ok(TICK * self.tree()?.iter().map(|stat| stat.ticks).sum::<u32>())
    }

    /// In bytes, with all descendants.
    pub(crate) fn resident(&self) -> Result<f64> {
        self.memory("VmRSS:")
    }

    pub(crate) fn peak_resident(&self) -> Result<f64> {
        self.memory("VmHWM:")
    }

    fn memory(&self, field: &str) -> Result<f64> {
        let kibibytes = |stat: &Stat| -> Option<f64> {
            let status = fs::read_to_string(format!("/proc/{}/status", stat.id)).ok()?;
            status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?.parse().ok()
        };
        let total = self.tree()?.iter().filter_map(kibibytes).reduce(|sum, size| sum + size);
        Ok(total.ok_or("the process has ended")? * 1024.0)
    }

    fn tree(&self) -> Result<Vec<Stat>> {
        let all =
            fs::read_dir("/proc")?.filter_map(|entry| Stat::read(entry.ok()?.file_name().to_str()?.parse().ok()?));
        let (mut tree, mut others): (Vec<_>, Vec<_>) = all.partition(|stat| stat.id == self.id());
        while let Some(child) = others.iter().position(|stat| tree.iter().any(|member| member.id == stat.parent)) {
            tree.push(others.swap_remove(child));
        }
        Ok(tree)
    }

    /// Asks for a clean shutdown, which SIGINT is to every server here, and waits for it.
    pub(crate) fn stop(&mut self) -> Result {
        if self.child.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.child), Signal::INT)?;
        }
        let asked = Instant::now();
        while self.child.try_wait()?.is_none() {
            if asked.elapsed() > TIME_TO_STOP {
                self.child.kill()?;
                self.child.wait()?;
                return Err(format!("it did not stop within {TIME_TO_STOP:?}, and was killed").into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            eprintln!("  process {}: {error}", self.id());
        }
    }
}

struct Stat {
    id: u32,
    parent: u32,
    /// Its own, and those of the children that it has reaped.
    ticks: u32,
}

impl Stat {
    fn read(id: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        // The name before these fields may hold spaces and parentheses.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let ticks = fields.get(11..15)?.iter().map(|field| field.parse::<u32>().ok()).sum::<Option<_>>()?;
        Some(Self { id, parent: fields.get(1)?.parse().ok()?, ticks })
    }
}
