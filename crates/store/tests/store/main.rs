#![allow(clippy::unwrap_used)]

mod contract;
mod sqlite;
