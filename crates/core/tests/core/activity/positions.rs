//! A client that comes back with a position gets all that it lacks, and nothing else.

use everthread_core::{
    activity::{Activity, MessageRef, MessageSource, Position, Positions, Projector},
    event::Event,
    history::{Entry, Record},
    id::Seq,
    message::{Channel, Lane, Part, Role, Writing},
    time::Micros,
};
use proptest::prelude::*;

use super::{
    merged,
    play::{moves, play_in_turn},
};
use crate::scenes::reply;

/// The frames of a protocol that shows text, and marks each message's start and end and each result.
fn frames(events: &[Event], mut positions: Positions) -> Vec<(Position, String)> {
    let (mut projector, mut frames) = (Projector::default(), Vec::new());
    for event in events {
        projector.push(event, &mut |activity| {
            positions.place(activity, &mut |activity, marks| {
                let frame = match activity {
                    Activity::PartDelta { channel: Channel::Text, text, .. } => text.into(),
                    Activity::MessageStarted(message) => format!("<{}>", message.id),
                    Activity::MessageEnded(message) => format!("</{}>", message.id),
                    Activity::CallStarted(call) => format!("<{}/>", call.call.id),
                    Activity::RunEnded(_) => "<end/>".into(),
                    _ => return,
                };
                frames.extend(marks.take().map(|position| (position, frame)));
            });
        });
    }
    frames
}

fn joined(frames: &[(Position, String)]) -> String {
    frames.iter().map(|(_, frame)| frame.as_str()).collect()
}

/// The events of a random run, less the deltas of replies that were lost, and the same as they are replayed.
fn live_and_replayed(events: &[Event]) -> [Vec<Event>; 2] {
    let is_stored = |id| {
        events.iter().any(|it| matches!(it, Event::Stored(entry) if entry.message().is_some_and(|it| it.id == id)))
    };
    let live =
        events.iter().filter(|event| !matches!(event, Event::Delta(delta) if !is_stored(delta.writing.id.clone())));
    [live.cloned().collect(), events.iter().filter(|event| !matches!(event, Event::Delta(_))).cloned().collect()]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_stream_goes_on_from_any_of_its_positions_however_its_deltas_arrive(moves in moves(), cut in 0..400_usize) {
        let [live, replayed] = live_and_replayed(&play_in_turn(&moves));
        let whole = frames(&live, Positions::after(None));
        prop_assert!(whole.is_sorted_by(|earlier, later| earlier.0 < later.0));
        let had = &whole[..cut % (whole.len() + 1)];
        for again in [merged(&live), replayed] {
            let rest = frames(&again, Positions::after(had.last().map(|(position, _)| *position)));
            prop_assert_eq!(joined(had) + &joined(&rest), joined(&whole));
        }
    }

    #[test]
    fn fixed_pieces_are_the_same_frames_however_deltas_arrive(moves in moves()) {
        let [live, replayed] = live_and_replayed(&play_in_turn(&moves));
        let fixed = |events: &[Event]| frames(events, Positions::after(None).in_fixed_pieces());
        prop_assert_eq!(joined(&fixed(&live)), joined(&frames(&live, Positions::after(None))));
        prop_assert_eq!(fixed(&replayed), fixed(&live));
        prop_assert_eq!(fixed(&merged(&live)), fixed(&live));
    }
}

/// The new text of one reply that comes in these pieces, with each piece's position, and whether it is rewritten.
fn told(pieces: &[&str], seen: Option<Position>) -> (Vec<(Position, String)>, bool) {
    let stored = reply(vec![Part::Text(pieces.concat())]);
    let (provider, model, lane) = (String::new(), String::new(), Lane::ROOT);
    let writing =
        Writing { id: stored.id.clone(), role: Role::Assistant, lane, started_at: Micros(0), provider, model };
    let record = Record::Message(stored.into());
    let entry = Entry { seq: Seq(3), at: Micros(0), lane: Lane::ROOT, record };
    let (message, channel) = (MessageRef::from(&writing), &Channel::Text);
    let end = MessageRef { source: MessageSource::Stored(&entry, entry.message().unwrap()), ..message };

    let start = [Activity::MessageStarted(message), Activity::PartStarted { message, channel, is_empty: false }];
    let deltas = pieces.iter().map(|text| Activity::PartDelta { message, channel, offset: 0, text });
    let (mut positions, mut new, mut is_rewritten) = (Positions::after(seen), Vec::new(), false);
    for activity in start.into_iter().chain(deltas).chain([Activity::MessageEnded(end)]) {
        positions.place(activity, &mut |activity, marks| match activity {
            Activity::PartDelta { text, .. } => new.extend(marks.take().map(|position| (position, text.into()))),
            _ => is_rewritten = marks.is_rewritten(),
        });
    }
    (new, is_rewritten)
}

#[test]
fn a_reply_that_is_written_anew_goes_on_only_if_it_begins_the_same() {
    let seen = Some(told(&["It is ", "sun"], None).0[1].0);
    for (anew, rest, is_rewritten) in [
        (&["It is sunny."][..], "ny.", false),
        (&["It", " is sun", "ny."], "ny.", false),
        (&["It is raining."], "", true),
        (&["No."], "", true),
        (&["It is su€ or so"], "", true),
    ] {
        let (new, told_so) = told(anew, seen);
        assert_eq!((joined(&new).as_str(), told_so), (rest, is_rewritten), "{anew:?}");
    }
}
