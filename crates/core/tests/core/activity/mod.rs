//! The projector, on random runs. Every surface encodes its activities, so this holds for all of them.

mod audit;
mod play;
mod positions;

use std::collections::BTreeSet;

use everthread_core::{
    activity::{Activity, ModelUsage, Projector},
    event::{Detached, Event},
    history::{Compaction, History, Record},
    id::Seq,
    message::{Lane, ModelName, Part, Role, Usage},
    run::Outcome,
};
use proptest::prelude::*;

use self::{
    audit::Audit,
    play::{moves, play},
};
use crate::scenes::{Scene, input, reply, user};

/// What a viewer makes of `events`, who joins after `before` and is then detached.
fn view(before: &History, events: &[Event]) -> Audit {
    let (mut projector, mut audit) = (Projector::after(before), Audit::default());
    events.iter().for_each(|event| projector.push(event, &mut |activity| audit.take(activity)));
    projector.detach(Detached::Moved, &mut |activity| audit.take(activity));
    audit
}

/// As a slow viewer gets them.
fn merged(events: &[Event]) -> Vec<Event> {
    let mut merged = Vec::new();
    for event in events {
        let is_absorbed = match (merged.last_mut(), event) {
            (Some(Event::Delta(last)), Event::Delta(next)) => last.absorb(next),
            _ => false,
        };
        merged.extend((!is_absorbed).then(|| event.clone()));
    }
    merged
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn all_that_is_opened_is_closed_wherever_a_viewer_joins_and_leaves(moves in moves(), from in 0..120_usize, length in 0..400_usize) {
        let (scene, moments) = play(&moves);
        let (first, before) = &moments[from % moments.len()];
        let events = &scene.events[*first..];
        prop_assert_eq!(view(before, &events[..length.min(events.len())]).open, BTreeSet::new());
    }

    #[test]
    fn a_replayed_turn_closes_all_that_it_opens_unless_it_is_still_running(moves in moves()) {
        let (scene, _) = play(&moves);
        for turn in scene.history.turns() {
            let mut audit = Audit::default();
            Projector::replay(&turn, &scene.thread, |_, activity| audit.take(activity));
            prop_assert_eq!(audit.open.is_empty(), !(turn.is_latest && scene.thread.segment().is_some()));
        }
    }

    #[test]
    fn the_same_text_stands_at_the_same_positions_however_deltas_arrive(moves in moves()) {
        let events = play(&moves).0.events;
        let is_delta = |event: &&Event| matches!(event, Event::Delta(_));
        let doubled: Vec<_> = events.iter().flat_map(|event| [Some(event), Some(event).filter(is_delta)]).flatten().cloned().collect();
        let replayed: Vec<_> = events.iter().filter(|event| !is_delta(event)).cloned().collect();
        let live = view(&History::default(), &events);
        for other in [merged(&events), doubled, replayed] {
            let other = view(&History::default(), &other);
            prop_assert_eq!((&other.texts, &other.outline), (&live.texts, &live.outline));
        }
    }
}

#[test]
fn a_runs_usage_counts_its_summaries_under_their_model() {
    let model = Some(ModelName { provider: "p".into(), model: "m".into() });
    let usage = Usage { input: 100, output: 1, ..Usage::default() };
    let summary = Compaction {
        speaker: Role::Assistant,
        keeps: Seq(1),
        summary: "notes".into(),
        usage: Some(usage),
        carried: Default::default(),
        model: model.clone(),
    };
    let mut scene = Scene::new();
    scene.start(input([user("hello")]));
    scene.commit(|change, _| change.append(&Lane::ROOT, Record::Compacted(summary)));
    scene.say(reply(vec![Part::Text("answer".into())]));
    scene.settle(Outcome::Completed);

    let (mut projector, mut told) = (Projector::default(), Vec::new());
    for event in &scene.events {
        projector.push(event, &mut |activity| {
            if let Activity::RunEnded(end) = activity {
                told.extend_from_slice(end.usage);
            }
        });
    }
    assert_eq!(told, [ModelUsage { model, usage: Usage { input: 110, output: 6, ..Usage::default() } }]);
}
