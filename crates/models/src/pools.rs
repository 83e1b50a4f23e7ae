//! HTTP connection pools, each made when a request first needs it.

use std::{collections::HashMap, time::Duration};

use parking_lot::Mutex;

#[derive(Debug, Default)]
pub(crate) struct Pools(Mutex<HashMap<PoolKey, reqwest::Client>>);

/// The settings that belong to a pool and cannot be given per request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PoolKey {
    pub(crate) tls: bool,
    pub(crate) loopback: bool,
    pub(crate) connect_timeout: Duration,
}

impl Pools {
    pub(crate) fn get(&self, key: PoolKey) -> reqwest::Result<reqwest::Client> {
        let mut pools = self.0.lock();
        if let Some(pool) = pools.get(&key) {
            return Ok(pool.clone());
        }
        let pool = build(key)?;
        pools.insert(key, pool.clone());
        Ok(pool)
    }
}

fn build(key: PoolKey) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("everthread/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(key.connect_timeout)
        // A redirect would take the conversation and the secret headers to a host that nobody chose.
        .redirect(reqwest::redirect::Policy::none());
    if !key.tls {
        // The system's roots are slow to load, and a small container has none.
        builder = builder.tls_certs_only([]);
    }
    if key.loopback {
        builder = builder.no_proxy();
    }
    builder.build()
}
