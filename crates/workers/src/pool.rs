//! Brings each call to a worker that has just shown that it can run it.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::{
    LoadError, Options,
    bid::{Bid, Bids, Wait},
    error::Failure,
    language::Language,
    ledger::{Phase, Reply},
    placement::Bounds,
    protocol::{Entry, Request},
    roster::Roster,
    seats::Owner,
    target::{Target, Targets},
    worker::{Pending, Worker},
};

/// A waiting call looks for a better worker after a quarter of the time that it has waited, within these bounds.
const SOONEST_REVIEW: Duration = Duration::from_millis(25);
const LATEST_REVIEW: Duration = Duration::from_secs(1);
/// How many workers may die while starting or importing for one call. The runtime or the file is then to blame.
const MAX_COLD_LOSSES: usize = 3;

pub(crate) struct Pool {
    pub(crate) language: Language,
    pub(crate) targets: Targets,
    /// Held while a file is described, so that one that hangs or kills its worker is the only one blamed.
    pub(crate) describing: tokio::sync::Mutex<()>,
    roster: Mutex<Roster>,
    /// Whether a task is watching for idle workers. It changes only while the roster is locked.
    shrinking: AtomicBool,
}

impl Pool {
    pub(crate) fn new(language: Language, options: Arc<Options>, bounds: Bounds) -> Arc<Self> {
        Arc::new(Self {
            language,
            targets: Targets::default(),
            describing: Default::default(),
            roster: Mutex::new(Roster::new(language, options, bounds)),
            shrinking: false.into(),
        })
    }

    /// See [`Roster::oldest`].
    pub(crate) fn oldest(&self) -> Result<Arc<Worker>, LoadError> {
        self.roster.lock().oldest()
    }

    /// Passes the end of a call on. Code that may have ended its worker borrows no other user's from then on.
    pub(crate) fn noting_loss(&self, entry: Entry<'_>, reply: Reply) -> Reply {
        if let Err(Failure::Lost(_)) = reply {
            self.targets.get(entry).note_lost_worker();
        }
        reply
    }

    /// Sends `request` to exactly one worker, waiting for as long as none can take it. After an error none has got it.
    pub(crate) async fn begin(self: &Arc<Self>, owner: &Owner, request: &Request<'_>) -> Result<Pending, LoadError> {
        let (target, arrived) = (self.targets.get(request.entry()), Instant::now());
        let (mut import_error, mut cold_losses) = (None, 0);
        // Kept until the next are made, so that no other user takes a worker that was started for this call.
        let mut earlier = None;
        loop {
            let bids = match &import_error {
                None => self.bid(owner, &target)?,
                Some(error) => Some(self.bid_on_warm(owner, &target).ok_or_else(|| LoadError::clone(error))?),
            };
            drop(earlier.take());
            let review_after = (arrived.elapsed() / 4).clamp(SOONEST_REVIEW, LATEST_REVIEW);
            let Some(bids) = bids else {
                sleep(review_after).await;
                continue;
            };
            match bids.wait(review_after).await {
                Wait::Undecided(bids) => earlier = Some(bids),
                Wait::Won(bid) => {
                    if let Some(pending) = bid.worker.send(request, Some(bid.seat))? {
                        return Ok(pending);
                    }
                }
                Wait::Failed(bid, failure) => {
                    let died = bid.worker.ledger.phase() == Phase::Ended;
                    cold_losses += usize::from(died && bid.cold);
                    if !died || cold_losses == MAX_COLD_LOSSES {
                        import_error.get_or_insert(LoadError::from(failure));
                    }
                }
            }
        }
    }

    fn bid(self: &Arc<Self>, owner: &Owner, target: &Arc<Target>) -> Result<Option<Bids>, LoadError> {
        let mut roster = self.roster.lock();
        let Some(worker) = roster.choose(owner, target)? else { return Ok(None) };
        if roster.has_spares() && !self.shrinking.swap(true, Ordering::Relaxed) {
            tokio::spawn(Self::shrink(Arc::downgrade(self)));
        }
        let chosen = Bid::new(worker, owner, target);
        let stopgap = (chosen.cold && target.may_borrow()).then(|| roster.stopgap(owner, target)).flatten();
        Ok(Some(Bids { chosen, stopgap: stopgap.map(|worker| Bid::new(worker, owner, target)) }))
    }

    /// For a file that a further worker could not import, as when it takes a port or a lock.
    fn bid_on_warm(&self, owner: &Owner, target: &Arc<Target>) -> Option<Bids> {
        let roster = self.roster.lock();
        Some(Bids { chosen: Bid::new(roster.warm(owner, target)?, owner, target), stopgap: None })
    }

    /// Retires spare workers as they fall due, until there are none.
    async fn shrink(pool: Weak<Self>) {
        let retire_due = |pool: Arc<Self>| {
            let mut roster = pool.roster.lock();
            let next = roster.shrink();
            pool.shrinking.store(next.is_some(), Ordering::Relaxed);
            next
        };
        while let Some(next) = pool.upgrade().and_then(retire_due) {
            sleep(next.max(SOONEST_REVIEW)).await;
        }
    }
}
