//! Reaches into a running server's SQLite file, to see what is stored and to make the store fail.

use rusqlite::Connection;

use crate::{Folder, PATIENCE};

pub struct Database(Connection);

/// Lasts until it is dropped.
#[must_use]
pub struct StoreFault(Database);

impl Folder {
    pub fn database(&self) -> Database {
        let connection = Connection::open(self.path().join(".everthread/everthread.db")).unwrap();
        connection.busy_timeout(PATIENCE).unwrap();
        Database(connection)
    }
}

impl Database {
    /// The answer to a query for one number.
    pub fn number(&self, sql: &str) -> i64 {
        self.0.query_one(sql, [], |row| row.get(0)).unwrap()
    }

    pub fn execute(&self, sql: &str) {
        self.0.execute_batch(sql).unwrap();
    }

    /// Makes such writes fail. `write` is what a trigger fires on, as in `INSERT ON files`.
    pub fn fail(self, write: &str) -> StoreFault {
        self.execute(&format!("CREATE TRIGGER fault BEFORE {write} BEGIN SELECT RAISE(FAIL, 'injected fault'); END"));
        StoreFault(self)
    }
}

impl Drop for StoreFault {
    fn drop(&mut self) {
        self.0.execute("DROP TRIGGER fault");
    }
}
