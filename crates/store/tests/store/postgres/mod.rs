//! The contract on PostgreSQL, and what only a shared database across a network can get wrong.

mod database;

use self::database::Database;
use crate::contract::contract;

contract!(Database::new().await);
