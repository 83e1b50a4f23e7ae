//! When workers and their children end, and when they do not.

use std::{env, fs, path::Path, process::Stdio};

use everthread_workers::{CallError, Workers};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::{
    process::{Child, Command},
    signal::unix::{SignalKind, signal},
};

use crate::app::{App, Echo, IDENTITY, Language, ended, options, reaped, until};

#[tokio::test]
async fn a_worker_that_dies_loses_its_calls_and_is_replaced() {
    for language in Language::all() {
        let app = App::new();
        let old = app.pid(language).await;
        let bystander = app.hold(language, "bystander").await;
        let die = app.tool(language, "die", "os.kill(os.getpid(), 9)", "process.kill(process.pid, 9)");
        let lost = Err(CallError::WorkerLost(format!("the {language:?} worker ended (signal: 9 (SIGKILL))")));
        assert_eq!(app.call(&die, json!({})).await, lost);
        assert_eq!(bystander.await.unwrap(), lost);
        assert_ne!(app.pid(language).await, old);
        reaped(&old).await;
    }
}

#[tokio::test]
async fn letting_go_ends_a_worker_and_its_children_but_only_after_its_last_call() {
    for language in Language::all() {
        let app = App::new();
        let parent = app.tool(
            language,
            "parent",
            "import atexit\natexit.register(os.mkdir, 'tidied')\nreturn subprocess.Popen(['sleep', '90']).pid",
            "process.on('exit', () => fs.mkdirSync('tidied')); return child.spawn('sleep', ['90']).pid",
        );
        let child = app.call(&parent, json!({})).await.unwrap();
        let last = app.hold(language, "last").await;
        drop(app.workers);
        fs::write(app.folder.path().join("last.release"), "").unwrap();
        reaped(&last.await.unwrap().unwrap()).await;
        ended(&child).await;
        assert!(app.folder.path().join("tidied").exists());
    }
}

#[tokio::test]
async fn a_busy_worker_its_children_and_its_shim_go_when_the_server_is_killed() {
    for language in Language::all() {
        let app = App::new();
        let tool = app.tool(
            language,
            "spin",
            "with open('new', 'w') as file: print([os.getpid(), subprocess.Popen(['sleep', '90']).pid], file=file)\n\
             os.rename('new', 'pids')\nend = time.time() + 90\nwhile time.time() < end: pass",
            "fs.writeFileSync('new', JSON.stringify([process.pid, child.spawn('sleep', ['90']).pid]));
             fs.renameSync('new', 'pids'); for (const end = Date.now() + 90e3; Date.now() < end; );",
        );
        let mut server = start_server(&app, &tool);
        app.appears("pids").await;
        assert_eq!(app.path("tmp").read_dir().unwrap().count(), 1);
        server.kill().await.unwrap();
        for pid in serde_json::from_slice::<[Value; 2]>(&fs::read(app.path("pids")).unwrap()).unwrap() {
            ended(&pid).await;
        }
        until("the shim to go", || app.path("tmp").read_dir().unwrap().count() == 0).await;
    }
}

#[tokio::test]
async fn signals_to_the_servers_group_leave_calls_to_finish() {
    for language in Language::all() {
        let app = App::new();
        let mut server = start_server(&app, &app.holder(language));
        app.appears("holding").await;
        let group = Pid::from_raw(server.id().unwrap().try_into().unwrap()).unwrap();
        kill_process_group(group, Signal::INT).unwrap();
        kill_process_group(group, Signal::TERM).unwrap();
        app.write("release", "");
        assert!(server.wait().await.unwrap().success());
        assert!(app.path("answered").exists());
    }
}

/// Runs this test binary again, as [`stand_in_server`].
fn start_server(app: &App, tool: &Path) -> Child {
    fs::create_dir(app.path("tmp")).unwrap();
    Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "lifetime::stand_in_server"])
        .current_dir(app.folder.path())
        .env_clear()
        .envs(options(app.folder.path()).env)
        .env("TMPDIR", app.path("tmp"))
        .env("STAND_IN_TOOL", tool)
        .stdout(Stdio::null())
        .process_group(0)
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

#[tokio::test]
#[ignore = "a process for other tests to signal"]
async fn stand_in_server() {
    let Some(tool) = env::var_os("STAND_IN_TOOL") else { return };
    let _draining = [SignalKind::interrupt(), SignalKind::terminate()].map(|kind| signal(kind).unwrap());
    let args = serde_json::from_value(json!({"holding": "holding", "release": "release"})).unwrap();
    Workers::new(options(Path::new("."))).call(Path::new(&tool), args, &IDENTITY, &Echo).await.unwrap();
    fs::write("answered", "").unwrap();
}
