//! How a statement can fail, and what that says about whether it ran.

use std::{error::Error as _, iter};

use tokio_postgres::error::Severity;

use super::migrate::FORMAT;
use crate::Error;

/// Raised by `everthread.apply_batch`.
const CONFLICT: &str = "ET001";
/// Raised by `everthread.require_format`, with a message that ends in the format found.
const OTHER_FORMAT: &str = "ET002";
/// The classes of SQLSTATE that are about the database's condition or set-up, and not about the values sent.
const PASSING: [&str; 14] = ["08", "25", "28", "3D", "3F", "40", "42", "53", "55", "57", "58", "72", "F0", "XX"];

#[derive(Debug)]
pub(super) enum Failure {
    /// The statement never left this process.
    Unsent(String),
    /// The database rolled it back.
    Rejected(Error),
    /// The database rolled it back to let another transaction through.
    Contended(String),
    /// The connection broke. The statement may have run, and may still.
    Cut(String),
    /// No answer came. The statement may have run, and may still.
    Unanswered,
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        // Only a plain error proves a rollback. A fatal one can follow the commit, as can a pooler's, of class 08.
        let answer = error.as_db_error().filter(|answer| answer.parsed_severity() == Some(Severity::Error));
        match answer.map(|answer| (answer.code().code(), answer.message())) {
            Some((code, message)) if code.starts_with("40") => Self::Contended(message.into()),
            Some((code, message)) if !code.starts_with("08") => Self::Rejected(classify(code, message)),
            _ => Self::Cut(describe(&error)),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Rejected(error) => error,
            Failure::Unsent(reason) | Failure::Contended(reason) | Failure::Cut(reason) => Self::Unavailable(reason),
            Failure::Unanswered => Self::Unavailable("the database does not answer".into()),
        }
    }
}

/// For a column that is not of the type asked for. A statement's own errors go through [`Failure`].
impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Corrupt(describe(&error))
    }
}

pub(super) fn classify(code: &str, message: &str) -> Error {
    match code {
        CONFLICT => Error::Conflict,
        OTHER_FORMAT => match message.rsplit(' ').next().and_then(|found| found.parse().ok()) {
            Some(found) if found > FORMAT => Error::TooNew { found, known: FORMAT },
            _ => Error::Unavailable(message.into()),
        },
        "XX001" | "XX002" => Error::Corrupt(message.into()),
        _ if PASSING.iter().any(|class| code.starts_with(class)) => Error::Unavailable(message.into()),
        _ => Error::Refused(message.into()),
    }
}

/// The library's own text names only the kind of error, and the database's detail can quote a whole row.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match error.as_db_error() {
        Some(answer) => answer.message().into(),
        None => {
            iter::once(error.to_string()).chain(error.source().map(ToString::to_string)).collect::<Vec<_>>().join(": ")
        }
    }
}
