//! The `recall` tool.

use everthread_app as app;
use everthread_core::{json::Object, time::Micros};
use everthread_store::MemoryFilter;
use serde::Deserialize;
use serde_json::json;

use super::{CallContext, spec, typed};
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind},
    error::Result,
    memory::{SEARCH_POOL, one_line, search_memories},
    thread::retry_until_stored,
};

const DEFAULT_LIMIT: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    query: String,
    tags: Vec<String>,
    limit: Option<usize>,
    since: Option<String>,
    until: Option<String>,
}

pub(super) fn tool(memory: &app::Memory) -> CheckedTool {
    let bound = json!({ "type": "string", "description": "An ISO time, or one such as -30m, -24h or -7d." });
    let properties = json!({
        "query": { "type": "string" },
        "tags": { "type": "array", "items": { "type": "string" } },
        "limit": { "type": "integer", "minimum": 1, "maximum": SEARCH_POOL },
        "since": bound,
        "until": bound,
    });
    let description = "Search the facts that you remember from earlier conversations.";
    CheckedTool::builtin(spec("recall", description, properties, &[]), ToolKind::Recall(memory.clone().into()))
}

pub(super) async fn call(memory: &app::Memory, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let Args { query, tags, limit, since, until } = typed(args)?;
    let (namespace, now) = (context.work.namespace(context.agent, memory)?, context.work.replica.now());
    let filter = MemoryFilter {
        tags,
        since: since.map(|text| instant(&text, now)).transpose()?,
        until: until.map(|text| instant(&text, now)).transpose()?,
        ..MemoryFilter::active_in(&namespace, limit.unwrap_or(DEFAULT_LIMIT))
    };
    let found =
        retry_until_stored(|| async { Ok(search_memories(&context.work.replica, filter.clone(), &query, 0).await?) });
    let found = found.await.map_err(ToolError::failed)?;
    let lines: Vec<_> = found.iter().map(|memory| format!("{}: {}", memory.id, one_line(memory))).collect();
    Ok(if lines.is_empty() { "(no memories found)".into() } else { lines.join("\n").into() })
}

fn instant(text: &str, now: Micros) -> Result<Micros, ToolError> {
    let ago = || {
        let span = humantime::parse_duration(text.strip_prefix('-')?).ok()?;
        now.0.checked_sub(span.as_micros().try_into().ok()?)
    };
    // A time without a zone, or a bare date, is in UTC.
    let absolute =
        || ["", "Z", "T00:00Z"].iter().find_map(|rest| format!("{text}{rest}").parse::<jiff::Timestamp>().ok());
    let absolute = || absolute().map(|time| time.as_microsecond());
    ago()
        .or_else(absolute)
        .map(Micros)
        .ok_or_else(|| ToolError::failed(format!("{text:?} is neither an ISO time nor one such as -24h")))
}
