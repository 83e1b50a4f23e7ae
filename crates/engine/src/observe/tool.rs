//! One tool call that has passed its checks, so that its name is a real tool's and none that a model made up.

use std::{sync::Arc, time::Instant};

use everthread_core::{json::Object, message::Call};
use everthread_telemetry::{METRICS, Origin, Span, SpanKind};

use super::content::Content;
use crate::{
    catalog::{Catalog, ToolError},
    error::Result,
};

pub(crate) struct ToolCall<'a> {
    catalog: &'a Catalog,
    name: &'a str,
    status: &'static str,
    span: Span,
    started: Instant,
}

impl<'a> ToolCall<'a> {
    pub(crate) fn begin(catalog: &'a Catalog, call: &'a Call, args: &Object) -> Self {
        let mut span = Span::begin(SpanKind::Internal, "execute_tool", &call.name);
        span.set_text("gen_ai.tool.name", &call.name);
        span.set_text("gen_ai.tool.call.id", call.id.as_str());
        span.set_text("gen_ai.tool.type", "function");
        if span.captures_content() {
            let args = serde_json::json!(args).to_string();
            span.set_text("gen_ai.tool.call.arguments", &Content::new(catalog).text(&args));
        }
        Self { catalog, name: &call.name, status: "cancelled", span, started: Instant::now() }
    }

    /// For the tool's own work, so that a subagent or a child thread is shown beneath its call.
    pub(crate) fn origin(&self) -> Arc<Origin> {
        self.span.within(Origin::current())
    }

    pub(crate) fn end(mut self, result: Result<&str, &ToolError>) {
        self.status = match result {
            Ok(_) => "completed",
            Err(ToolError::Failed(_) | ToolError::Withheld(_)) => "failed",
            Err(ToolError::OutcomeUnknown(_)) => "unknown",
        };
        match result {
            Ok(text) if self.span.captures_content() => {
                self.span.set_text("gen_ai.tool.call.result", &Content::new(self.catalog).text(text));
            }
            Ok(_) => {}
            Err(error) => self.span.fail(self.status, || Content::new(self.catalog).text(&error.to_string())),
        }
    }

    /// For a call to a subagent that waits for consent.
    pub(crate) fn park(mut self) {
        self.status = "parked";
    }
}

impl Drop for ToolCall<'_> {
    fn drop(&mut self) {
        let seconds = self.started.elapsed().as_secs_f64();
        METRICS.tool_seconds.with_label_values(&[METRICS.tool_label(self.name), self.status]).observe(seconds);
        self.span.set_text("everthread.outcome", self.status);
    }
}
