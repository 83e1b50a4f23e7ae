//! Answers that must match a schema: how each API is asked, and how a reply is read.

use everthread_app::{Api, Effort, Schema, StructuredOutput, Thinking};
use everthread_models::{Client, ErrorKind::BadRequest, read_output};
use serde_json::{Value, json};

use crate::{
    kit::*,
    server::{Answer, Server},
};

/// Each API, with where its body has the format and the system prompt.
const APIS: [(Api, &str, &str); 4] = [
    (Api::OpenAiChat, "/response_format", "/messages/0/content"),
    (Api::OpenAiResponses, "/text/format", "/instructions"),
    (Api::Anthropic, "/output_config/format", "/system/0/text"),
    (Api::Gemini, "/generationConfig", "/systemInstruction/parts/0/text"),
];

fn order() -> Value {
    let properties =
        json!({ "id": { "type": "string", "pattern": "^A" }, "count": { "type": "integer", "minimum": 1 } });
    json!({ "type": "object", "properties": properties, "required": ["id"] })
}

fn closed(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn or_null(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "type": "null" }] })
}

fn asking(api: Api, schema: Value) -> Ask {
    ask().with(|ask| (ask.provider.api, ask.output) = (api, Some(Schema::new(schema).unwrap())))
}

fn refusal() -> Answer {
    Answer::status(400, &[], "no")
}

async fn first_body(ask: Ask) -> Value {
    ask.answered([refusal()]).await.1.remove(0)
}

/// What each API is sent in its own mode, or null.
async fn formats(schema: Value) -> [Value; 4] {
    let mut formats = [const { Value::Null }; 4];
    for (format, (api, pointer, _)) in formats.iter_mut().zip(APIS) {
        *format = first_body(asking(api, schema.clone())).await.pointer(pointer).cloned().unwrap_or_default();
    }
    formats
}

fn read(schema: &Value, text: impl ToString) -> Result<Value, String> {
    read_output(&text.to_string(), &Schema::new(schema.clone()).unwrap())
}

#[tokio::test]
async fn each_api_is_asked_in_its_own_mode() {
    let (id, count) = (json!({ "type": "string" }), json!({ "type": "integer", "minimum": 1 }));
    let strict = closed(json!({ "id": id, "count": or_null(count.clone()) }), &["id", "count"]);
    let unbounded = closed(json!({ "id": id, "count": { "type": "integer" } }), &["id"]);
    let bounded = closed(json!({ "id": id, "count": count }), &["id"]);
    let expected = [
        json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": strict } }),
        json!({ "type": "json_schema", "name": "answer", "strict": true, "schema": strict }),
        json!({ "type": "json_schema", "schema": unbounded }),
        json!({ "responseMimeType": "application/json", "responseJsonSchema": bounded }),
    ];
    assert_eq!(formats(order()).await, expected);
}

#[tokio::test]
async fn claudes_effort_and_format_share_one_field() {
    let ask = asking(Api::Anthropic, order()).with(|ask| {
        (ask.sampling.reasoning, ask.profile.abilities.thinking) = (Some(Effort::High), Some(Thinking::Adaptive));
    });
    let config = &first_body(ask).await["output_config"];
    assert_eq!((&config["effort"], &config["format"]["type"]), (&json!("high"), &json!("json_schema")));
}

#[tokio::test]
async fn an_answer_that_is_no_object_is_wrapped_where_the_api_needs_one() {
    let list = json!({ "type": "array", "items": { "enum": ["a", "b"] } });
    let typed = json!({ "type": "array", "items": { "type": "string", "enum": ["a", "b"] } });
    let wrapped = closed(json!({ "wrapped_answer": typed }), &["wrapped_answer"]);
    let [_, responses, claude, gemini] = formats(list.clone()).await;
    assert_eq!([&responses["schema"], &claude["schema"], &gemini["responseJsonSchema"]], [&wrapped, &wrapped, &typed]);
    for reply in [json!({ "wrapped_answer": ["a"] }), json!(["a"])] {
        assert_eq!(read(&list, reply), Ok(json!(["a"])));
    }
    let (own, reply) = (json!({ "properties": { "wrapped_answer": {} } }), json!({ "wrapped_answer": 1 }));
    assert_eq!(read(&own, &reply), Ok(reply));
}

