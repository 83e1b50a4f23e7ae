//! One call to an agent's models, with its retries and fallbacks.

use std::time::Instant;

use everthread_app as app;
use everthread_core::message::{Finish, Part, Usage};
use everthread_models::{Completion, Error, ErrorKind, Request};
use everthread_telemetry::{METRICS, Span, SpanKind};
use url::Url;

use super::content::Content;
use crate::{
    catalog::{Catalog, Models},
    error::Result,
};

const OPERATION: &str = "chat";

pub(crate) struct ModelCall<'a> {
    catalog: &'a Catalog,
    models: &'a Models,
    /// The first choice, until it is known which model had the last word.
    model: &'a app::Model,
    wish: app::Sampling,
    status: &'static str,
    span: Span,
    started: Instant,
}

impl<'a> ModelCall<'a> {
    pub(crate) fn begin(catalog: &'a Catalog, models: &'a Models, request: &Request<'_>) -> Self {
        let model = models.first();
        let mut span = Span::begin(SpanKind::Client, OPERATION, &model.name);
        if span.captures_content() {
            let content = Content::new(catalog);
            span.set_text("gen_ai.system_instructions", &content.instructions(request.system));
            span.set_text("gen_ai.input.messages", &content.input(request.messages));
        }
        Self { catalog, models, model, wish: request.sampling, status: "cancelled", span, started: Instant::now() }
    }

    pub(crate) fn end(mut self, result: &Result<Completion, Error>, first_token: Option<Instant>) {
        let (Ok(Completion { provider, model, .. }) | Err(Error { provider, model, .. })) = result;
        self.model = self.models.behind(result);
        if let Some(at) = first_token {
            let seconds = at.duration_since(self.started).as_secs_f64();
            METRICS.first_token_seconds.with_label_values(&[provider, model]).observe(seconds);
            self.span.set_number("gen_ai.response.time_to_first_chunk", seconds);
        }
        match result {
            Ok(completion) => self.completed(completion),
            Err(error) => {
                self.status = label(error.kind);
                self.span.fail(self.status, || Content::new(self.catalog).text(&error.message));
            }
        }
    }

    fn completed(&mut self, Completion { parts, usage, finish, .. }: &Completion) {
        self.status = "completed";
        let reason = match finish {
            Finish::Length => "length",
            Finish::Filtered => "content_filter",
            _ if parts.iter().any(|part| matches!(part, Part::Call(_))) => "tool_call",
            _ => "stop",
        };
        self.span.set_list("gen_ai.response.finish_reasons", &[reason]);
        if self.span.captures_content() {
            self.span.set_text("gen_ai.output.messages", &Content::new(self.catalog).output(parts, reason));
        }
        if let Some(usage) = usage {
            self.spent(usage);
        }
    }

    fn spent(&mut self, usage: &Usage) {
        let kinds = [
            ("input", "gen_ai.usage.input_tokens", usage.input),
            ("output", "gen_ai.usage.output_tokens", usage.output),
            ("cache_read", "gen_ai.usage.cache_read.input_tokens", usage.cache_read),
            ("cache_write", "gen_ai.usage.cache_write.input_tokens", usage.cache_write),
            ("reasoning", "gen_ai.usage.reasoning.output_tokens", usage.reasoning),
        ];
        for (kind, attribute, count) in kinds.into_iter().filter(|(.., count)| *count > 0) {
            METRICS.tokens.with_label_values(&[&*self.model.provider.name, &*self.model.name, kind]).inc_by(count);
            self.span.set_count(attribute, count);
        }
        // Its earlier name, which many back ends still read.
        if usage.cache_write > 0 {
            self.span.set_count("gen_ai.usage.cache_creation.input_tokens", usage.cache_write);
        }
    }

    /// What was asked of the model that had the last word.
    fn describe_request(&mut self) {
        let (app::Model { provider, name, profile }, span) = (self.model, &mut self.span);
        span.rename(OPERATION, name);
        span.set_text("gen_ai.provider.name", conventional(provider));
        span.set_text("gen_ai.request.model", name);
        span.set_flag("gen_ai.request.stream", true);
        let sent = profile.abilities.fit(self.wish);
        if let Some(temperature) = sent.temperature {
            span.set_number("gen_ai.request.temperature", temperature);
        }
        if let Some(limit) = sent.max_output_tokens {
            span.set_count("gen_ai.request.max_tokens", limit.into());
        }
        if let Ok(url) = Url::parse(&provider.base_url) {
            span.set_text("server.address", url.host_str().unwrap_or_default());
            span.set_count("server.port", url.port_or_known_default().unwrap_or_default().into());
        }
    }
}

impl Drop for ModelCall<'_> {
    fn drop(&mut self) {
        let (provider, model) = (&*self.model.provider.name, &*self.model.name);
        let seconds = self.started.elapsed().as_secs_f64();
        METRICS.model_seconds.with_label_values(&[provider, model, self.status]).observe(seconds);
        if self.span.is_recording() {
            self.describe_request();
        }
        self.span.set_text("everthread.outcome", self.status);
    }
}

/// The name that the conventions have for a predefined provider.
fn conventional(provider: &app::Provider) -> &str {
    match (provider.cloud, provider.name.as_str()) {
        (Some(app::Cloud::Azure), _) => "azure.ai.openai",
        (Some(app::Cloud::Bedrock), _) => "aws.bedrock",
        (Some(app::Cloud::Vertex), _) => "gcp.vertex_ai",
        (None, "google") => "gcp.gemini",
        (None, "mistral") => "mistral_ai",
        (None, "xai") => "x_ai",
        (None, other) => other,
    }
}

fn label(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Outage => "outage",
        ErrorKind::RateLimit => "rate_limit",
        ErrorKind::Quota => "quota",
        ErrorKind::Auth => "auth",
        ErrorKind::ContextOverflow => "context_overflow",
        ErrorKind::BadRequest => "bad_request",
        ErrorKind::MalformedCall => "malformed_call",
    }
}
