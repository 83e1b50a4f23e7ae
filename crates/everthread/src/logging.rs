//! Logs go to standard error: as JSON lines for a collector, or as text for a person.

use std::io::{IsTerminal, stderr};

use everthread_telemetry::Origin;
use serde_json::Value;
use tracing::{Event, Level, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, FmtContext, FormatEvent, FormatFields, format::Writer},
    prelude::*,
    registry::LookupSpan,
};

/// Takes a level, or a list such as `warn,everthread_engine=debug`.
const FILTER_VARIABLE: &str = "EVERTHREAD_LOG";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// JSON lines, unless they go to a terminal.
    Collector,
    Person,
    /// A trial's report says what has failed in it, so only errors and what the app's code prints are logged.
    Tester,
}

pub(crate) fn init(audience: Audience) {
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
            let level = if audience == Audience::Tester { Level::ERROR } else { Level::INFO };
            Targets::new().with_default(level).with_target("everthread_workers", Level::INFO).with_targets(quiet)
        }
    };
    let layer = fmt::layer().with_writer(stderr).log_internal_errors(false);
    let layer = if audience == Audience::Collector && !stderr().is_terminal() {
        layer.json().flatten_event(true).with_span_list(false).map_event_format(WithIds::Json).boxed()
    } else {
        let colour = crate::load::colour(&stderr());
        layer
            .with_target(false)
            .with_ansi(colour)
            .map_event_format(|text| WithIds::Text(text.with_ansi(colour)))
            .boxed()
    };
    tracing_subscriber::registry().with(layer.with_filter(filter)).init();
}

/// Adds to the end of each line the ids of the task that logs it.
enum WithIds<Format> {
    Json(Format),
    Text(Format),
}

impl<S, N, Format> FormatEvent<S, N> for WithIds<Format>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
    Format: FormatEvent<S, N>,
{
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> std::fmt::Result {
        let (format, ending) = match self {
            Self::Json(format) => (format, "}\n"),
            Self::Text(format) => (format, "\n"),
        };
        let mut line = String::new();
        format.format_event(context, Writer::new(&mut line), event)?;
        out.write_str(line.strip_suffix(ending).unwrap_or(&line))?;
        for (name, id) in Origin::current().ids() {
            // Quoted in text too, since a client may choose a thread's id.
            let id = Value::String(id);
            match self {
                Self::Json(_) => write!(out, r#","{name}":{id}"#)?,
                Self::Text(_) => write!(out, " {name}={id}")?,
            }
        }
        out.write_str(ending)
    }
}
