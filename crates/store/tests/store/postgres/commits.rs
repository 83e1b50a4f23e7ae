//! Commits that are refused, or that meet those of other replicas.

use everthread_core::{
    interrupt::{Rule, RuleKey},
    time::Micros,
};
use everthread_store::{Batch, Error, Expects, SharedWrite, Store};
use futures_util::future::join_all;

use super::{
    database::{Database, connect},
    eventually, head,
};
use crate::contract::{Place, commit, new_thread, saying, texts, update};

#[tokio::test]
async fn what_the_database_rejects_fails_alone() {
    let cases = [
        ("IMMEDIATE", "raise_exception", "the store cannot hold this: no"),
        ("DEFERRED", "check_violation", "the store cannot hold this: no"),
        ("IMMEDIATE", "disk_full", "the store is unavailable: no"),
    ];
    for (when, code, expected) in cases {
        let Some(database) = Database::new().await else { return };
        let store = database.open().await;
        let trigger = format!(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no' USING ERRCODE = '{code}'; END $$;
             CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON everthread.threads INITIALLY {when}
             FOR EACH ROW WHEN (NEW.id = 'bad') EXECUTE FUNCTION fail()"
        );
        database.run(&trigger).await;
        let results = join_all(["a", "bad", "c"].map(|id| store.commit((&new_thread(id)).into()))).await;
        let results: Vec<_> = results.into_iter().map(|result| result.map_err(|error| error.to_string())).collect();
        assert_eq!(results, [Ok(()), Err(expected.into()), Ok(())]);
        assert_eq!(database.count("everthread.threads").await, 2);
    }
}

#[tokio::test]
async fn replicas_that_race_for_the_same_threads_lose_no_update() {
    let Some(database) = Database::new().await else { return };
    let stores = join_all((0..3).map(|_| database.open())).await;
    for id in ["a", "b"] {
        commit(&*stores[0], new_thread(id)).await;
    }
    let append = async |store: &dyn Store, ids: [&str; 2], text: String| loop {
        let mut changes = Vec::new();
        for id in ids {
            changes.push(saying(update(&head(store, id).await.unwrap()), &text));
        }
        match store.commit(changes.iter().collect()).await {
            Err(Error::Conflict) => {}
            result => return result.unwrap(),
        }
    };
    join_all((0..24).map(|n| append(&*stores[n % 3], [["a", "b"], ["b", "a"]][n % 2], n.to_string()))).await;

    let said = async |id| texts(&*stores[0], &head(&*stores[0], id).await.unwrap(), 0).await;
    assert_eq!(said("a").await.len(), 24);
    assert_eq!(said("a").await, said("b").await);
}

#[tokio::test]
async fn a_commit_that_loses_a_deadlock_is_sent_again() {
    let Some(database) = Database::new().await else { return };
    let store = database.open().await;
    let put = |pattern: &str| {
        let rule = Rule { key: RuleKey::Bash, pattern: pattern.into() };
        Batch { shared: ["a", "b"].map(|name| SharedWrite::put("", name, &rule).unwrap()).into(), ..Batch::default() }
    };
    store.commit(put("old")).await.unwrap();

    let rival = connect(&database.url).await;
    let lock = "SELECT FROM everthread.shared WHERE name = 'b' FOR UPDATE";
    rival.batch_execute(&format!("BEGIN; SET LOCAL deadlock_timeout = '1h'; {lock}")).await.unwrap();
    let close_the_circle = async {
        let waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually(async || (database.count(waiting).await > 0).then_some(())).await;
        // Should the commit have looked for a deadlock too early, the rival gives way.
        let lock = "SET LOCAL deadlock_timeout = '3s'; SELECT FROM everthread.shared WHERE name = 'a' FOR UPDATE";
        let _ = rival.batch_execute(lock).await;
        rival.batch_execute("ROLLBACK").await.unwrap();
    };
    tokio::join!(store.commit(put("new")), close_the_circle).0.unwrap();
    assert_eq!(database.count("everthread.shared WHERE value LIKE '%new%'").await, 2);
}

#[tokio::test]
async fn of_replicas_that_expect_no_shared_value_exactly_one_writes() {
    let Some(database) = Database::new().await else { return };
    let stores = [database.open().await, database.open().await, database.open().await];
    let rule = Rule { key: RuleKey::Bash, pattern: "ls".into() };
    for round in 0..20 {
        let put = SharedWrite::put("", round.to_string(), &rule).unwrap();
        let batch = |write| Batch { shared: vec![write], ..Batch::default() };
        if round % 2 == 0 {
            stores[0].commit(batch(SharedWrite { expires_at: Some(Micros(1)), ..put.clone() })).await.unwrap();
        }
        let claim = batch(SharedWrite { expects: Expects::Nothing, ..put });
        let results = join_all(stores.iter().map(|store| store.commit(claim.clone()))).await;
        let conflicts = results.iter().filter(|result| matches!(result, Err(Error::Conflict))).count();
        assert_eq!((conflicts, results.iter().flatten().count()), (2, 1));
    }
}
