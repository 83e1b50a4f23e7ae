//! `test` and `eval`, and what they share.

pub(crate) mod eval;
pub(crate) mod test;

use std::{num::NonZero, path::Path, pin::pin};

use everthread_app::{
    Purpose,
    cases::{self, Case},
};
use everthread_trials::{Outcome, Trial, Variant, read_cases};
use futures_util::{StreamExt, stream};

use crate::{Error, Result, load, serve::Signals};

async fn variant(dir: &Path, purpose: &Purpose) -> Result<Variant> {
    let (variant, problems) = Variant::load(dir, purpose).await;
    load::report(&problems)?;
    match variant.ok_or(Error::App(problems.len()))? {
        variant if *purpose != Purpose::Test && variant.lacks_model() => Err(Error::NoModel(dir.into())),
        variant => Ok(variant),
    }
}

/// The cases whose name or file has `filter` in it, in any letter case. Finding none is an error.
async fn selected(home: &Variant, dir: &Path, filter: Option<&str>) -> Result<Vec<Case>> {
    let (mut cases, problems) = read_cases(home).await;
    load::report(&problems)?;
    let (all, wanted) = (cases.len(), filter.unwrap_or_default().to_lowercase());
    cases.retain(|case| {
        [&case.name, &*case.file.to_string_lossy()].iter().any(|it| it.to_lowercase().contains(&wanted))
    });
    match all {
        0 => Err(Error::NoCases(dir.join(cases::FOLDER))),
        _ if cases.is_empty() => Err(Error::NoMatch { filter: filter.unwrap_or_default().into(), cases: all }),
        _ => Ok(cases),
    }
}

/// Runs so many trials at once, and hands each outcome to `finished` with its trial's key. False if a signal has cut that short.
async fn run_all<'a, K>(
    trials: impl Iterator<Item = (K, Trial<'a>)>,
    at_once: NonZero<usize>,
    mut finished: impl FnMut(K, Outcome),
) -> Result<bool> {
    let mut signals = Signals::listen()?;
    let running = stream::iter(trials).map(|(key, trial)| async move { (key, trial.run().await) });
    let mut outcomes = pin!(running.buffer_unordered(at_once.get()));
    loop {
        tokio::select! {
            () = signals.next() => return Ok(false),
            next = outcomes.next() => match next {
                Some((key, outcome)) => finished(key, outcome),
                None => return Ok(true),
            },
        }
    }
}
