//! HTTP connection pools, each made when a request first needs it.

use std::{collections::HashMap, time::Duration};

use everthread_network::{Error, Network};
use parking_lot::Mutex;
use tokio::runtime::{self, Handle};

use crate::endpoint::Endpoint;

#[derive(Default)]
pub(crate) struct Pools {
    network: Network,
    clients: Mutex<HashMap<Key, reqwest::Client>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// A connection is read on the runtime that opened it, and would have to wake a caller on another for each token.
    runtime: runtime::Id,
    /// The origin and the time-out for connecting, neither of which can be set for one request.
    pool: (String, Duration),
}

impl Pools {
    pub(crate) fn new(network: Network) -> Self {
        Self { network, clients: Mutex::default() }
    }

    pub(crate) fn get(&self, endpoint: &Endpoint) -> Result<reqwest::Client, Error> {
        let key = Key { runtime: Handle::current().id(), pool: endpoint.pool.clone() };
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client = self.network.client(&endpoint.url, |client| client.connect_timeout(endpoint.connect_timeout()))?;
        clients.insert(key, client.clone());
        Ok(client)
    }
}
