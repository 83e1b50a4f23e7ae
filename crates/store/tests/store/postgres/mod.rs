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

use everthread_core::thread::Thread;
use everthread_store::{Batch, ReplicaMessage, Store};

use self::database::Database;
use crate::{
    contract::{contract, eventually},
    sqlite::Folder,
};

contract!(Database::new().await);

mod pgvector {
    crate::contract::contract!(super::Database::with_pgvector().await;
        vectors_find_the_nearest_memories_of_one_model,
        vectors_that_cannot_be_compared_are_close_to_nothing
    );
}

#[tokio::test]
async fn backups_move_between_the_stores_in_both_directions() {
    use crate::contract::an_import_holds_decisions_feedback_and_histories_with_gaps as moves;

    let (Some(from), Some(to)) = (Database::new().await, Database::new().await) else { return };
    moves(&from, &Folder::new()).await;
    moves(&Folder::new(), &to).await;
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
