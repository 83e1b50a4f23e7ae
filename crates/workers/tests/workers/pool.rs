//! Which worker a call goes to, and when there are more or fewer of them.

use std::{
    collections::HashSet,
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use everthread_workers::{CallError, Identity, Kind, Options};
use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::{task::JoinHandle, time::timeout};

use crate::app::{App, Echo, IDENTITY, Language, PATIENCE, reaped, stopped, until};

const BRIEFLY: Duration = Duration::from_millis(20);

/// Notes its pid under `name`, then does as `mode` says until the file `<name>.release` exists, and returns its pid.
const PYTHON: &str = "import asyncio, ctypes, os, time
async def act(name, mode):
    with open(name + '.new', 'a') as file: print(os.getpid(), file=file)
    os.rename(name + '.new', name)
    with open('runs', 'a') as file: print(name, file=file)
    while mode != 'return' and not os.path.exists(name + '.release'):
        if mode == 'wait': await asyncio.sleep(0.01)
        if mode == 'block': time.sleep(0.01)
        # Called this way, a C function keeps the GIL.
        if mode == 'spin': ctypes.PyDLL(None).system(b'>spinning; until [ -e stuck.release ]; do sleep 0.01; done')
    return os.getpid()";
const NODE: &str = "import fs from 'node:fs';
export default async ({ name, mode }) => {
  fs.writeFileSync(`${name}.new`, String(process.pid)); fs.renameSync(`${name}.new`, name);
  fs.appendFileSync('runs', `${name}\\n`);
  while (mode !== 'return' && !fs.existsSync(`${name}.release`)) {
    if (mode === 'wait') await new Promise((resolve) => setTimeout(resolve, 10));
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  }
  return process.pid;
}";

/// An app with the tool above. Its runtime notes each start, and obeys the files `refuse` and `dawdle`.
struct Stage {
    app: App,
    language: Language,
    tool: PathBuf,
}

/// A call that has begun.
struct Begun {
    call: JoinHandle<Result<Value, CallError>>,
    pid: Value,
}

impl Stage {
    fn new(language: Language, change: impl FnOnce(&mut Options)) -> Self {
        let app = App::with(|options| {
            options.env.push(("PATH".into(), "bin".into()));
            change(options);
        });
        let (program, path) = (language.pick("python3", "node"), env::var("PATH").unwrap());
        let runtime = format!(
            "#!/bin/sh\nPATH='{path}'; echo >>starts; [ -e refuse ] && exit 1
             while [ -e dawdle ]; do sleep 0.01; done; exec {program} \"$@\""
        );
        let runtime = app.folder.path().join(app.write(&format!("bin/{program}"), &runtime));
        fs::set_permissions(runtime, fs::Permissions::from_mode(0o755)).unwrap();
        let tool = app.write(language.pick("act.py", "act.mjs"), language.pick(PYTHON, NODE));
        Self { app, language, tool }
    }

    fn send(&self, user: &str, name: &str, mode: &str) -> JoinHandle<Result<Value, CallError>> {
        self.app.spawn_as(identity(user), &self.tool, json!({"name": name, "mode": mode}))
    }

    async fn begin(&self, user: &str, name: &str, mode: &str) -> Begun {
        let call = self.send(user, name, mode);
        self.app.appears(name).await;
        Begun { call, pid: serde_json::from_str(&self.read(name)).unwrap() }
    }

    /// The worker that serves a call which returns at once.
    async fn pid(&self, user: &str, name: &str) -> Value {
        self.send(user, name, "return").await.unwrap().unwrap()
    }

    async fn finish(&self, name: &str, Begun { call, pid }: Begun) {
        self.app.write(&format!("{name}.release"), "");
        assert_eq!(call.await.unwrap(), Ok(pid));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.app.path(name)).unwrap()
    }

    fn starts(&self) -> usize {
        self.read("starts").lines().count()
    }

    fn runs(&self, name: &str) -> usize {
        self.read("runs").lines().filter(|line| *line == name).count()
    }
}

fn identity(user: &str) -> Identity {
    Identity { user: json!({"id": user}), ..IDENTITY.clone() }
}

fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap().try_into().unwrap()).unwrap(), signal).unwrap();
}

