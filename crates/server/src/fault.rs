//! Why a request fails, before any surface has put that into its own words.

use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("Not found")]
    NoSuchRoute,
    #[error("{0}")]
    Invalid(String),
    #[error("The request body is larger than the limit of {0} bytes")]
    TooLarge(usize),
    #[error("The request body stopped arriving for {0:?}")]
    TooSlow(Duration),
    #[error("{0}")]
    Foreign(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("Unexpected runtime server failure")]
    Bug,
    #[error(transparent)]
    Engine(#[from] everthread_engine::Error),
}

impl Fault {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}
