//! The handle through which requests reach one worker, and are cancelled.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use serde::Serialize;
use tokio::{
    runtime::Handle,
    sync::mpsc,
    time::{sleep, timeout},
};

use crate::{
    LoadError, Options,
    error::Failure,
    language::Language,
    ledger::{Heard, Ledger, Phase, Reply},
    probes::Verdict,
    process::Process,
    protocol::{Request, RequestId},
    seats::{Seat, Seats},
    supervisor::supervise,
    target::Target,
};

pub(crate) struct Worker {
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) seats: Arc<Seats>,
    language: Language,
    options: Arc<Options>,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    next_id: AtomicU64,
    /// A request may be dropped where no runtime is current.
    runtime: Handle,
}

impl Worker {
    /// Does not wait for the process to come up: requests queue in its socket meanwhile.
    pub(crate) fn start(language: Language, options: &Arc<Options>) -> Result<Arc<Self>, LoadError> {
        let started = Process::start(language, &language.runtime(options)?, options).map_err(|error| {
            LoadError::new(
                format!("the {language} worker did not start: {error}"),
                "check that the app folder exists and that the temporary folder (TMPDIR) is writable",
            )
        })?;
        let ledger = Arc::<Ledger>::default();
        let (outbox, frames) = mpsc::unbounded_channel();
        let runtime = Handle::current();
        runtime.spawn(supervise(language, started, Arc::clone(&ledger), frames));
        let options = Arc::clone(options);
        Ok(Arc::new(Self { ledger, seats: Seats::new(), language, options, outbox, next_id: 1.into(), runtime }))
    }

    /// Asks whether the worker could run `target` now.
    pub(crate) fn probe(&self, target: &Arc<Target>) -> Verdict {
        self.ledger.probe(target, || {
            let id = self.next_id();
            self.post(Request::Probe { entry: target.entry() }.frame(id)?);
            Ok(id)
        })
    }

    /// Returns `None`, having sent nothing, if this worker takes no more requests.
    pub(crate) fn send(
        self: &Arc<Self>,
        request: &Request<'_>,
        seat: Option<Seat>,
    ) -> Result<Option<Pending>, LoadError> {
        let id = self.next_id();
        let frame = request.frame(id)?;
        Ok(self.ledger.open(id, seat).map(|inbox| {
            self.post(frame);
            Pending { id, inbox, ended: false, worker: Arc::clone(self) }
        }))
    }

    fn next_id(&self) -> RequestId {
        RequestId(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// A frame is lost only to a worker that is ending, whose supervisor then fails all that it holds.
    fn post(&self, frame: Vec<u8>) {
        _ = self.outbox.send(frame);
    }

    /// Retires the worker if it still holds the cancelled request `id` after the grace.
    async fn enforce_cancel(self: Arc<Self>, id: RequestId) {
        sleep(self.options.grace).await;
        if self.ledger.write_off(id) {
            tracing::warn!(worker = %self.language, "a cancelled call has not stopped; replacing its worker");
            self.free_stuck_workflows().await;
        }
    }

    /// Ends a retired worker that does not respond, once it holds only workflows and graphs, which can go on elsewhere.
    ///
    /// Any other call would fail for good, so it gets all of its own time limit for the worker to recover.
    async fn free_stuck_workflows(&self) {
        let patience = self.options.stall + self.options.grace;
        while self.ledger.phase() == Phase::Retired {
            match self.ledger.only_workflows() {
                Some(workflow) if timeout(patience, self.probe(&workflow).get()).await.is_err() => {
                    self.ledger.advance(Phase::Ending);
                }
                _ => sleep(patience).await,
            }
        }
    }
}

/// A request in flight. Dropping it before its reply cancels it.
pub(crate) struct Pending {
    id: RequestId,
    inbox: mpsc::UnboundedReceiver<Heard>,
    ended: bool,
    worker: Arc<Worker>,
}

impl Pending {
    /// Cancel safe.
    pub(crate) async fn hear(&mut self) -> Heard {
        let heard = self.inbox.recv().await.unwrap_or_else(|| {
            Heard::End(Err(Failure::Lost(format!("the {} worker was given up", self.worker.language))))
        });
        self.ended |= matches!(heard, Heard::End(_));
        heard
    }

    pub(crate) fn respond(&self, number: u64, outcome: Result<impl Serialize, String>) {
        self.worker.post(self.id.reply_frame(number, outcome));
    }

    /// Waits for the end of a request that has no `ctx`.
    pub(crate) async fn reply(&mut self) -> Reply {
        loop {
            match self.hear().await {
                Heard::Ask(question) => self.respond(question.number, Err::<(), _>("this code has no ctx".into())),
                Heard::Idle { .. } => {}
                Heard::End(reply) => return reply,
            }
        }
    }

    /// Cancels with no grace: from now on the worker takes no new requests.
    pub(crate) fn abandon(self) {
        self.worker.ledger.write_off(self.id);
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.ended {
            self.worker.post(self.id.cancel_frame());
            self.worker.runtime.spawn(Arc::clone(&self.worker).enforce_cancel(self.id));
        }
    }
}