#[tokio::test]
async fn calls_in_turn_and_one_users_calls_at_once_need_one_worker() {
    for language in Language::all() {
        let stage = Stage::new(language, |_| {});
        let mut pids = HashSet::new();
        for user in ["alice", "bob", "carol"] {
            pids.insert(stage.pid(user, user).await);
        }
        let names: Vec<_> = (0..2000).map(|n| n.to_string()).collect();
        pids.extend(join_all(names.iter().map(|name| stage.pid("alice", name))).await);
        assert_eq!((pids.len(), stage.starts()), (1, 1));
    }
}

#[tokio::test]
async fn users_share_a_worker_only_when_the_pool_is_full() {
    for language in Language::all() {
        let stage = Stage::new(language, |options| options.workers = 2);
        let (alice, bob) = (stage.begin("alice", "a", "wait").await, stage.begin("bob", "b", "wait").await);
        assert_ne!(alice.pid, bob.pid);
        let again = stage.begin("alice", "again", "wait").await;
        assert_eq!(again.pid, alice.pid);
        // Bob's has fewer calls.
        assert_eq!((stage.pid("carol", "c").await, stage.starts()), (bob.pid.clone(), 2));

        signal(&bob.pid, Signal::KILL);
        assert!(matches!(bob.call.await.unwrap(), Err(CallError::WorkerLost(_))));
        stage.finish("a", alice).await;
    }
}

#[tokio::test]
async fn a_call_moves_on_from_a_worker_that_does_not_respond_and_runs_once() {
    let scenarios = [(Language::Python, "spin"), (Language::Python, "block"), (Language::Node, "block")];
    for (language, mode) in scenarios.into_iter().filter(|row| row.0.is_installed()) {
        let stage = Stage::new(language, |options| options.stall = BRIEFLY);
        let stuck = stage.begin("alice", "stuck", mode).await;
        if mode == "spin" {
            stage.app.appears("spinning").await;
        }
        assert_ne!(stage.pid("alice", "moved").await, stuck.pid);
        stage.finish("stuck", stuck).await;
        stage.pid("alice", "afterwards").await;
        assert_eq!(stage.runs("moved"), 1);
    }
}

#[tokio::test]
async fn a_call_that_waits_for_a_worker_that_dies_runs_on_another() {
    for language in Language::all() {
        let stage = Stage::new(language, |_| {});
        let old = stage.pid("alice", "first").await;
        signal(&old, Signal::STOP);
        stopped(&old).await;
        let call = stage.send("alice", "waiting", "return");
        // On this runtime's one thread, that lets the call get as far as it can.
        tokio::task::yield_now().await;
        signal(&old, Signal::KILL);
        assert_ne!(call.await.unwrap().unwrap(), old);
        assert_eq!(stage.runs("waiting"), 1);
    }
}

#[tokio::test]
async fn a_user_at_their_share_waits_for_their_own_workers_and_leaves_the_rest_to_others() {
    for language in Language::all() {
        let stage = Stage::new(language, |options| (options.stall, options.user_workers) = (BRIEFLY, 2));
        let (first, second) = (stage.begin("bob", "1", "block").await, stage.begin("bob", "2", "block").await);
        let third = stage.send("bob", "3", "return");
        let alice = stage.pid("alice", "a").await;
        assert_eq!(HashSet::from([&first.pid, &second.pid, &alice]).len(), 3);
        assert!(!stage.app.path("3").exists());

        let taken = [&first.pid, &second.pid, &alice].map(Value::clone);
        stage.finish("2", second).await;
        let third = third.await.unwrap().unwrap();
        assert!(third != first.pid && taken.contains(&third));
    }
}

#[tokio::test]
async fn a_full_pool_shares_the_workers_that_respond() {
    for language in Language::all() {
        let stage = Stage::new(language, |options| (options.stall, options.workers) = (BRIEFLY, 2));
        let (_stuck, alice) = (stage.begin("bob", "b", "block").await, stage.begin("alice", "a", "wait").await);
        assert_eq!(stage.pid("carol", "c").await, alice.pid);
    }
}

#[tokio::test]
async fn a_quick_call_borrows_a_warm_worker_while_its_own_starts() {
    for language in Language::all() {
        let stage = Stage::new(language, |_| {});
        let bob = stage.begin("bob", "b", "wait").await;
        stage.app.write("dawdle", "");
        let mut alice = stage.send("alice", "a", "return");
        until("a second start", || stage.starts() == 2).await;
        assert!(!stage.app.path("a").exists(), "nothing has shown yet that the tool is quick");

        let served = loop {
            stage.pid("bob", "quick").await;
            if let Ok(served) = timeout(BRIEFLY, &mut alice).await {
                break served.unwrap();
            }
        };
        assert_eq!(served, Ok(bob.pid));
    }
}

