//! A server's sessions, bounded in number and in how long they stay unused.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use everthread_app::McpServer;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{Identity, Session};

pub(super) struct Pool {
    capacity: usize,
    kept: Mutex<HashMap<Identity, Kept>>,
}

struct Kept {
    session: Arc<Session>,
    used: Instant,
}

impl Pool {
    pub(super) fn new(settings: &McpServer) -> Arc<Self> {
        let pool = Arc::new(Self { capacity: settings.max_sessions, kept: Mutex::default() });
        if settings.is_personal() {
            tokio::spawn(close_idle(Arc::downgrade(&pool), settings.idle_timeout));
        }
        pool
    }

    /// A session that has to make room stays open until its calls are over.
    pub(super) fn get(&self, identity: Identity, start: impl FnOnce(&Identity) -> Session) -> Arc<Session> {
        let (mut kept, now) = (self.kept.lock(), Instant::now());
        if kept.len() >= self.capacity
            && !kept.contains_key(&identity)
            && let Some((stalest, _)) = kept.iter().min_by_key(|(_, kept)| (kept.is_busy(), kept.used))
        {
            let stalest = stalest.clone();
            kept.remove(&stalest);
        }
        let entry = kept.entry(identity).or_insert_with_key(|key| Kept { session: Arc::new(start(key)), used: now });
        entry.used = now;
        entry.session.clone()
    }
}

impl Kept {
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.session) > 1
    }
}

async fn close_idle(pool: Weak<Pool>, limit: Duration) {
    loop {
        sleep(limit / 4).await;
        let Some(pool) = pool.upgrade() else { return };
        pool.kept.lock().retain(|_, kept| {
            if kept.is_busy() {
                kept.used = Instant::now();
            }
            kept.used.elapsed() < limit
        });
    }
}