#[tokio::test]
async fn what_a_strict_mode_cannot_express_is_sent_loosely_or_in_the_prompt_alone() {
    let map = json!({ "type": "object", "additionalProperties": { "type": "integer" } });
    let [_, responses, claude, gemini] = formats(map.clone()).await;
    assert_eq!(responses, json!({ "type": "json_schema", "name": "answer", "strict": false, "schema": map }));
    assert_eq!((claude, &gemini["responseJsonSchema"]), (Value::Null, &map));

    let any_json = json!({ "responseMimeType": "application/json" });
    assert_eq!(formats(json!({ "type": "array" })).await, [Value::Null, Value::Null, Value::Null, any_json]);
}

#[tokio::test]
async fn references_lead_into_defs_and_claude_gets_no_recursion() {
    let next = json!({ "$ref": "#/definitions/Node", "description": "The next." });
    let node = json!({ "type": "object", "properties": { "next": next } });
    let [_, responses, claude, _] =
        formats(json!({ "$ref": "#/definitions/Node", "definitions": { "Node": node } })).await;
    let mut strict = closed(json!({ "next": or_null(json!({ "$ref": "#/$defs/part0" })) }), &["next"]);
    strict["$defs"] = json!({ "part0": strict });
    assert_eq!((&responses["schema"], claude), (&strict, Value::Null));
}

