//! The contract on PostgreSQL, and what only a shared database across a network can get wrong.

mod cluster;
mod commits;
mod database;
mod fleet;
mod opening;
mod outages;
mod proxy;
mod tls;
mod upgrade;

use std::time::Duration;

use everthread_core::thread::Thread;
use everthread_store::{Batch, ReplicaMessage, Store};

use self::database::Database;
use crate::contract::contract;

contract!(Database::new().await);

mod pgvector {
    crate::contract::contract!(super::Database::with_pgvector().await;
        vectors_find_the_nearest_memories_of_one_model,
        vectors_that_cannot_be_compared_are_close_to_nothing
    );
}

/// Waits for a check to give something. The limit only keeps a broken test from hanging.
async fn eventually<T>(mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let poll = async {
        loop {
            match check().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_mins(1), poll).await.unwrap()
}

fn messages(to: Option<&dyn Store>, bodies: &[&str]) -> Batch {
    let message = |body: &&str| ReplicaMessage { to: to.map(|store| store.replica().clone()), body: body.to_string() };
    Batch { mail: bodies.iter().map(message).collect(), ..Batch::default() }
}

async fn mail(store: &dyn Store) -> Vec<String> {
    store.fleet().unwrap().collect().await.unwrap().messages
}

async fn head(store: &dyn Store, id: &str) -> Option<Thread> {
    store.threads().head(&id.into()).await.unwrap()
}
