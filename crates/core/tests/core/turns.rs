//! Where a history is cut into turns, and how each turn ended.

use everthread_core::{history::History, message::*, run::*, thread::RunInput};

use crate::scenes::{Scene, call, input, reply, user};

/// Each turn as its opening words and its outcome.
fn turns(history: &History) -> Vec<(String, Option<Outcome>)> {
    let opening = |message: &Message| message.text().into_owned();
    let turns = history.turns().into_iter();
    turns
        .map(|turn| (turn.opening().map(opening).unwrap_or_default(), turn.end().map(|(end, _)| end.outcome.clone())))
        .collect()
}

fn failure() -> Outcome {
    Outcome::failed(Cause::Model, "down")
}

#[test]
fn a_failed_turn_stays_failed_whatever_the_next_input_begins_with() {
    let mut scene = Scene::new();
    scene.start(input([user("one")]));
    scene.settle(failure());
    scene.start(input([Message::from_text(Role::System, "note"), user("two")]));
    assert_eq!(turns(&scene.history), [("one".into(), Some(failure())), ("two".into(), None)]);
}

#[test]
fn a_run_without_a_message_is_a_turn_unless_it_answers_the_last_one_again() {
    let mut scene = Scene::new();
    for input in [input([user("one")]), input([])] {
        scene.start(input);
        scene.settle(failure());
    }
    scene.start(RunInput { same_turn: true, ..input([]) });
    scene.settle(Outcome::Completed);
    assert_eq!(turns(&scene.history), [("one".into(), Some(failure())), (String::new(), Some(Outcome::Completed))]);
}

#[test]
fn a_turn_that_was_resumed_and_then_joined_has_not_ended_on_its_park() {
    let mut scene = Scene::new();
    scene.start(input([user("one")]));
    scene.say(reply(vec![Part::Call(call("tool", "{}"))]));
    scene.park();
    scene.resume();
    scene.say(user("two"));
    scene.settle(Outcome::Completed);
    assert_eq!(turns(&scene.history), [("one".into(), None), ("two".into(), Some(Outcome::Completed))]);
}

#[test]
fn a_turn_whose_beginning_is_cut_off_is_left_out_unless_it_is_all_there_is() {
    let mut scene = Scene::new();
    scene.start(input([user("one")]));
    scene.say(reply(vec![Part::Text("answer".into())]));
    scene.settle(Outcome::Completed);
    let tail = |scene: &Scene| turns(&scene.history.entries()[2..].iter().cloned().collect());
    assert_eq!(tail(&scene), [(String::new(), Some(Outcome::Completed))]);
    scene.start(input([user("two")]));
    assert_eq!(tail(&scene), [("two".into(), None)]);
}
