//! The rules of rewinds, shared state, corrections and hand-overs.

use everthread_core::{event::*, json::Object, message::*, run::*, thread::*};
use serde_json::{Value, json};

use crate::scenes::*;

fn text(said: &str) -> Message {
    reply(vec![Part::Text(said.into())])
}

fn visible(scene: &Scene) -> Vec<String> {
    scene.history.entries().iter().filter_map(|entry| Some(entry.visible_message()?.text().into_owned())).collect()
}

fn chat(turns: usize) -> Scene {
    let mut scene = Scene::new();
    for turn in 0..turns {
        scene.start(input([user(&format!("q{turn}"))]));
        scene.say(text(&format!("a{turn}")));
        scene.settle(Outcome::Completed);
    }
    scene
}

fn entry_of(scene: &Scene, said: &str) -> everthread_core::history::Entry {
    let mut entries = scene.history.entries().iter();
    entries.find(|entry| entry.message().is_some_and(|message| message.text() == said)).unwrap().as_ref().clone()
}

#[test]
fn a_rewind_writes_the_same_rows_however_much_it_removes() {
    let rows = |turns| {
        let mut scene = chat(turns);
        let rows = scene.redo(&entry_of(&scene, "q1"), user("edited")).len();
        assert_eq!(visible(&scene), ["q0", "a0", "edited"]);
        rows
    };
    assert_eq!(rows(2), rows(50));
}

#[test]
fn a_rewind_remembers_the_messages_of_the_rewinds_that_it_removes() {
    let mut scene = chat(3);
    let ids = ["q1", "a1", "q2", "a2"].map(|said| entry_of(&scene, said).message().unwrap().id.clone());
    scene.redo(&entry_of(&scene, "q2"), user("once"));
    scene.settle(Outcome::Completed);
    scene.redo(&entry_of(&scene, "q1"), user("twice"));
    let rewinds = Vec::from_iter(scene.history.entries().iter().filter_map(|entry| entry.rewind()));
    assert_eq!(rewinds.len(), 1);
    assert!(ids.iter().all(|id| rewinds[0].messages.contains(id)));
}

#[test]
fn a_fork_does_not_end_at_a_users_message_that_a_graph_has_written() {
    let mut scene = Scene::new();
    scene.start(RunInput { route: everthread_core::id::RouteKey::graph("chat"), ..input([user("q")]) });
    scene.say(Message { from_code: true, ..user("critique") });
    scene.say(text("a"));
    scene.settle(Outcome::Completed);
    assert_eq!(visible(&scene.fork(&entry_of(&scene, "q"))), ["q", "critique", "a"]);
}

#[test]
fn a_fork_ends_with_the_turn_of_any_of_its_messages() {
    let scene = chat(3);
    for said in ["q1", "a1"] {
        assert_eq!(visible(&scene.fork(&entry_of(&scene, said))), ["q0", "a0", "q1", "a1"]);
    }
}

#[test]
fn viewers_are_told_a_new_state_whole_and_then_only_what_changes() {
    let (mut scene, mut state) = (Scene::new(), SharedState::default());
    let mut told = |patch: Value| {
        scene.commit(|change, _| change.patch_state(&mut state, patch.as_object().unwrap(), false).unwrap());
        let Event::StateChanged(change) = scene.events.pop()? else { panic!("another event") };
        Some((Value::from(change.values.clone()), change.is_whole))
    };
    assert_eq!(told(json!({ "gone": null })), None);
    assert_eq!(told(json!({ "a": { "x": 1 }, "b": 2 })), Some((json!({ "a": { "x": 1 }, "b": 2 }), true)));
    assert_eq!(told(json!({ "a": { "y": null }, "b": 2 })), Some((json!({ "a": { "y": null } }), false)));
    assert_eq!(told(json!({ "b": null })), Some((json!({ "b": null }), false)));
    assert_eq!(Value::from(state.0), json!({ "a": { "y": null } }));
}

#[test]
fn a_state_may_reach_its_limit_and_not_pass_it() {
    let rows = |bytes: usize| {
        let patch = Object::from_iter([("k".into(), "x".repeat(bytes - r#"{"k":""}"#.len()).into())]);
        Scene::new().commit(|change, _| change.patch_state(&mut SharedState::default(), &patch, false)).len()
    };
    assert_eq!([SharedState::MAX_BYTES, SharedState::MAX_BYTES + 1].map(rows), [1, 0]);
}

#[test]
fn corrections_count_from_the_latest_input_and_within_one_attempt() {
    let mut scene = Scene::new();
    let correct = |scene: &mut Scene, reason: &str| {
        scene.say(text("wrong"));
        scene.say(Notice::Correction(reason.into()).into());
    };
    scene.start(input([user("hi")]));
    correct(&mut scene, "first");
    correct(&mut scene, "second");
    assert_eq!(scene.history.corrections(&Lane::ROOT), ["second", "first"]);
    scene.say(user("something else"));
    correct(&mut scene, "third");
    assert_eq!(scene.history.corrections(&Lane::ROOT), ["third"]);
    scene.settle(Outcome::failed(Cause::InvalidOutput, "no"));
    let route = scene.thread.route.clone().unwrap();
    scene.commit(|change, history| change.retry_run(route, &"replica".into(), history));
    assert!(scene.history.corrections(&Lane::ROOT).is_empty());
}

#[test]
fn a_model_that_hands_over_has_one_last_word() {
    let handed = |before: Vec<Part>| {
        let (mut scene, call) = (Scene::new(), call("handOver", "{}"));
        scene.start(input([user("A person, please")]));
        scene.say(reply([before, vec![Part::Call(call.clone())]].concat()));
        scene.commit(|change, _| change.hand_over(vec!["staff".into()], "asked"));
        scene.say(Message::result_of(&call, CallStatus::Completed, "done"));
        scene
    };
    let standing = |scene: &Scene| (scene.history.has_last_word(), scene.history.handed_over_in_silence());
    assert_eq!(standing(&handed(Vec::new())), (true, true));
    assert_eq!(standing(&handed(vec![Part::Text("One moment.".into())])), (true, false));
    let staffs = Message { author: Some("sam".into()), ..Message::from_text(Role::Assistant, "Sam here.") };
    for (next, expected) in [
        (staffs, (false, false)),
        (text("Bye."), (false, false)),
        (text(" "), (false, true)),
        (user("Hi?"), (false, true)),
    ] {
        let mut scene = handed(Vec::new());
        scene.say(next);
        assert_eq!(standing(&scene), expected);
    }
}

#[test]
fn a_message_whose_whole_answer_met_a_stop_counts_as_answered() {
    let sent = |finish| {
        let (mut scene, asked, mut answer) = (Scene::new(), user("hi"), text("Hello."));
        answer.reply.as_mut().unwrap().finish = finish;
        scene.start(input([asked.clone()]));
        scene.say(answer);
        scene.settle(Outcome::Cancelled);
        matches!(Sent::of(&asked.into(), &scene.history), Sent::Answered(_))
    };
    assert_eq!([Finish::Complete, Finish::Cancelled].map(sent), [true, false]);
}
