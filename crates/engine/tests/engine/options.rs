//! A submission's options in combinations that no surface uses yet.

use std::sync::Arc;

use everthread_core::{
    event::{Detached, Event},
    id::RouteKey,
    message::{Message, Role},
    run::{Outcome, RunStatus},
    user::User,
};
use everthread_engine::{Accepted, Caller, Dedupe, Engine, IfBusy, Input, OnDisconnect, Submission};

use crate::world::{Move, World, followed, submit};

fn queued(text: &str) -> Submission {
    let message = Message { id: text.into(), ..Message::from_text(Role::User, text) };
    let input = Input { messages: vec![Arc::new(message)], ..Input::default() };
    Submission { route: Some(RouteKey::agent("chat")), input, if_busy: IfBusy::Enqueue, ..followed() }
}

fn caller() -> Caller {
    User::local().into()
}

/// An engine whose thread has a run that hangs.
async fn busy() -> (World, Engine, Accepted) {
    let world = World::new([Move::HangMidway]);
    let engine = Engine::start(world.open_store(), world.catalog()).await.unwrap();
    let first = submit(&engine, queued("first")).await.unwrap();
    world.until_hanging(|count| count == 1).await;
    (world, engine, first)
}

#[tokio::test]
async fn the_viewer_of_a_queued_run_hears_that_run_alone() {
    let (_world, engine, first) = busy().await;
    let second = submit(&engine, queued("second")).await.unwrap();
    engine.cancel_run(&caller(), &first.run.unwrap()).await.unwrap();

    let (mut viewer, mut events) = (second.stream.unwrap().viewer, Vec::new());
    while !matches!(events.last(), Some(Event::Settled(..))) {
        events.extend(viewer.next().await.unwrap());
    }
    let (Some(Event::Stored(start)), Some(Event::Settled(end, _))) = (events.first(), events.last()) else {
        panic!("{events:?}")
    };
    let segment = second.run.unwrap().first_segment();
    assert_eq!((&start.segment_start().unwrap().segment, &end.segment), (&segment, &segment));
    assert_eq!(end.outcome, Outcome::Completed);
}

#[tokio::test]
async fn a_disconnect_cancels_the_queued_run_and_not_the_one_in_flight() {
    let (_world, engine, first) = busy().await;
    let second = submit(&engine, Submission { on_disconnect: OnDisconnect::Cancel, ..queued("second") }).await.unwrap();
    drop(second.stream);
    let second = engine.await_run(&caller(), &second.run.unwrap(), std::time::Duration::from_secs(60)).await.unwrap();
    let first = engine.run(&caller(), &first.run.unwrap()).await.unwrap();
    assert_eq!([first.record.status, second.record.status], [RunStatus::Running, RunStatus::Cancelled]);
}

#[tokio::test]
async fn a_message_sent_again_finds_its_queued_run() {
    let (_world, engine, _first) = busy().await;
    let send = async || submit(&engine, Submission { dedupe: Dedupe::MessageIds, ..queued("second") }).await.unwrap();
    let (once, again) = (send().await, send().await);
    assert_eq!(once.run, again.run);
    engine.cancel_run(&caller(), &once.run.unwrap()).await.unwrap();
    assert_eq!(again.stream.unwrap().viewer.settled().await.err(), Some(Detached::Withdrawn));
}
