//! Where a workspace ends.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use everthread_core::{
    interrupt::PathOperation::{self, List, Read, Write},
    interrupt::Subject,
};
use everthread_tools::FileTool::{EditFile, ListDir, ReadFile, WriteFile};
use serde_json::{Value, json};

use crate::bench::{Bench, assert_fails};

fn args(path: &str) -> Value {
    json!({ "path": path, "content": "new", "oldText": "tide", "newText": "wave" })
}

fn subjects(bench: &Bench, operations: &[PathOperation], path: &str) -> Vec<Subject> {
    let path = bench.root.join(path).display().to_string();
    operations.iter().map(|&operation| Subject::Path { operation, path: path.clone() }).collect()
}

#[tokio::test]
async fn a_path_that_leads_outside_needs_consent() {
    let bench = Bench::workspace("work");
    symlink("../outside", bench.root.join("work/out")).unwrap();
    symlink(bench.root.join("outside/unborn"), bench.root.join("work/dangling")).unwrap();
    for (tool, path, operations, real) in [
        (ReadFile, "../outside/far.txt", &[Read][..], "outside/far.txt"),
        (ReadFile, "no/../out/far.txt", &[Read], "outside/far.txt"),
        (EditFile, "out/far.txt", &[Read, Write], "outside/far.txt"),
        (WriteFile, "out/new/file", &[Write], "outside/new/file"),
        (WriteFile, "dangling", &[Write], "outside/unborn"),
        (WriteFile, "../work2/a", &[Write], "work2/a"),
        (ListDir, "out", &[List], "outside"),
    ] {
        let needed = subjects(&bench, operations, real);
        assert_eq!(bench.subjects(tool, &args(path)).await, needed);
        assert_fails(bench.call_cleared(tool, &args(path), &needed[1..]).await, "permission was checked");
        bench.call_cleared(tool, &args(path), &needed).await.unwrap();
    }
    assert_eq!(bench.get("../outside/far.txt").unwrap(), "SECRET=wave\n");
    assert_eq!(bench.get("../outside/unborn").unwrap(), "new");
}

#[tokio::test]
async fn links_within_the_workspace_are_followed_and_a_file_keeps_its_mode() {
    let bench = Bench::workspace("work");
    let (script, link) = (bench.root.join("work/script"), bench.root.join("work/link"));
    bench.put("script", "tide");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o750)).unwrap();
    symlink(&script, &link).unwrap();
    bench.call_cleared(EditFile, &args(link.to_str().unwrap()), &[]).await.unwrap();
    assert_eq!((bench.get("script").unwrap().as_str(), link.is_symlink()), ("wave", true));
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(bench.call(ListDir, json!({})).await, Ok(json!(["link", "script"])));
}

#[tokio::test]
async fn consent_does_not_follow_a_link_that_has_changed() {
    let bench = Bench::workspace("work");
    let link = bench.root.join("work/link");
    symlink("../outside/harmless", &link).unwrap();
    let cleared = bench.subjects(WriteFile, &args("link")).await;
    for target in ["../outside/far.txt", "inside"] {
        fs::remove_file(&link).unwrap();
        symlink(target, &link).unwrap();
        assert_fails(bench.call_cleared(WriteFile, &args("link"), &cleared).await, "permission was checked");
    }
    assert_eq!(bench.get("../outside/far.txt").unwrap(), "SECRET=tide\n");
}

#[tokio::test]
async fn the_apps_secrets_need_consent_even_inside_the_workspace() {
    let bench = Bench::workspace("app");
    symlink(".env", bench.root.join("app/alias")).unwrap();
    for path in [".env", "alias", "everthread.toml", ".everthread/local-token"] {
        assert_fails(bench.call_cleared(ReadFile, &args(path), &[]).await, "permission was checked");
        assert!(bench.call(ReadFile, args(path)).await.unwrap().to_string().contains("SECRET"));
    }
    assert_eq!(bench.call_cleared(ReadFile, &args("agents/chat/agent.md"), &[]).await, Ok(json!("Hello.\n")));
}

#[tokio::test]
async fn the_database_and_a_secret_under_another_name_are_refused() {
    let bench = Bench::workspace("app");
    fs::rename(bench.root.join("app/.env"), bench.root.join("app/keys")).unwrap();
    symlink("keys", bench.root.join("app/.env")).unwrap();
    for path in ["data/app.db", "data/app.db-wal", "data/app.db-shm", "keys", ".env"] {
        for tool in [ReadFile, WriteFile] {
            assert_fails(bench.call(tool, args(path)).await, "belongs to the server");
        }
    }
}

#[tokio::test]
async fn a_named_pipe_and_a_loop_of_links_fail_at_once() {
    let bench = Bench::workspace("work");
    bench.stdout("mkfifo pipe; ln -s loop loop").await;
    for tool in [ReadFile, WriteFile] {
        assert_fails(bench.call(tool, args("pipe")).await, "not a regular file");
        assert_fails(bench.call(tool, args("loop")).await, "symbolic links");
    }
}
