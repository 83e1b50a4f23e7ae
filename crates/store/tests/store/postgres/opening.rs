//! First starts, and databases that cannot be used.

use everthread_store::{Error, Postgres, PostgresAddress, Store};
use futures_util::future::join_all;

use super::{
    database::{Database, LONG_LEASE, open},
    head,
};
use crate::contract::{Place, commit, new_thread};

async fn complaint(url: &str) -> String {
    open(url, LONG_LEASE).await.err().unwrap().to_string()
}

#[tokio::test]
async fn replicas_can_start_together_on_an_empty_database() {
    for isolation in ["read committed", "serializable"] {
        let Some(database) = Database::new().await else { return };
        database
            .run(&format!("ALTER DATABASE {} SET default_transaction_isolation = '{isolation}'", database.name()))
            .await;
        let stores = join_all((0..6).map(|_| database.open())).await;
        let thread = commit(&*stores[0], new_thread("a")).await;
        assert_eq!(head(&*stores[5], "a").await, Some(thread));
        assert_eq!((database.count("everthread.format").await, database.count("everthread.replicas").await), (1, 6));
    }
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    let Some(database) = Database::new().await else { return };
    drop(database.open().await);
    database.run("UPDATE everthread.format SET version = 99").await;
    assert!(matches!(open(database.url.as_str(), LONG_LEASE).await, Err(Error::TooNew { found: 99, .. })));
}

#[tokio::test]
async fn a_database_that_cannot_be_used_is_named_with_the_reason() {
    let Some(database) = Database::with("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'").await else { return };
    let said = complaint(database.url.as_str()).await;
    assert!(said.contains(database.name()) && said.contains("LATIN1"), "{said}");

    let mut missing = database.url.clone();
    missing.set_path(&format!("{}_missing", database.name()));
    let said = complaint(missing.as_str()).await;
    assert!(said.contains("does not exist"), "{said}");
}

#[tokio::test]
async fn an_address_where_nothing_listens_is_named_without_its_password() {
    // Bound but not listening, so that nothing else can have the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    let said = complaint(&format!("postgres://me:hunter2@127.0.0.1:{port}/app")).await;
    assert!(said.contains(&format!("127.0.0.1, port {port}")) && said.contains("refused"), "{said}");
    assert!(!said.contains("hunter2"), "{said}");
}

#[tokio::test]
async fn a_command_is_no_replica() {
    let Some(database) = Database::new().await else { return };
    let address = PostgresAddress::parse(database.url.as_str(), "/".as_ref()).unwrap();
    let store = Postgres::open_beside_server(&address).await.unwrap();
    commit(&store, new_thread("a")).await;
    assert!(store.fleet().is_none());
    assert_eq!(database.count("everthread.replicas").await, 0);
}
