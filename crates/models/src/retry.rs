//! Whether a failed attempt is made again, when, and with what changed.

use std::{
    mem,
    time::{Duration, SystemTime},
};

use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::{
    ErrorKind,
    adapter::ModelInput,
    failure::{Complaint, Failure},
};

const MAX_BACKOFF: Duration = Duration::from_secs(10);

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
    /// Only name the images and files of earlier turns.
    pub(crate) no_old_media: bool,
}

pub(crate) struct Attempts {
    allowed: u32,
    failed: u32,
}

impl Attempts {
    pub(crate) fn new(allowed: u32) -> Self {
        Self { allowed, failed: 0 }
    }

    /// How long to wait before the next attempt, if there is to be one.
    pub(crate) fn after(&mut self, failure: &Failure, model_input: &mut ModelInput<'_>) -> Option<Duration> {
        match failure.kind {
            ErrorKind::MalformedCall => {
                model_input.amendments.call_hint = true;
                self.back_off(failure, Duration::ZERO)
            }
            ErrorKind::BadRequest => amend(failure, model_input).then_some(Duration::ZERO),
            _ => self.unchanged_after(failure),
        }
    }

    /// As [`Self::after`], for a request that cannot be amended.
    pub(crate) fn unchanged_after(&mut self, failure: &Failure) -> Option<Duration> {
        match failure.kind {
            ErrorKind::Outage => self.back_off(failure, Duration::from_millis(500)),
            ErrorKind::RateLimit => self.back_off(failure, Duration::from_secs(1)),
            _ => None,
        }
    }

    fn back_off(&mut self, failure: &Failure, first_wait: Duration) -> Option<Duration> {
        self.failed += 1;
        if self.failed >= self.allowed {
            return None;
        }
        let backoff = first_wait.saturating_mul(2_u32.saturating_pow(self.failed - 1));
        let jittered = backoff.saturating_add(first_wait.mul_f64(fastrand::f64() / 2.0)).min(MAX_BACKOFF);
        Some(failure.retry_after.unwrap_or(jittered)).filter(|wait| *wait <= MAX_RETRY_AFTER)
    }
}

/// Takes out what in the history a service may be refusing, since it would refuse every later turn too. Each
/// amendment is made once, and uses up no attempt. Returns whether there was one to make.
fn amend(failure: &Failure, model_input: &mut ModelInput<'_>) -> bool {
    let earlier = &model_input.request.messages[..model_input.request.turn_start()];
    let amendment = match failure.complaint {
        Some(Complaint::MissingSignature) => &mut model_input.amendments.waive_signatures,
        Some(Complaint::BadSignature) => &mut model_input.amendments.no_replay,
        Some(Complaint::NoSummary) => &mut model_input.amendments.no_summary,
        Some(Complaint::NoEncryption) => &mut model_input.amendments.no_encryption,
        // Services have no common words for a file that they cannot read.
        None if earlier.iter().any(|message| message.media().next().is_some()) => {
            &mut model_input.amendments.no_old_media
        }
        None => return false,
    };
    !mem::replace(amendment, true)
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

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
