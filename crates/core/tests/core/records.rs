//! The records of runs, as the rules write them and as the upgrade rebuilds them.

use everthread_core::{id::*, message::*, run::*, thread::*, time::*};
use proptest::prelude::*;

use crate::scenes::*;

fn written(changes: Vec<RowChange>) -> Vec<RunRecord> {
    changes.into_iter().filter_map(|change| if let RowChange::Run(run) = change { Some(*run) } else { None }).collect()
}

fn statuses(changes: Vec<RowChange>) -> Vec<RunStatus> {
    written(changes).iter().map(|run| run.status).collect()
}

fn asks(scene: &mut Scene) -> Vec<RowChange> {
    scene.say(reply(vec![Part::Call(call("work", "{}"))]));
    scene.park()
}

#[test]
fn a_record_is_written_when_its_status_changes_and_only_then() {
    use RunStatus::*;
    let mut scene = Scene::new();
    assert_eq!(statuses(scene.start(input([user("hi")]))), [Running]);
    assert_eq!(statuses(scene.say(reply(vec![Part::Text("Hm.".into())]))), []);
    assert_eq!(statuses(scene.commit(|change, _| change.sleep_run(Micros(9)))), [Sleeping]);
    assert_eq!(statuses(scene.commit(|change, _| change.claim_run(&"a".into()))), [Running]);
    assert_eq!(statuses(scene.commit(|change, _| change.claim_run(&"b".into()))), []);
    assert_eq!(statuses(asks(&mut scene)), [Waiting]);
    assert_eq!(statuses(scene.resume()), [Running]);
    assert_eq!(statuses(scene.settle(Outcome::StepLimit(2))), [Failed]);
    assert_eq!(
        statuses(scene.commit(|change, history| change.retry_run(RouteKey::agent("chat"), &"a".into(), history))),
        [Running]
    );
    assert_eq!(statuses(asks(&mut scene)), [Waiting]);
    assert_eq!(statuses(scene.start(input([user("other")]))), [Cancelled, Running]);
}

#[test]
fn a_run_that_waits_only_for_its_client_is_completed_when_that_is_given_up() {
    let mut scene = Scene::new();
    scene.start(input([user("hi")]));
    scene.say(reply(vec![Part::Call(call("client_pick", "{}"))]));
    assert_eq!(statuses(scene.commit(|change, history| change.park_run(Vec::new(), history))), [RunStatus::Waiting]);
    assert_eq!(statuses(scene.commit(ThreadChange::expire_client_calls)), [RunStatus::Completed]);
}

#[test]
fn runs_that_interrupt_queue_in_their_order_ahead_of_the_others() {
    let mut scene = Scene::new();
    scene.start(input([]));
    for (id, preempts) in [("c", false), ("a", true), ("d", false), ("b", true)] {
        let run = RunInput { id: id.into(), ..input([]) };
        scene.commit(|change, _| if preempts { change.queue_run_first(run) } else { change.queue_run(run) });
    }
    let order: Vec<_> = scene.thread.queued_runs.iter().map(|place| place.run.as_str()).collect();
    assert_eq!((order, scene.thread.segment().unwrap().stopping), (vec!["a", "b", "c", "d"], true));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_upgrade_rebuilds_the_records_that_the_rules_wrote(moves in prop::collection::vec(0..6u8, 1..30)) {
        let (mut scene, mut records) = (Scene::new(), Vec::<RunRecord>::new());
        for next in moves {
            let changes = match (scene.thread.segment().is_some(), next) {
                (false, 0..3) if scene.thread.is_parked() => scene.resume(),
                (false, _) => scene.start(input([user("hi")])),
                (true, 0) => scene.say(reply(vec![Part::Text("So.".into())])),
                (true, 1 | 2) => asks(&mut scene),
                (true, 3) => scene.settle(Outcome::Completed),
                (true, 4) => scene.settle(Outcome::failed(Cause::Model, "no")),
                (true, _) => scene.settle(Outcome::Cancelled),
            };
            for record in written(changes).into_iter().chain(scene.thread.run.clone()) {
                records.retain(|earlier| earlier.id != record.id);
                records.push(record);
            }
        }
        let mut upgrade = Upgrade::of(Thread { run: None, ..scene.thread.clone() });
        scene.history.entries().iter().for_each(|entry| upgrade.take(entry));
        let (upgraded, _) = upgrade.finish();
        prop_assert_eq!((&upgraded.thread.extent, upgraded.thread.run_anchor), (&scene.thread.extent, scene.thread.run_anchor));
        let gist = |run: RunRecord| (run.id, run.status, run.usage, run.answer, run.failure, run.started_at, run.ended_at.is_some());
        let (rebuilt, records) = (written(upgraded.changes).into_iter().map(gist), records.into_iter().map(gist));
        prop_assert_eq!(rebuilt.collect::<Vec<_>>(), records.collect::<Vec<_>>());
        prop_assert_eq!(upgraded.thread.run.map(gist), scene.thread.run.map(gist));
    }
}
