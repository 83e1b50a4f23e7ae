//! Shares out the process's file descriptors, so that clients cannot take those that the store and the workers need.

use std::num::NonZeroUsize;

use everthread_engine::Engine;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The least and the most that is held back of a number of descriptors. In between it is an eighth.
const LEAST_RESERVE: u32 = 64;
const MOST_RESERVE: u32 = 1024;
/// The most that macOS is sure to grant. It calls its hard limit infinite, but may refuse that as a soft one.
const OPEN_MAX: u64 = 10_240;
/// What an event loop has open for itself.
const FILES_OF_A_LOOP: u32 = 4;
/// Counts for a higher limit, and for none.
const PLENTY: u32 = 1 << 24;

/// How many files and sockets this process may have open.
#[derive(Clone, Copy)]
pub(crate) struct OpenFiles(u32);

impl OpenFiles {
    /// Raises the soft limit, which is usually 1,024, to the hard one.
    pub(crate) fn raise_limit() -> Self {
        let limit = getrlimit(Resource::Nofile);
        let raise_to = |current| setrlimit(Resource::Nofile, Rlimit { current, ..limit });
        if let Err(error) = raise_to(limit.maximum).or_else(|_| raise_to(limit.current.max(Some(OPEN_MAX)))) {
            tracing::warn!(%error, limit = limit.current, "cannot raise the limit on open files");
        }
        let current = getrlimit(Resource::Nofile).current.and_then(|limit| u32::try_from(limit).ok());
        Self(current.map_or(PLENTY, |limit| limit.min(PLENTY)))
    }

    /// How many connections clients may have. The rest is for the store, the workers and the models.
    pub(crate) fn connections(self) -> u32 {
        less_reserve(self.0)
    }

    /// How many event loops there may be, so that those of a large machine take at most half of what connections leave.
    pub(crate) fn event_loops(self) -> NonZeroUsize {
        let loops = (self.0 - self.connections()) / 2 / FILES_OF_A_LOOP;
        NonZeroUsize::new(loops as usize).unwrap_or(NonZeroUsize::MIN)
    }

    /// Keeps streams from taking every connection, so that other requests are still answered.
    pub(crate) fn limit_streams(self, engine: &Engine) {
        let streams = less_reserve(self.connections()) as usize;
        if streams < engine.catalog().limits().streams {
            tracing::info!(open_files = self.0, streams, "the limit on open files allows fewer than limits.streams");
        }
        engine.streams().set_capacity(streams);
    }
}

fn less_reserve(count: u32) -> u32 {
    count - (count / 8).clamp(LEAST_RESERVE, MOST_RESERVE).min(count / 2)
}
