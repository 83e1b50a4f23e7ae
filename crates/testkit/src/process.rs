//! The `everthread` binary as a child process.

use std::{
    ffi::OsStr,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    sync::Arc,
};

use parking_lot::Mutex;
pub use rustix::process::Resource;
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    process::{Child, Command},
    task::JoinHandle,
};

use crate::{PATIENCE, eventually};

/// Killed when dropped.
pub struct Process {
    child: Child,
    output: Arc<Mutex<String>>,
    readers: Vec<JoinHandle<()>>,
}

/// The root of the repository.
pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The binary's command line. It gets none of this machine's keys, model addresses or proxies.
pub fn everthread(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap().parent().unwrap().with_file_name("everthread"));
    command.args(args).env_clear();
    command.envs(["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}

/// Runs a command to its end, and returns its exit code and all that it printed.
pub async fn run_to_end(command: &mut Command) -> (i32, String) {
    let mut process = Process::spawn(command);
    (process.exited().await.code().unwrap(), process.output())
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.kill_on_drop(true).spawn().unwrap();
        let output = Arc::<Mutex<String>>::default();
        let readers =
            vec![collect(child.stdout.take().unwrap(), &output), collect(child.stderr.take().unwrap(), &output)];
        Self { child, output, readers }
    }

    /// Standard output and error so far.
    pub fn output(&self) -> String {
        self.output.lock().clone()
    }

    /// Waits until `text` has been printed `times` times.
    pub async fn printed(&self, text: &str, times: usize) {
        eventually(&format!("{text:?} is printed"), async || {
            let ended = self.readers.iter().all(JoinHandle::is_finished);
            let found = self.output.lock().matches(text).count() >= times;
            assert!(found || !ended, "the process ended without printing {text:?}");
            found
        })
        .await;
    }

    /// Waits until a server is ready, and returns its address.
    pub async fn url(&self) -> String {
        self.printed("serving", 1).await;
        let output = self.output();
        let line = output.lines().find(|line| line.contains("serving")).unwrap();
        line[line.find("http://").unwrap()..].split('"').next().unwrap().trim().into()
    }

    pub async fn type_line(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub fn id(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.id(), signal).unwrap();
    }

    /// Sets one of the process's soft limits, or lifts it.
    #[cfg(target_os = "linux")]
    pub fn limit(&self, resource: Resource, current: Option<u64>) {
        rustix::process::prlimit(Some(self.id()), resource, rustix::process::Rlimit { current, maximum: None })
            .unwrap();
    }

    pub async fn exited(&mut self) -> ExitStatus {
        let status = tokio::time::timeout(PATIENCE, self.child.wait()).await.expect("the process did not exit");
        for reader in self.readers.drain(..) {
            reader.await.unwrap();
        }
        status.unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the process printed ---\n{}", self.output());
        }
    }
}

fn collect(pipe: impl AsyncRead + Send + Unpin + 'static, output: &Arc<Mutex<String>>) -> JoinHandle<()> {
    let (mut lines, output) = (BufReader::new(pipe).lines(), output.clone());
    tokio::spawn(async move {
        while let Ok(Some(line)) = lines.next_line().await {
            output.lock().push_str(&(line + "\n"));
        }
    })
}
