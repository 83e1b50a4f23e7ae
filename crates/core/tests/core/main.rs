#![allow(clippy::unwrap_used)]

mod activity;
mod charsets;
mod conversations;
mod counts;
mod digest;
mod graph_logs;
mod history;
mod hooks;
mod identities;
mod jobs;
mod journal;
mod json;
mod ledger;
mod owners;
mod records;
mod scenes;
mod timetables;
mod turns;

fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
