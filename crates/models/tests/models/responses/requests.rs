//! What is sent.

use everthread_app::{Effort, Sampling, Secret};
use everthread_core::message::{Message, Part, Role, ToolSpec};
use everthread_models::ErrorKind::BadRequest;
use serde_json::{Value, json};

use super::{after, completed, function_call, message, reasoning, with};
use crate::{
    kit::*,
    server::{Answer, Server},
};

fn ok() -> Answer {
    Answer::ok(completed([message("ok")]))
}

fn refused(code: &str, words: &str) -> Answer {
    Answer::status(400, &[], json!({ "error": { "code": code, "message": words } }))
}

async fn sent(ask: Ask) -> Value {
    let (outcome, mut bodies) = ask.answered([ok()]).await;
    assert_eq!((outcome, bodies.len()), (said("ok"), 1));
    bodies.remove(0)
}

fn body(input: impl Into<Value>) -> Value {
    let (include, input) = (["reasoning.encrypted_content"], input.into());
    json!({ "model": "m", "stream": true, "store": false, "include": include, "input": input })
}

fn from_user(content: impl Into<Value>) -> Value {
    json!({ "type": "message", "role": "user", "content": content.into() })
}

fn output(call_id: &str, output: impl Into<Value>) -> Value {
    json!({ "type": "function_call_output", "call_id": call_id, "output": output.into() })
}

/// The parts that a response with these items is stored as.
async fn stored(items: &[Value]) -> Vec<Part> {
    after([user("hi")]).read(completed(items)).await.0.unwrap().parts
}

fn signed_call() -> [Value; 2] {
    [reasoning("rs_1", "secret"), with(function_call("a", "{}"), "id", "fc_1")]
}

#[tokio::test]
async fn the_base_url_works_with_or_without_its_version() {
    for path in ["", "/v1"] {
        let server = Server::start([ok()]).await;
        let ask = after([user("hi")]).with(|ask| ask.provider.api_key = Some(Secret::new("sk-1")));
        assert_eq!(ask.at(&format!("{}{path}", server.url)).await.0, said("ok"));
        let request = server.received().remove(0);
        assert_eq!((&*request.head[0], request.body), ("POST /v1/responses HTTP/1.1", body([from_user("hi")])));
        assert!(request.head.contains(&"authorization: Bearer sk-1".into()));
    }
}

#[tokio::test]
async fn options_and_loose_tools_are_sent() {
    let ask = after([user("hi")]).with(|ask| {
        ask.system = "Be brief.".into();
        ask.sampling = Sampling { temperature: Some(0.5), max_output_tokens: Some(99), reasoning: Some(Effort::Low) };
        let parameters = json!({ "$schema": "x", "type": "object" });
        ask.tools = vec![ToolSpec { description: "Finds.".into(), parameters, ..tool("notes.find") }];
        ask.profile.extra_body = json!({ "reasoning": { "effort": "xhigh" }, "input": 0 }).as_object().unwrap().clone();
    });
    let body = json!({
        "model": "m", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
        "instructions": "Be brief.", "temperature": 0.5, "max_output_tokens": 99,
        "reasoning": { "effort": "xhigh", "summary": "auto" }, "input": [from_user("hi")],
        "tools": [{
            "type": "function", "name": "notes_find", "description": "Finds.", "parameters": { "type": "object" },
            "strict": false,
        }],
    });
    assert_eq!(sent(ask).await, body);
}

#[tokio::test]
async fn a_reply_goes_back_to_its_issuer_as_it_came_and_to_others_bare() {
    let phased = |text, id, phase| with(with(message(text), "id", id), "phase", phase);
    let [thought, call] = signed_call();
    let first = with(reasoning("rs_0", "early"), "summary", json!([{ "type": "summary_text", "text": "Hm" }]));
    let items = [first, phased("é", "msg_1", "commentary"), phased("b", "msg_2", "final_answer"), thought, call];
    let parts = stored(&[&items[..], &[reasoning("rs_2", "leads nowhere")]].concat()).await;

    let own = [&[from_user("hi")], &items[..], &[output("a", "done")]].concat();
    assert_eq!(sent(after(round("p", parts.clone()))).await, body(own));
    let bare = [from_user("hi"), message("é\n\nb"), function_call("a", "{}"), output("a", "done")];
    assert_eq!(sent(after(round("other", parts))).await, body(bare));
}

#[tokio::test]
async fn reasoning_is_dropped_with_the_call_that_it_led_to() {
    let mut parts = stored(&signed_call()).await;
    parts[0] = text("a");
    assert_eq!(sent(after(round("p", parts))).await, body([from_user("hi"), message("a")]));
}

#[tokio::test]
async fn a_history_from_another_api_is_made_acceptable() {
    let replay = Part::Replay(json!({ "reasoning_details": [] }));
    let mut history = round("p", [thought("hm"), call(&"x".repeat(65), "f", r#"{"cut"#), replay]);
    history.extend([reply_by("p", [text("")]), Message::from_text(Role::System, "note")]);
    let sent = sent(after(history)).await;
    let id = sent["input"][1]["call_id"].as_str().unwrap();
    let note = json!({ "type": "message", "role": "system", "content": "note" });
    assert_eq!((id.len(), &sent), (9, &body([from_user("hi"), function_call(id, "{}"), output(id, "done"), note])));
}

#[tokio::test]
async fn refused_reasoning_is_left_out_once() {
    let ask = after(round("p", stored(&signed_call()).await));
    let bare = body([from_user("hi"), function_call("a", "{}"), output("a", "done")]);
    for (code, words) in [
        ("invalid_encrypted_content", "It could not be verified."),
        ("", "Item 'rs_1' of type 'reasoning' was provided without its required following item."),
        ("", "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."),
    ] {
        let (outcome, bodies) = ask.answered([refused(code, words)]).await;
        assert_eq!((outcome, &bodies[1..]), (failed(BadRequest, words), std::slice::from_ref(&bare)));
    }
}

#[tokio::test]
async fn summaries_and_encryption_are_given_up_where_they_are_refused() {
    let answers = [
        refused("unsupported_value", "Your organization must be verified to generate reasoning summaries."),
        refused("", "Encrypted content is not supported with this model."),
        ok(),
    ];
    let ask = after([user("hi")]).with(|ask| ask.sampling.reasoning = Some(Effort::High));
    let (outcome, bodies) = ask.answered(answers).await;
    let last = json!({
        "model": "m", "stream": true, "store": false, "reasoning": { "effort": "high" }, "input": [from_user("hi")],
    });
    assert_eq!((outcome, &bodies[2..]), (said("ok"), &[last][..]));
}

#[tokio::test]
async fn images_and_files_go_in_messages_and_in_results() {
    let mut history = round("p", [call("a", "f", "{}")]);
    history[0].parts.extend([file("a.pdf", "application/pdf", "UA=="), file("a.txt", "text/plain", "aGk=")]);
    history[2].parts.extend([file("a.png", "image/png", "UE5H"), file("a.wav", "audio/wav", "UA==")]);
    let words = |text| json!({ "type": "input_text", "text": text });
    let pdf = json!({ "type": "input_file", "filename": "a.pdf", "file_data": "data:application/pdf;base64,UA==" });
    let image = json!({ "type": "input_image", "image_url": "data:image/png;base64,UE5H", "detail": "auto" });
    let input = [
        from_user([words("hi"), pdf, words("[File a.txt (text/plain)]\nhi")]),
        function_call("a", "{}"),
        output("a", [words("done"), image, words("[File a.wav (audio/wav), not shown]")]),
    ];
    assert_eq!(sent(after(history)).await, body(input));
}
