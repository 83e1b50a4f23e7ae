//! Which of the server's threads a token passes through. Linux shows which sockets each of them waits for.
#![cfg(target_os = "linux")]

use std::{
    collections::{BTreeSet, HashMap},
    fs,
};

use everthread_testkit::*;
use serde_json::json;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Watched {
    clients: usize,
    models: usize,
}

fn port(url: &str) -> u16 {
    reqwest::Url::parse(url).unwrap().port().unwrap()
}

/// The connections of each event loop that has any.
fn event_loops(app: &TestApp) -> Vec<Watched> {
    const ESTABLISHED: &str = "01";
    let process = format!("/proc/{}", app.process.id());
    let port_of = |address: &str| u16::from_str_radix(address.split_once(':').unwrap().1, 16).unwrap();
    let table = fs::read_to_string(format!("{process}/net/tcp")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace())).filter(|row| row[3] == ESTABLISHED);
    let ports: HashMap<u64, _> =
        rows.map(|row| (row[9].parse().unwrap(), (port_of(row[1]), port_of(row[2])))).collect();

    // One `epoll` has several descriptors.
    let watched_sets = BTreeSet::from_iter(fs::read_dir(format!("{process}/fdinfo")).unwrap().map(|file| {
        let info = fs::read_to_string(file.unwrap().path()).unwrap_or_default();
        let inodes =
            info.split([' ', '\n']).filter_map(|word| u64::from_str_radix(word.strip_prefix("ino:")?, 16).ok());
        BTreeSet::from_iter(inodes.filter_map(|inode| ports.get(&inode)))
    }));
    let counted = watched_sets.iter().map(|sockets| Watched {
        clients: sockets.iter().filter(|(own, _)| *own == port(&app.url)).count(),
        models: sockets.iter().filter(|(_, peer)| *peer == port(&app.model.url)).count(),
    });
    let mut loops = Vec::from_iter(counted.filter(|it| it.clients + it.models > 0));
    loops.sort();
    loops
}

#[tokio::test]
async fn streams_are_shared_among_the_cores_and_each_has_its_model_connection_beside_it() {
    let app = app().env("TOKIO_WORKER_THREADS", "3").start().await;
    let script = app.script([say("Hello| there.")]);
    // The first turn leaves a model connection in its loop's pool, which no other loop may take.
    app.wait("first", &app.script([say("Hi.")])).await.ok();
    let mut streams = Vec::new();
    for thread in 0..6 {
        streams.push(app.stream(&format!("t{thread}"), &script).await);
    }
    script.until_paused(6).await;
    eventually("each loop has two streams", async || {
        event_loops(&app) == [const { Watched { clients: 2, models: 2 } }; 3]
    })
    .await;

    streams.iter().for_each(|_| script.release());
    for stream in streams {
        assert_eq!(stream.finish().await.text(), "Hello there.");
    }
}

#[tokio::test]
async fn runs_that_nobody_waits_for_leave_the_loop_of_the_connection_that_started_them() {
    let app = app().with_users().start().await;
    let (alice, script) = (app.user("alice"), app.script([say("Hello| there.")]));
    for _ in 0..4 {
        alice.start_run(&script, json!({})).await;
    }
    script.until_paused(4).await;
    assert_eq!(event_loops(&app)[0], Watched { clients: 0, models: 4 });
}