#[tokio::test]
async fn after_a_refusal_the_schema_is_only_in_the_prompt() {
    for (api, format, system) in APIS {
        let ask = asking(api, order()).with(|ask| (ask.system, ask.tools) = ("Be brief.".into(), vec![tool("f")]));
        let (outcome, bodies) = ask.answered([refusal()]).await;
        let has_format: Vec<_> = bodies.iter().map(|body| body.pointer(format).is_some()).collect();
        assert_eq!((outcome, has_format), (failed(BadRequest, "no"), vec![true, false]), "{format}");
        for body in bodies {
            let prompt = body.pointer(system).unwrap().as_str().unwrap();
            assert!(prompt.starts_with("Be brief.\n\n") && prompt.contains(&order().to_string()), "{prompt}");
            assert!(prompt.ends_with(r#"{"id": ..., "count": ...}"#), "{prompt}");
            assert!(body["tools"].is_array());
        }
    }
}

#[tokio::test]
async fn a_refusal_is_remembered_for_that_schema_alone() {
    let server = Server::start([refusal(), says("{}")]).await;
    let model = Client::default().model(&[ask().model(&server.url)]);
    for schema in [order(), order(), json!({ "type": "object" })] {
        let ask = asking(Api::OpenAiChat, schema);
        assert_eq!(model.generate(&ask.request(), &mut Recorder::default()).await, said("{}"));
    }
    let has_format: Vec<_> = server.bodies().iter().map(|body| body.get("response_format").is_some()).collect();
    assert_eq!(has_format, [true, false, false, true]);
}

#[tokio::test]
async fn llama_cpp_is_asked_again_without_the_format_if_there_are_tools() {
    let answer = Answer::status(200, &["server: llama.cpp"], word("{}") + &finish("stop") + DONE);
    for (tools, expected) in [(vec![], &[true][..]), (vec![tool("f")], &[true, false])] {
        let ask = asking(Api::OpenAiChat, order()).with(|ask| ask.tools = tools);
        let (outcome, bodies) = ask.answered([answer.clone()]).await;
        let has_format: Vec<_> = bodies.iter().map(|body| body.get("response_format").is_some()).collect();
        assert_eq!((outcome, &has_format[..]), (said("{}"), expected));
    }
}

#[tokio::test]
async fn a_model_gets_only_the_mode_that_it_is_known_to_take() {
    for (mode, alone, with_tools) in [
        (StructuredOutput::Always, Some("json_schema"), Some("json_schema")),
        (StructuredOutput::WithoutTools, Some("json_schema"), None),
        (StructuredOutput::JsonObject, Some("json_object"), None),
        (StructuredOutput::Never, None, None),
    ] {
        let ask = asking(Api::OpenAiChat, order()).with(|ask| ask.profile.abilities.structured_output = Some(mode));
        let bodies = [ask.body().await, ask.with(|ask| ask.tools = vec![tool("f")]).body().await];
        assert_eq!(bodies.each_ref().map(|body| body["response_format"]["type"].as_str()), [alone, with_tools]);
    }
}

#[tokio::test]
async fn each_model_of_a_list_is_asked_in_its_own_mode() {
    let (down, spare) = (Server::start([Answer::status(503, &[], "down")]).await, Server::start([says("{}")]).await);
    let (claude, gpt) = (asking(Api::Anthropic, order()), asking(Api::OpenAiChat, order()));
    assert_eq!(gpt.of(&[claude.model(&down.url), gpt.model(&spare.url)]).await.0, said("{}"));
    assert_eq!((down.bodies(), spare.bodies()), (vec![first_body(claude).await], vec![gpt.body().await]));
}

#[test]
fn json_is_read_bare_or_from_a_fence() {
    let answer = r#"{"id": "A```"}"#;
    for text in [
        format!(" {answer}\n"),
        format!("```json\n{answer}\n```"),
        format!("Here it is:\r\n```\r\n{answer}\r\n```\r\nAnd some ```code```."),
        format!("```json {answer}```"),
    ] {
        assert_eq!(read(&order(), &text), Ok(json!({ "id": "A```" })), "{text}");
    }
}

#[test]
fn a_wrong_answer_gets_a_reason() {
    for (text, reason) in [
        ("Sure!", "The answer is not valid JSON: expected value at line 1 column 1"),
        (r#"{"id": "B"}"#, r#"The answer does not match the schema: id: "B" does not match "^A""#),
        (r#"{"id": null}"#, r#"The answer does not match the schema: id: null is not of type "string""#),
    ] {
        assert_eq!(read(&order(), text).unwrap_err(), reason);
    }
    assert!(read(&order(), "[".repeat(200)).unwrap_err().contains("nested more than 100 levels"));
}

#[test]
fn a_null_for_an_optional_property_is_removed_unless_the_schema_allows_it() {
    let text = json!({ "type": "string" });
    let pet = |kind: &str, name: &Value| json!({ "properties": { "kind": { "const": kind }, "name": name } });
    let schema = json!({
        "$defs": { "Order": order(), "Note": { "type": ["string", "null"] } },
        "properties": {
            "orders": { "items": or_null(json!({ "$ref": "#/$defs/Order" })) },
            "pair": { "prefixItems": [text, { "allOf": [{ "$ref": "#/$defs/Order" }] }] },
            "pets": { "items": { "oneOf": [pet("cat", &text), pet("dog", &or_null(text.clone()))] } },
            "note": { "$ref": "#/$defs/Note" },
            "anything": {},
            "best": { "$ref": "#/$defs/Order" },
        },
    });
    let written = json!({
        "orders": [{ "id": "A", "count": null }, null],
        "pair": ["a", { "id": "A", "count": null }],
        "pets": [{ "kind": "cat", "name": null }, { "kind": "dog", "name": null }],
        "note": null, "anything": null, "best": null, "other": null,
    });
    let meant = json!({
        "orders": [{ "id": "A" }, null],
        "pair": ["a", { "id": "A" }],
        "pets": [{ "kind": "cat" }, { "kind": "dog", "name": null }],
        "note": null, "anything": null, "other": null,
    });
    assert_eq!(read(&schema, written), Ok(meant));
}

#[test]
fn nulls_are_removed_deep_in_a_recursive_union() {
    let node = |op: &str| {
        let properties = json!({ "op": { "const": op }, "of": { "$ref": "#" } });
        json!({ "type": "object", "properties": properties, "required": ["op"] })
    };
    let schema = json!({ "anyOf": [node("abs"), node("neg"), node("not")] });
    let tree = |leaf: Value| (0..40).fold(leaf, |of, _| json!({ "op": "not", "of": of }));
    assert_eq!(read(&schema, tree(json!({ "op": "abs", "of": null }))), Ok(tree(json!({ "op": "abs" }))));
}
