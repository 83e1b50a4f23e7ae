//! Throw-away databases on the PostgreSQL server that `EVERTHREAD_TEST_POSTGRES` names.

use std::{
    env, thread,
    time::{Duration, Instant},
};

use reqwest::Url;
use tokio_postgres::{NoTls, SimpleQueryMessage};

use crate::{PATIENCE, skip};

const SERVER: &str = "EVERTHREAD_TEST_POSTGRES";

/// Removed when dropped, whoever is still connected to it.
pub(crate) struct PostgresDatabase {
    name: String,
    pub(crate) url: String,
}

/// Whether there is a server to test on. If not, the test is skipped aloud, except in CI, where it fails.
pub fn have_postgres() -> bool {
    env::var_os(SERVER).is_some() || skip(&format!("{SERVER} is not set; scripts/postgres sets it"))
}

/// Leaves the test unless there is a PostgreSQL server to test on.
#[macro_export]
macro_rules! needs_postgres {
    () => {
        if !$crate::have_postgres() {
            return;
        }
    };
}

/// Whether apps that name no back end of their own use PostgreSQL.
pub(crate) fn postgres_by_default() -> bool {
    match env::var("EVERTHREAD_TEST_STORE").as_deref() {
        Ok("postgres") => true,
        Ok("sqlite") | Err(_) => false,
        Ok(other) => panic!("EVERTHREAD_TEST_STORE is {other:?}, not sqlite or postgres"),
    }
}

impl PostgresDatabase {
    pub(crate) fn create() -> Self {
        let name = format!("everthread_test_{:016x}", fastrand::u64(..));
        query(&server(), &format!("CREATE DATABASE {name}")).unwrap();
        let mut url = Url::parse(&server()).unwrap();
        url.set_path(&name);
        Self { name, url: url.into() }
    }
}

/// While it lasts, nobody is connected to a database and nobody can connect.
#[must_use]
pub struct Outage {
    name: String,
    url: String,
}

impl Outage {
    pub fn of(url: &str) -> Self {
        let name = url.rsplit('/').next().unwrap().to_owned();
        query(&server(), &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false")).unwrap();
        let ending = format!("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'");
        query(&server(), &ending).unwrap();
        Self { name, url: url.into() }
    }
}

impl Drop for Outage {
    fn drop(&mut self) {
        query(&server(), &format!("ALTER DATABASE {} ALLOW_CONNECTIONS true", self.name)).unwrap();
        // PgBouncer remembers a failed login for a while.
        let deadline = Instant::now() + PATIENCE;
        while query(&self.url, "SELECT 1").is_err() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for PostgresDatabase {
    fn drop(&mut self) {
        let dropped = query(&server(), &format!("DROP DATABASE {} WITH (FORCE)", self.name));
        assert!(dropped.is_ok() || thread::panicking(), "{dropped:?}");
    }
}

fn server() -> String {
    env::var(SERVER).unwrap_or_else(|_| panic!("{SERVER} is not set; scripts/postgres sets it"))
}

/// Runs statements as one transaction, and returns the first value that they yield.
/// It has a runtime of its own, so that it can be called where nothing can be awaited, as in a drop.
pub(crate) fn query(url: &str, sql: &str) -> Result<Option<String>, tokio_postgres::Error> {
    let ask = async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        Ok(client.simple_query(sql).await?.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
            _ => None,
        }))
    };
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    thread::scope(|scope| scope.spawn(|| runtime().block_on(ask)).join().unwrap())
}
