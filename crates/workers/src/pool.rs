//! Keeps one language's current worker, and replaces it when it dies or is retired.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use parking_lot::Mutex;

use crate::{
    LoadError, Options,
    language::Language,
    protocol::{Request, RequestId},
    worker::{Pending, Worker},
};

pub(crate) struct Pool {
    language: Language,
    options: Arc<Options>,
    current: Mutex<Option<Worker>>,
    next_id: AtomicU64,
    /// Held while a file is described, so that one that hangs or kills its worker is the only one blamed.
    pub(crate) describing: tokio::sync::Mutex<()>,
}

impl Pool {
    pub(crate) fn new(language: Language, options: Arc<Options>) -> Self {
        Self { language, options, current: Mutex::new(None), next_id: 1.into(), describing: Default::default() }
    }

    pub(crate) fn send(&self, request: &Request<'_>) -> Result<Pending, LoadError> {
        let id = RequestId(self.next_id.fetch_add(1, Ordering::Relaxed));
        let mut frame = request.frame(id)?;
        let mut current = self.current.lock();
        if let Some(worker) = &*current {
            match worker.send(id, frame) {
                Ok(pending) => return Ok(pending),
                Err(refused) => frame = refused,
            }
        }
        current.insert(Worker::start(self.language, &self.options)?).send(id, frame).map_err(|_| {
            LoadError::new(format!("the {} worker did not start", self.language), self.language.how_to_install())
        })
    }
}
