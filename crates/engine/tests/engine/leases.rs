//! What a run does when the store has other news than it expects.

use everthread_core::{
    event::Detached,
    message::{Message, Role},
    run::Outcome,
    thread::ThreadChange,
    time::Micros,
};
use everthread_engine::{Engine, Error};
use everthread_store::Store;
use futures_util::FutureExt;

use crate::{
    faults::Fault,
    world::{Move, World, for_read, send, thread_id},
};

fn hello() -> Message {
    Message::from_text(Role::User, "hello")
}

#[tokio::test]
async fn a_run_whose_lease_was_taken_writes_nothing_and_starts_no_tool() {
    let world = World::new([Move::Call(vec![("once", "{}")])]);
    let store = world.open_store();
    let engine = Engine::start(store.clone(), world.catalog()).await.unwrap();
    // The first attempt to store the reply fails, and another replica gets in before the second.
    store.arm(Some((Fault::Refuse, 1)));
    let viewer = send(&engine, hello()).await.unwrap();
    let mut takeover = ThreadChange::update(store.threads().head(&thread_id()).await.unwrap().unwrap(), Micros::now());
    takeover.claim_run(&"other".into());
    store.commit((&takeover).into()).await.unwrap();

    assert_eq!(viewer.settled().await.err(), Some(Detached::Moved));
    assert_eq!(store.threads().head(&thread_id()).await.unwrap(), Some(takeover.thread));
    assert_eq!(world.trace.lock().starts, []);
}

#[tokio::test]
async fn a_run_waits_out_a_failed_write_without_asking_the_model_again() {
    let world = World::new([Move::Say, Move::Fail]);
    let store = world.open_store();
    let engine = Engine::start(store.clone(), world.catalog()).await.unwrap();
    store.arm(Some((Fault::Refuse, 1)));
    assert_eq!(send(&engine, hello()).await.unwrap().settled().await.unwrap().0.outcome, Outcome::Completed);
}

#[tokio::test]
async fn a_message_that_could_not_be_stored_is_refused_and_leaves_nothing() {
    let world = World::new([]);
    let store = world.open_store();
    let engine = Engine::start(store.clone(), world.catalog()).await.unwrap();
    store.arm(Some((Fault::Refuse, 0)));
    assert!(send(&engine, hello()).await.is_err_and(|error| error.is_outage()));
    assert!(matches!(for_read(&engine).await, Err(Error::ThreadNotFound)));
}

#[tokio::test]
async fn a_caller_who_leaves_during_admission_leaves_no_run_unattended() {
    let world = World::new([]);
    let store = world.open_store();
    let engine = Engine::start(store.clone(), world.catalog()).await.unwrap();
    let mut sending = Box::pin(send(&engine, hello()));
    while store.threads().head(&thread_id()).await.unwrap().is_none() && (&mut sending).now_or_never().is_none() {}
    drop(sending);

    while engine.active_threads() > 0 {
        tokio::task::yield_now().await;
    }
    let thread = for_read(&engine).await.unwrap();
    assert_eq!(thread.head().state, everthread_core::thread::State::Settled(Outcome::Completed));
}
