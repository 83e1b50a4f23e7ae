//! Guards against servers that silently cut a prompt which is too long for them.

use everthread_app::Model;
use everthread_core::message::Usage;

use crate::{ErrorKind, Request, failure::Failure};

/// More than tokenizers get out of ordinary text, so that the estimate errs low and refuses nothing that fits.
const CHARS_PER_TOKEN: u64 = 5;

/// No server's window is smaller, so a shorter prompt has not been cut.
const SMALLEST_WINDOW: u64 = 1_024;

/// Refuses a request that is plainly larger than the model's configured window.
pub(crate) fn check(model: &Model, request: &Request<'_>) -> Result<(), Failure> {
    let Some(window) = model.profile.abilities.context_window else { return Ok(()) };
    let schemas = request.tools.iter().map(|tool| chars(&tool.description) + chars(&tool.parameters.to_string()));
    let schemas = schemas.sum::<u64>() / CHARS_PER_TOKEN;
    let Some(said) = tokens_if(request, |said| said + schemas > u64::from(window)) else { return Ok(()) };
    let words = format!("the prompt has about {} tokens or more, and context_window is {window}", said + schemas);
    Err(Failure::new(ErrorKind::ContextOverflow, words))
}

pub(crate) fn warn_if_cut(model: &Model, request: &Request<'_>, usage: Option<Usage>) {
    let Some(read) = usage.map(|usage| usage.input).filter(|read| *read > 0) else { return };
    if let Some(sent) = tokens_if(request, |sent| sent > SMALLEST_WINDOW && read < sent / 2) {
        tracing::warn!(
            %model, sent, read,
            "the model read far fewer tokens than were sent, so its server may be cutting the prompt; raise the \
             server's window, and set context_window to match"
        );
    }
}

/// The conversation's tokens, if they are too many. Its bytes are known without reading it, and are at least as many as
/// its characters, so they settle most cases.
fn tokens_if(request: &Request<'_>, are_too_many: impl Fn(u64) -> bool) -> Option<u64> {
    let too_many_by = |length: fn(&str) -> u64| {
        Some(request.texts().map(length).sum::<u64>() / CHARS_PER_TOKEN).filter(|&tokens| are_too_many(tokens))
    };
    too_many_by(|text| text.len() as u64).and_then(|_| too_many_by(chars))
}

fn chars(text: &str) -> u64 {
    text.chars().count() as u64
}
