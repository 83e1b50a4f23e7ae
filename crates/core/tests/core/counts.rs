//! What the head and the call index say of a history, against the history itself.

use std::sync::Arc;

use everthread_core::{history::*, message::*, run::*};
use proptest::prelude::*;

use crate::scenes::*;

/// Makes one change, of a kind and to a message that the numbers choose.
fn play(scene: &mut Scene, queued: &mut Vec<Arc<Entry>>, kind: u8, n: usize) {
    let messages = Vec::from_iter(scene.history.entries().iter().filter(|entry| entry.message().is_some()).cloned());
    let chosen = messages.get(n % messages.len().max(1)).map(|entry| (entry, entry.message().unwrap()));
    let open = scene.history.open_calls().pop();
    match (kind, chosen, open) {
        (7, Some((entry, _)), _) if scene.thread.segment().is_none() && entry.opens_turn() && queued.is_empty() => {
            scene.redo(entry, user("edited"))
        }
        (8, Some((entry, _)), _) if scene.thread.segment().is_none() && queued.is_empty() => {
            *scene = scene.fork(entry);
            Vec::new()
        }
        _ if scene.thread.segment().is_none() => scene.start(input([user("hi")])),
        (0 | 9, ..) => scene.settle(Outcome::Completed),
        (1, ..) => scene.say(Message { silent: n.is_multiple_of(2), ..user(&"x".repeat(n)) }),
        (2, ..) => scene.commit(|change, _| queued.push(change.enqueue(Arc::new(user("later"))))),
        (3, ..) => scene.commit(|change, _| change.join(&std::mem::take(queued))),
        (4, Some((_, message)), _) => scene.commit(|change, history| change.delete_message(&message.id, history)),
        (5, Some((entry, message)), _) if message.role == Role::User => scene.commit(|change, history| {
            let updated = change.update_message(entry, Message { id: message.id.clone(), ..user(&"y".repeat(n % 3)) });
            if change.has_stale_preview(&updated) {
                change.renew_previews(history);
            }
        }),
        (6, _, Some(open)) => {
            let status = if n.is_multiple_of(2) { CallStatus::Unknown } else { CallStatus::Completed };
            scene.say(Message::result_of(&open.call, status, "result"))
        }
        _ => scene.say(reply(vec![Part::Call(call("tool", &format!(r#"{{"n":{}}}"#, n % 2)))])),
    };
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_heads_counts_and_previews_and_the_call_index_agree_with_the_history(moves in prop::collection::vec((0..10_u8, 0..50_usize), 1..60)) {
        let (mut scene, mut queued, mut index) = (Scene::new(), Vec::new(), CallIndex::default());
        for (kind, n) in moves {
            if matches!(kind, 7 | 8) && !scene.thread.is_busy() {
                // An index belongs to a runner, and none is at work across a rewind or a fork.
                index = CallIndex::default();
            }
play(&mut scene, &mut queued, kind, n);
            for open in scene.history.open_calls() {
                prop_assert_eq!(index.look_up(&scene.history, &open.call.id.clone()), CallState::Open(Box::new(open)));
            }
        }
        let (thread, all) = (scene.thread.clone(), [scene.history.entries(), &queued].concat());
        let size = |entries: &[Arc<Entry>]| entries.iter().map(|entry| entry.size()).sum::<usize>();
        let of_run = if thread.run.is_some() { size(scene.history.current_run()) } else { 0 };
        prop_assert_eq!((thread.extent.bytes, thread.extent.of_run), (size(&all), of_run));
        let count = |silent: bool| all.iter().filter_map(|entry| entry.message()).filter(|it| silent || !it.silent).count();
        prop_assert_eq!([false, true].map(|silent| thread.extent.messages(0, silent)), [count(false), count(true)]);
        scene.commit(|change, history| change.renew_previews(history));
        prop_assert_eq!((thread.opening, thread.preview), (scene.thread.opening, scene.thread.preview));
    }
}
