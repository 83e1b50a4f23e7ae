//! Whether a failed attempt is made again, when, and with what changed.

use std::{
    mem,
    time::{Duration, SystemTime},
};

use everthread_app::Model;
use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::{
    Error, ErrorKind,
    adapter::ModelInput,
    backoff,
    failure::{Complaint, Failure, RESPONSES_ROUTE},
    line::{Line, Place, Terms},
};

/// A service that wants a longer rest than this is as good as down.
const MAX_RETRY_AFTER: Duration = Duration::from_mins(1);

/// Said to a model, as the user, after [`ErrorKind::MalformedCall`]. It is never stored.
pub(crate) const CALL_HINT: &str = "Your last tool call could not be read. Use only the tools listed, with arguments \
                                    that are one valid JSON object matching the tool's schema, or answer in text.";

/// Changes to a request that answer an earlier attempt's failure.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Amendments {
    /// End with [`CALL_HINT`].
    pub(crate) call_hint: bool,
    /// Leave out replay data.
    pub(crate) no_replay: bool,
    /// Mark this turn's unsigned calls as not to be checked.
    pub(crate) waive_signatures: bool,
    /// Do not ask for a summary of the reasoning, which OpenAI gives only to verified organisations.
    pub(crate) no_summary: bool,
    /// Do not ask for encrypted reasoning.
    pub(crate) no_encryption: bool,
    /// Leave out Anthropic's newer fields, which some gateways refuse.
    pub(crate) no_new_fields: bool,
    /// Ask for the answer's schema in the prompt alone.
    pub(crate) no_format: bool,
}

/// When the next attempt is made.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Retry {
    After(Duration),
    /// When the call has its turn in the provider's line.
    InLine,
}

/// The attempts of one call.
pub(crate) struct Attempts<'a> {
    model: &'a Model,
    place: Place<'a>,
    failed: u32,
    /// Whether the latest attempt got as far as output.
    had_output: bool,
}

impl<'a> Attempts<'a> {
    pub(crate) fn new(model: &'a Model, line: &'a Line, terms: Terms) -> Self {
        Self { model, place: line.arrive(terms), failed: 0, had_output: false }
    }

    /// Waits until the provider's rate limit, if one is in force, allows an attempt.
    pub(crate) async fn begin(&mut self) -> Result<(), Error> {
        self.had_output = false;
        self.place.turn().await
    }

    pub(crate) fn saw_success_status(&mut self) {
        self.place.admitted();
    }

    pub(crate) fn saw_output(&mut self) {
        if !mem::replace(&mut self.had_output, true) {
            self.place.served();
        }
    }

    /// When to make the next attempt, if there is to be one.
    pub(crate) fn after(&mut self, failure: &Failure, model_input: &mut ModelInput<'_>) -> Option<Retry> {
        match failure.kind {
            ErrorKind::MalformedCall => {
                model_input.amendments.call_hint = true;
                self.back_off(failure, Duration::ZERO)
            }
            ErrorKind::BadRequest if failure.complaint.is_some() || failure.should_retry != Some(true) => {
                self.place.step_out();
                (amend(failure, model_input) || drop_format(failure, model_input))
                    .then_some(Retry::After(Duration::ZERO))
            }
            _ => self.unchanged_after(failure),
        }
    }

    /// As [`Self::after`], for a request that cannot be amended.
    pub(crate) fn unchanged_after(&mut self, failure: &Failure) -> Option<Retry> {
        match (failure.kind, failure.retry_after) {
            _ if failure.should_retry == Some(false) => None,
            (_, Some(wait)) if wait > MAX_RETRY_AFTER => None,
            (ErrorKind::RateLimit, _) | (ErrorKind::Outage, Some(_)) if !self.had_output => {
                self.place.refused(failure.to_error(self.model), failure.retry_after).then_some(Retry::InLine)
            }
            (ErrorKind::RateLimit, _) => self.back_off(failure, backoff::RATE_LIMIT),
            (ErrorKind::Outage, _) => self.back_off(failure, backoff::OUTAGE),
            _ if failure.should_retry == Some(true) => self.back_off(failure, backoff::OUTAGE),
            _ => None,
        }
    }

    /// The least time until `retry` is made.
    pub(crate) fn wait_for(&self, retry: Retry) -> Duration {
        match retry {
            Retry::After(wait) => wait,
            Retry::InLine => self.place.pause_left(),
        }
    }

    fn back_off(&mut self, failure: &Failure, first_wait: Duration) -> Option<Retry> {
        self.failed += self.place.step_out() + 1;
        let left = self.model.provider.attempts.saturating_sub(self.failed);
        self.place.set_attempts(left);
        let wait = failure.retry_after.unwrap_or_else(|| backoff::wait(first_wait, self.failed));
        (left > 0 && wait <= MAX_RETRY_AFTER).then_some(Retry::After(wait))
    }
}

/// Takes out what a service is refusing, since it would refuse every later turn too. Each
/// amendment is made once, and uses up no attempt. Returns whether there was one to make.
fn amend(failure: &Failure, model_input: &mut ModelInput<'_>) -> bool {
    let amendment = match failure.complaint {
        Some(Complaint::MissingSignature) => &mut model_input.amendments.waive_signatures,
        Some(Complaint::BadSignature) => &mut model_input.amendments.no_replay,
        Some(Complaint::NoSummary) => &mut model_input.amendments.no_summary,
        Some(Complaint::NoEncryption) => &mut model_input.amendments.no_encryption,
        Some(Complaint::UnknownField) => &mut model_input.amendments.no_new_fields,
        None => return false,
    };
    !mem::replace(amendment, true)
}

/// Services refuse a schema in too many wordings to list, so any refusal of a request that has one may be about it.
fn drop_format(failure: &Failure, model_input: &mut ModelInput<'_>) -> bool {
    let may_help = model_input.format.is_some() && !failure.words.contains(RESPONSES_ROUTE);
    may_help && !mem::replace(&mut model_input.amendments.no_format, true)
}

/// The wait that a response asks for: in milliseconds, in seconds, or until a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    header("retry-after-ms").and_then(seconds).map(|wait| wait / 1_000).or_else(|| {
        let text = header(RETRY_AFTER.as_str())?;
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        seconds(text).or_else(|| httpdate::parse_http_date(text).ok().map(until))
    })
}

pub(crate) fn should_retry(headers: &HeaderMap) -> Option<bool> {
    headers.get("x-should-retry")?.to_str().ok()?.trim().parse().ok()
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
