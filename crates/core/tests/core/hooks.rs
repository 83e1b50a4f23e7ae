//! What hooks may return, and how their stored verdict bears on a call.

use std::sync::Arc;

use everthread_core::{history::*, hook::*, interrupt::*, json::Object, message::*, time::Micros};
use serde_json::{Value, json};

use crate::scenes::{Scene, call, input, reply, user};

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

fn request(message: &str, by: &[&str]) -> ConsentRequest {
    ConsentRequest { message: message.into(), by: by.iter().map(|&role| role.into()).collect() }
}

fn model_input(parts: Vec<Part>) -> ModelInput<'static> {
    ModelInput { system: "Be brief.".into(), messages: vec![Arc::new(user("Hello")), Arc::new(reply(parts))] }
}

fn parts_after(parts: Vec<Part>, content: &str) -> Vec<Part> {
    let messages = json!([{ "role": "user", "content": "Hello" }, { "role": "assistant", "content": content }]);
    match model_input(parts).amend(json!({ "messages": messages })).unwrap() {
        ModelVerdict::Send(input) => input.messages[1].parts.clone(),
        ModelVerdict::Reply(reply) => panic!("the hook replied {reply}"),
    }
}

#[test]
fn a_rewritten_message_keeps_its_calls_loses_its_signature_and_is_never_empty() {
    let (text, calling) = (|text: &str| Part::Text(text.into()), Part::Call(call("tool", "{}")));
    let signed = vec![text("old"), calling.clone(), Part::Replay(json!({}))];
    assert_eq!(parts_after(signed.clone(), "old"), signed);
    assert_eq!(parts_after(signed.clone(), "new"), [text("new"), calling.clone()]);
    assert_eq!(parts_after(signed, ""), [calling]);
    assert_eq!(parts_after(vec![text("old")], " "), [text("(left out)")]);
}

#[test]
fn before_model_may_return_its_request_and_nothing_of_another_shape() {
    let given = || model_input(vec![Part::Text("Hi".into())]);
    for returned in [Value::Null, json!({}), given().shown(Purpose::Reply)] {
        let Ok(ModelVerdict::Send(sent)) = given().amend(returned) else { panic!("nothing was changed") };
        assert_eq!(sent.shown(Purpose::Reply), given().shown(Purpose::Reply));
    }
    let said = |role| json!({ "role": role, "content": "" });
    for wrong in [
        json!(["system"]),
        json!({ "sytem": "" }),
        json!({ "system": null }),
        json!({ "reply": " " }),
        json!({ "messages": [said("user")] }),
        json!({ "messages": [said("user"), said("system")] }),
    ] {
        assert!(given().amend(wrong.clone()).is_err(), "{wrong}");
    }
}

#[test]
fn a_tool_hooks_verdict_is_understood_in_full_or_refused() {
    let asking = ToolVerdict::Pass { args: Some(Object::new()), request: Some(request("Sure?", &["staff"])) };
    assert_eq!(ToolVerdict::read(json!({ "args": {}, "ask": "Sure?", "by": "staff" })), Ok(asking));
    assert_eq!(ToolVerdict::read(json!({ "args": {}, "deny": "No" })), Ok(ToolVerdict::Deny("No".into())));
    let long = ToolVerdict::read(json!({ "deny": "no".repeat(5000) }));
    assert!(matches!(long, Ok(ToolVerdict::Deny(reason)) if reason.len() < 5000 && reason.ends_with('…')));
    for wrong in [
        json!(false),
        json!({ "deny": true }),
        json!({ "deny": null }),
        json!({ "args": [] }),
        json!({ "by": ["staff"] }),
        json!({ "ask": "Sure?", "by": [] }),
    ] {
        assert!(ToolVerdict::read(wrong.clone()).is_err(), "{wrong}");
    }
    assert_eq!(replaced_result(Value::Null), Ok(None));
    assert_eq!(replaced_result(json!({ "result": null })), Ok(Some(Value::Null)));
    assert!(replaced_result(json!({ "result": 1, "more": 2 })).is_err());
}

#[test]
fn questions_for_the_same_people_become_one() {
    let mut screening = Screening::of("c".into());
    [request("A", &[]), request("B", &["staff"]), request("C", &[])].into_iter().for_each(|it| screening.ask(it));
    assert_eq!(screening.requests, [request("A\nC", &[]), request("B", &["staff"])]);
}

#[test]
fn a_call_is_screened_once_and_again_after_an_edit_and_its_arguments_go_with_it() {
    let (mut scene, call) = (Scene::new(), call("tool", "{}"));
    let asking = reply(vec![Part::Call(call.clone())]);
    let state = |scene: &Scene| {
        let open = scene.history.open_calls().remove(0);
        (open.is_unscreened(), json!(open.edited_args()))
    };
    let store = |scene: &mut Scene, record| scene.commit(|change, _| change.append(&Lane::ROOT, record));
    scene.start(input([user("Hello")]));
    scene.say(asking.clone());
    assert_eq!(state(&scene), (true, Value::Null));

    let (hooks, edited) = (json!({ "from": "the hook" }), json!({ "from": "an approver" }));
    let screening = Screening { args: Some(object(hooks.clone())), ..Screening::of(call.id.clone()) };
    store(&mut scene, Record::Screened(screening.into()));
    scene.park();
    assert_eq!(state(&scene), (false, hooks));

    let interrupt = scene.thread.interrupts[0].clone();
    let args = Some(object(edited.clone()));
    let answer = Answer { args, ..Answer::new(interrupt.id.clone(), Choice::Once) };
    store(&mut scene, Record::Decided(interrupt.decided(answer, Decider::User("u".into()), Micros(0)).into()));
    assert_eq!(state(&scene), (true, edited.clone()));
    store(
        &mut scene,
        Record::Screened(Screening { edit: Some(interrupt.id.clone()), ..Screening::of(call.id) }.into()),
    );
    assert_eq!(state(&scene), (false, edited));

    scene.commit(|change, history| change.delete_message(&asking.id, history));
    assert!(!json!(scene.history.entries()).to_string().contains("the hook"));
}
