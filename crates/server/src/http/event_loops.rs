//! An event loop for each core, among which the connections are shared out.
//!
//! A task stays on the loop that started it. So a client's connection, the run that it streams and that run's
//! connection to the model are on one thread, and a token wakes no other. On one runtime for all cores, each token would.

use std::{io, num::NonZeroUsize};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::task::TaskTracker;

/// Dropping it ends every task on the loops.
pub struct EventLoops(Vec<EventLoop>);

struct EventLoop {
    runtime: Runtime,
    connections: TaskTracker,
}

impl EventLoops {
    /// Starts as many as the current runtime has threads, up to `most`.
    pub fn start(most: NonZeroUsize) -> io::Result<Self> {
        // Pushed one by one, so that those before a failure are dropped as all are.
        let mut loops = Self(Vec::new());
        for _ in 0..Handle::current().metrics().num_workers().min(most.get()) {
            // Unlike a current-thread runtime, this kind goes on with its other tasks during `block_in_place`.
            let runtime =
                Builder::new_multi_thread().worker_threads(1).thread_name("event-loop").enable_all().build()?;
            loops.0.push(EventLoop { runtime, connections: TaskTracker::new() });
        }
        Ok(loops)
    }

    /// Gives a connection to the loop that has the fewest.
    pub(super) fn spawn(&self, connection: impl Future<Output = ()> + Send + 'static) {
        let emptiest = self.0.iter().min_by_key(|it| it.connections.len()).expect("a runtime has at least one thread");
        emptiest.connections.spawn_on(connection, emptiest.runtime.handle());
    }
}

impl Drop for EventLoops {
    fn drop(&mut self) {
        tokio::task::block_in_place(|| self.0.clear());
    }
}