#[tokio::test]
async fn a_worker_that_cannot_be_had_fails_no_call_that_a_running_one_can_serve() {
    let mishaps: [fn(&Stage); 3] = [
        |stage| _ = stage.app.write("refuse", ""),
        |stage| fs::remove_dir_all(stage.app.path("bin")).unwrap(),
        |stage| _ = stage.app.write(stage.tool.to_str().unwrap(), stage.language.pick("1 / 0", "null.x")),
    ];
    for language in Language::all() {
        for mishap in mishaps {
            let stage = Stage::new(language, |_| {});
            let bob = stage.begin("bob", "b", "wait").await;
            mishap(&stage);
            assert_eq!(stage.pid("alice", "a").await, bob.pid);
        }
    }
}

#[tokio::test]
async fn a_file_whose_import_ends_every_worker_fails_its_call_as_never_started() {
    for language in Language::all() {
        let stage = Stage::new(language, |_| {});
        let source = language.pick("import os\nos.kill(os.getpid(), 9)", "process.kill(process.pid, 9)");
        let outcome = stage.app.call(&stage.app.write(language.pick("end.py", "end.mjs"), source), json!({})).await;
        assert!(matches!(&outcome, Err(CallError::Unavailable(why)) if why.contains("importing")), "{outcome:?}");
        assert_eq!(stage.starts(), 3);
    }
}

#[tokio::test]
async fn spare_workers_end_when_idle_and_the_oldest_stays() {
    for language in Language::all() {
        let stage = Stage::new(language, |options| options.worker_idle = BRIEFLY);
        let (alice, bob) = (stage.begin("alice", "a", "wait").await, stage.begin("bob", "b", "wait").await);
        let carol = stage.begin("carol", "c", "wait").await;
        let pids = [&alice, &bob, &carol].map(|begun| begun.pid.clone());
        stage.finish("a", alice).await;
        stage.finish("b", bob).await;
        reaped(&pids[1]).await;
        stage.finish("c", carol).await;
        reaped(&pids[2]).await;
        assert_eq!(stage.pid("carol", "later").await, pids[0]);
    }
}

#[tokio::test]
async fn a_stuck_worker_without_calls_is_replaced() {
    for language in Language::all() {
        let stage =
            Stage::new(language, |options| (options.stall, options.grace, options.workers) = (BRIEFLY, BRIEFLY, 1));
        let old = stage.pid("alice", "first").await;
        signal(&old, Signal::STOP);
        stopped(&old).await;
        assert_ne!(stage.pid("alice", "second").await, old);
        reaped(&old).await;
    }
}

#[tokio::test]
async fn a_workflow_is_freed_from_a_worker_that_a_cancelled_call_keeps_stuck() {
    for language in Language::all() {
        let stage =
            Stage::new(language, |options| (options.stall, options.grace, options.workers) = (BRIEFLY, BRIEFLY, 1));
        let file = stage.app.entry(
            language,
            "workflow",
            "open('running', 'w').close()\nawait asyncio.sleep(999)",
            "fs.writeFileSync('running', ''); await new Promise((resolve) => setTimeout(resolve, 999e3))",
        );
        let neighbour = async {
            stage.app.appears("running").await;
            stage.begin("bob", "b", "block").await.call.abort();
        };
        let (outcome, ()) = tokio::join!(stage.app.run(Kind::Workflow, &file, &Echo), neighbour);
        assert!(matches!(outcome, Err(CallError::WorkerLost(_))), "{outcome:?}");
    }
}

#[tokio::test]
async fn the_policy_has_workers_of_its_own() {
    for language in Language::all() {
        let stage = Stage::new(language, |options| options.workers = 1);
        let source = language.pick(
            "import os\nasync def authenticate(request): return os.getpid()",
            "export const authenticate = () => process.pid",
        );
        let policy = Path::new(language.pick("policy.py", "policy.mjs"));
        stage.app.write(policy.to_str().unwrap(), source);
        let stuck = stage.begin("bob", "b", "block").await;
        let served = timeout(PATIENCE, stage.app.workers.ask_policy(policy, "authenticate", &json!({}))).await.unwrap();
        assert_ne!(served.unwrap(), stuck.pid);
    }
}
