#![allow(clippy::unwrap_used)]

mod contract;
mod postgres;
mod sqlite;
mod upgrade;
