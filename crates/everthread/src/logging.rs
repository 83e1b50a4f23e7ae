//! Logs go to standard error: as JSON lines for a collector, or as text for a person.

use std::io::{IsTerminal, stderr};

use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Takes a level, or a list such as `warn,everthread_engine=debug`.
const FILTER_VARIABLE: &str = "EVERTHREAD_LOG";

pub(crate) fn init(production: bool) {
    let chosen = std::env::var(FILTER_VARIABLE).ok().filter(|text| !text.trim().is_empty());
    let filter = match chosen.map(|text| text.trim().parse::<Targets>()) {
        Some(Ok(filter)) => filter,
        unusable => {
            if let Some(Err(error)) = unusable {
                eprintln!("warning: {FILTER_VARIABLE} is ignored: {error}");
            }
            // The MCP library's lines quote URLs, which may hold keys, and repeat what is logged of each server anyway.
            // The store says once that the database is away; its pool would say so for every connection.
            let quiet = [("rmcp", LevelFilter::OFF), ("deadpool", LevelFilter::OFF)];
            Targets::new().with_default(Level::INFO).with_targets(quiet)
        }
    };
    let layer = fmt::layer().with_writer(stderr).log_internal_errors(false);
    let layer = if production && !stderr().is_terminal() {
        layer.json().flatten_event(true).with_span_list(false).boxed()
    } else {
        layer.with_target(false).with_ansi(crate::load::colour(&stderr())).boxed()
    };
    tracing_subscriber::registry().with(layer.with_filter(filter)).init();
}
