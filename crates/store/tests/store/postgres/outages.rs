//! Lost answers, and a database that is away.

use everthread_store::{Batch, Error, Store};
use futures_util::future::join_all;

use super::{
    cluster::Cluster,
    database::{Database, LONG_LEASE, open},
    eventually, head, mail, messages,
    proxy::{Cut, Network, Proxy},
};
use crate::contract::{commit, new_thread};

/// Makes a thread, which is a conflict if done twice, with a message, which would arrive twice.
fn create(store: &dyn Store, id: &str) -> Batch {
    Batch { mail: messages(Some(store), &[id]).mail, ..Batch::from(&new_thread(id)) }
}

fn is_unavailable<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Unavailable(_)))
}

#[tokio::test]
async fn a_commit_that_is_cut_off_happens_once_and_reports_its_true_results() {
    for cut in [Cut::Before, Cut::After] {
        let Some(database) = Database::new().await else { return };
        let proxy = Proxy::before(&database).await;
        let store = proxy.open(LONG_LEASE).await;
        commit(&store, new_thread("taken")).await;

        proxy.trap("commit_group", cut, Network::Up);
        let results = join_all(["a", "taken", "b"].map(|id| store.commit(create(&store, id)))).await;
        proxy.sprung().await;
        assert!(matches!(results[..], [Ok(()), Err(Error::Conflict), Ok(())]), "{cut:?}: {results:?}");
        assert_eq!(mail(&store).await, ["a", "b"]);
    }
}

#[tokio::test]
async fn a_copy_of_a_commit_that_arrives_late_changes_nothing() {
    let Some(database) = Database::new().await else { return };
    let proxy = Proxy::before(&database).await;
    let store = proxy.open(LONG_LEASE).await;
    proxy.trap("commit_group", Cut::Before, Network::Up);
    for body in ["first", "second"] {
        store.commit(messages(Some(&store), &[body])).await.unwrap();
    }
    proxy.deliver_late().await;
    assert_eq!(mail(&store).await, ["first", "second"]);
}

#[tokio::test]
async fn a_commit_in_doubt_waits_out_an_outage_while_all_else_fails() {
    for (cut, outage) in [(Cut::After, Network::Down), (Cut::Before, Network::Down), (Cut::After, Network::BlackHole)] {
        let Some(database) = Database::new().await else { return };
        let proxy = Proxy::before(&database).await;
        let store = proxy.open(LONG_LEASE).await;
        proxy.trap("commit_group", cut, outage);
        let meanwhile = async {
            proxy.sprung().await;
            let (id, unsent) = ("a".into(), create(&store, "unsent"));
            let (commit, read, ping) = tokio::join!(store.commit(unsent), store.threads().head(&id), store.ping());
            assert_eq!([is_unavailable(commit), is_unavailable(read), is_unavailable(ping)], [true; 3]);
            proxy.set(Network::Up);
        };
        tokio::join!(store.commit(create(&store, "a")), meanwhile).0.unwrap();
        assert_eq!(mail(&store).await, ["a"]);
        assert_eq!(head(&store, "unsent").await, None);
    }
}

#[tokio::test]
async fn stale_connections_cost_no_request_a_failure() {
    let Some(database) = Database::new().await else { return };
    let proxy = Proxy::before(&database).await;
    let store = proxy.open(LONG_LEASE).await;
    for id in ["a", "b", "c"] {
        assert_eq!(join_all((0..8).map(|_| head(&store, id))).await, vec![None; 8]);
        proxy.set(Network::Up);
        store.ping().await.unwrap();
        proxy.set(Network::Up);
        store.commit(create(&store, id)).await.unwrap();
        proxy.set(Network::Up);
        assert_eq!(mail(&store).await, [id]);
    }
}

#[tokio::test]
async fn a_lost_answer_loses_no_message() {
    let Some(database) = Database::new().await else { return };
    let proxy = Proxy::before(&database).await;
    let store = proxy.open(LONG_LEASE).await;
    store.commit(messages(Some(&store), &["first"])).await.unwrap();
    assert_eq!(mail(&store).await, ["first"]);
    store.commit(messages(Some(&store), &["second"])).await.unwrap();

    proxy.trap("collect", Cut::After, Network::Down);
    assert!(is_unavailable(store.fleet().unwrap().collect().await));
    proxy.set(Network::Up);
    assert_eq!(mail(&store).await, ["second"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_store_outlives_a_shutdown_a_crash_and_a_time_as_a_standby() {
    let Some(cluster) = Cluster::start().await else { return };
    let store = open(&cluster.url("127.0.0.1", "sslmode=require"), LONG_LEASE).await.unwrap();
    store.commit(create(&store, "a")).await.unwrap();
    assert_eq!([mail(&store).await, mail(&store).await].concat(), ["a"]);

    cluster.control("stop -m immediate");
    assert!(is_unavailable(store.ping().await));
    assert!(is_unavailable(store.commit(create(&store, "b")).await));

    std::fs::write(cluster.folder().join("data/standby.signal"), "").unwrap();
    cluster.control("start");
    eventually(async || store.threads().head(&"a".into()).await.ok().flatten()).await;
    assert!(is_unavailable(store.ping().await));
    assert!(is_unavailable(store.commit(create(&store, "b")).await));

    cluster.control("promote");
    store.commit(create(&store, "b")).await.unwrap();
    cluster.control("restart -m fast");
    store.commit(create(&store, "c")).await.unwrap();
    assert_eq!(mail(&store).await, ["b", "c"]);
}
