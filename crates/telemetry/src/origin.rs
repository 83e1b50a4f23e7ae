//! On whose behalf a task works.
//!
//! This is a task-local value and not a `tracing` span. A run is polled for every token, and setting the value costs a
//! swap where entering a span costs a lookup in the subscriber. Its ids are also logged at any level of the filter.

use std::sync::Arc;

use everthread_core::id::{RunId, ThreadId};
use opentelemetry::trace::SpanContext;
use tokio::task::futures::TaskLocalFuture;

use crate::span;

tokio::task_local! {
    static CURRENT: Arc<Origin>;
}

#[derive(Clone, Default)]
pub struct Origin {
    /// The request that is being answered, or that set the work going.
    pub request: Option<Arc<str>>,
    pub thread: Option<ThreadId>,
    pub run: Option<RunId>,
    /// The parent of the spans that begin here. Always `None` while tracing is off.
    pub(crate) span: Option<SpanContext>,
}

impl Origin {
    /// `header` finds the request's trace context, and is asked only if tracing is on.
    pub fn of_request<'a>(id: &str, header: impl Fn(&str) -> Option<&'a str>) -> Arc<Self> {
        Arc::new(Self { request: Some(id.into()), span: span::remote_parent(header), ..Self::default() })
    }

    /// For work that a timer set going.
    pub fn of_thread(thread: &ThreadId) -> Arc<Self> {
        Arc::new(Self { thread: Some(thread.clone()), ..Self::default() })
    }

    /// For a run that the current task starts.
    pub fn of_run(thread: &ThreadId, run: Option<&RunId>) -> Arc<Self> {
        let starter = Self::current();
        // A run that only follows another on its thread was not asked for by that one's request.
        let follows = starter.run.is_some() && starter.thread.as_ref() == Some(thread);
        let inherited = if follows { Self::default() } else { Self::clone(&starter) };
        Arc::new(Self { thread: Some(thread.clone()), run: run.cloned(), ..inherited })
    }

    pub fn current() -> Arc<Self> {
        CURRENT.try_with(Arc::clone).unwrap_or_default()
    }

    /// Makes this the current origin while `work` runs. A task that `work` spawns does not inherit it.
    pub fn scope<F: Future>(self: Arc<Self>, work: F) -> TaskLocalFuture<Arc<Self>, F> {
        CURRENT.scope(self, work)
    }

    /// The ids that are known, under the names that they have in the log.
    pub fn ids(&self) -> impl Iterator<Item = (&'static str, String)> {
        let ids = [
            ("request_id", self.request.as_ref().map(ToString::to_string)),
            ("thread_id", self.thread.as_ref().map(ToString::to_string)),
            ("run_id", self.run.as_ref().map(ToString::to_string)),
            ("trace_id", self.span.as_ref().map(|span| span.trace_id().to_string())),
        ];
        ids.into_iter().filter_map(|(name, id)| Some((name, id?)))
    }
}
