//! A database for one test, in the cluster that `EVERTHREAD_TEST_POSTGRES` names.

use std::{env, io::Write, path::Path, sync::Arc, thread, time::Duration};

use everthread_core::id::ReplicaId;
use everthread_store::{Postgres, PostgresAddress, Result, Store};
use tokio_postgres::{Client, NoTls};
use url::Url;

use crate::contract::Place;

const VARIABLE: &str = "EVERTHREAD_TEST_POSTGRES";
/// Does not lapse within a test.
pub(crate) const LONG_LEASE: Duration = Duration::from_mins(10);

pub(crate) struct Database {
    pub(crate) url: Url,
    admin: Url,
}

impl Database {
    /// `None` if there is no cluster to test on.
    pub(crate) async fn new() -> Option<Self> {
        Self::with("").await
    }

    /// `options` are those of `CREATE DATABASE`.
    pub(crate) async fn with(options: &str) -> Option<Self> {
        let Ok(admin) = env::var(VARIABLE) else { return skip(&format!("{VARIABLE} is not set")) };
        let admin = Url::parse(&admin).unwrap();
        let name = format!("store_{}", ReplicaId::generate()).replace('-', "_");
        connect(&admin).await.batch_execute(&format!("CREATE DATABASE {name} {options}")).await.unwrap();
        let mut url = admin.clone();
        url.set_path(&name);
        Some(Self { url, admin })
    }

    pub(crate) async fn with_pgvector() -> Option<Self> {
        let database = Self::new().await?;
        if database.count("pg_available_extensions WHERE name = 'vector'").await == 0 {
            return skip("the cluster has no pgvector");
        }
        database.run(r#"CREATE SCHEMA "Add ons"; CREATE EXTENSION vector SCHEMA "Add ons""#).await;
        Some(database)
    }

    pub(crate) async fn run(&self, sql: &str) {
        connect(&self.url).await.batch_execute(sql).await.unwrap();
    }

    /// `rows` is what follows `FROM`.
    pub(crate) async fn count(&self, rows: &str) -> i64 {
        connect(&self.url).await.query_typed_one(&format!("SELECT count(*) FROM {rows}"), &[]).await.unwrap().get(0)
    }

    pub(crate) fn name(&self) -> &str {
        &self.url.path()[1..]
    }
}

impl Place for Database {
    async fn open(&self) -> Arc<dyn Store> {
        Arc::new(open(self.url.as_str(), LONG_LEASE).await.unwrap())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let drop = async {
            let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name());
            connect(&self.admin).await.batch_execute(&sql).await
        };
        // The test's own runtime cannot be blocked on.
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _ = thread::scope(|scope| scope.spawn(|| runtime().block_on(drop)).join());
    }
}

pub(crate) async fn open(url: &str, lease: Duration) -> Result<Postgres> {
    Postgres::open(&PostgresAddress::parse(url, Path::new("/"))?, lease, 4).await
}

pub(crate) async fn connect(url: &Url) -> Client {
    let (client, connection) = tokio_postgres::connect(url.as_str(), NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Under CI a test may not be skipped.
pub(crate) fn skip<T>(reason: &str) -> Option<T> {
    assert!(env::var_os("CI").is_none(), "{reason}");
    // This gets past the harness's capture of output.
    let _ = writeln!(std::io::stderr(), "skipping {}: {reason}", thread::current().name().unwrap_or("a test"));
    None
}
