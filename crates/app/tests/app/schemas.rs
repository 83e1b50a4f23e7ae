//! The schema of an answer: what is accepted, how values are checked, and what a stranger cannot do with one.

use everthread_app::Schema;
use serde_json::{Value, json};

const TOO_COSTLY: &str = "the value is too large or too deeply nested to be checked against this schema";

fn check(schema: Value, value: Value) -> Result<(), String> {
    Schema::new(schema).unwrap().check(&value)
}

/// `$defs` 0 to `length`, of which each but the last is `link` of a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
    let links = (0..length).map(|at| (at.to_string(), link(json!({ "$ref": format!("#/$defs/{}", at + 1) }))));
    json!({ "$ref": "#/$defs/0", "$defs": Value::from_iter(links.chain([(length.to_string(), last)])) })
}

fn nested(depth: usize, wrap: impl Fn(Value) -> Value, core: Value) -> Value {
    (0..depth).fold(core, |inner, _| wrap(inner))
}

#[test]
fn complaints_are_few_and_name_their_paths() {
    let schema = json!({ "properties": { "tags": { "items": { "type": "string" } } }, "required": ["name"] });
    let said = check(schema.clone(), json!({ "tags": ["a", 1] })).unwrap_err();
    assert!(
        said.contains(r#"tags/1: 1 is not of type "string""#) && said.contains(r#""name" is a required"#),
        "{said}"
    );
    let many = json!({ "name": 1, "tags": vec![0; 20] });
    assert_eq!(check(schema, many).unwrap_err().split("; ").count(), 5);
}

#[test]
fn what_pydantic_and_zod_write_is_accepted() {
    let tree = json!({
        "$defs": { "Node[int]": { "type": "object", "required": ["price"], "properties": {
            "price": { "type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$" },
            "next": { "anyOf": [{ "$ref": "#/$defs/Node%5Bint%5D" }, { "type": "null" }], "default": null },
        } } },
        "$ref": "#/$defs/Node%5Bint%5D",
    });
    let email = r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$";
    let tuple = json!({ "type": "array", "items": [{ "type": "string" }, { "$ref": "#/items/0" }] });
    let named = json!({ "$defs": { "A": { "id": "A", "type": "string" } }, "items": { "$ref": "#/$defs/A" } });
    for (schema, good, bad) in [
        (tree, json!({ "price": "1", "next": { "price": "2.5" } }), json!({ "price": "1", "next": { "price": "." } })),
        (json!({ "items": { "pattern": email } }), json!(vec!["a@b.cd"; 1_000]), json!(["a..b@c.de"])),
        (json!({ "pattern": r"^[\p{L} ]+$" }), json!("Zoë"), json!("1")),
        (tuple, json!(["a", "b"]), json!(["a", 1])),
        (json!({ "$schema": "http://json-schema.org/draft-07/schema#", "type": "integer" }), json!(1), json!("1")),
        (named, json!(["a"]), json!([1])),
    ] {
        let schema = Schema::new(schema).unwrap();
        assert_eq!((schema.check(&good), schema.check(&bad).is_err()), (Ok(()), true), "{schema:?}");
    }
}

#[test]
fn a_bad_schema_is_refused_with_the_place_and_the_cause() {
    let patterns = |count, pattern: &str| {
        let branches = (0..count).map(|at| json!({ "pattern": format!("{pattern}{at}") }));
        json!({ "anyOf": Value::from_iter(branches) })
    };
    for (schema, said) in [
        (json!(true), "it must be an object"),
        (json!({ "description": "x".repeat(65_536) }), "it is larger than 64 KiB"),
        (json!({ "properties": { "a": { "type": "text" } } }), "properties/a/type: "),
        (json!({ "properties": { "a": { "pattern": "(" } } }), "properties/a/pattern: "),
        (json!({ "items": { "$ref": "http://127.0.0.1:1/schema" } }), "items: `$ref` must point at a part of this"),
        (json!({ "$ref": "file:///absent.json" }), "`$ref` must point at a part of this"),
        (json!({ "$ref": "#/$defs/absent" }), "`$ref` must point at a part of this"),
        (json!({ "$ref": "#" }), "it refers to itself"),
        (json!({ "items": { "allOf": [{ "not": { "$ref": "#/items" } }] } }), "items: it refers to itself"),
        (json!({ "$dynamicAnchor": "a", "$dynamicRef": "#a" }), "`$dynamicRef` is not supported"),
        (json!({ "items": { "$id": "urn:inner", "$ref": "#" } }), "items: a schema that uses `$ref` may have an id"),
        (chain(14, |next| json!({ "allOf": [next, next] }), json!({})), "schemas apply to one value"),
        (chain(1_000, |next| next, json!({})), "references and branches are more than 32 deep"),
        (nested(70, |inner| json!({ "items": inner }), json!({})), "it is nested more than 64 levels deep"),
        (json!({ "properties": { "k".repeat(2_000): {} } }), "is longer than 1024 bytes"),
        (json!({ "pattern": "((a{1,100}b){1,100}c){1,100}" }), "pattern: "),
        (patterns(101, "a"), "it has more than 100 different patterns"),
        (patterns(50, &"(?=a)".repeat(10)), "are longer than 2048 bytes in all"),
    ] {
        let error = Schema::new(schema).unwrap_err();
        assert!(error.contains(said), "{said}: {error}");
    }
}

#[test]
fn a_check_ends_on_a_small_stack_whatever_the_schema() {
    let checks = || {
        let in_lists = |depth, core| nested(depth, |inner| json!([inner]), core);
        let again = json!({ "$ref": "#" });
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let doubling = json!({ "type": "array", "items": { keyword: [again, again] } });
            assert!(check(doubling, in_lists(60, json!(1))).is_err(), "{keyword}");
        }
        let doubling = chain(60, |next| json!({ "items": { "allOf": [next, next] } }), json!({ "type": "string" }));
        assert_eq!(check(doubling.clone(), in_lists(60, json!("a"))), Ok(()));
        assert_eq!(check(doubling, in_lists(60, json!(1))).unwrap_err(), "the value does not match the schema");

        let unevaluated = json!({ "anyOf": [{ "items": again }, { "items": again }], "unevaluatedItems": false });
        assert_eq!(check(unevaluated, in_lists(60, json!(1))).unwrap_err(), TOO_COSTLY);
        let long_way = nested(25, |inner| json!({ "anyOf": [inner] }), json!({ "type": "array", "items": again }));
        assert!(check(long_way.clone(), in_lists(6, json!(1))).unwrap_err().contains("anyOf"));
        assert_eq!(check(long_way, in_lists(99, json!(1))).unwrap_err(), TOO_COSTLY);
        let deepest = nested(63, |inner| json!({ "items": inner }), json!({ "type": "string" }));
        assert!(check(deepest, in_lists(63, json!(1))).unwrap_err().ends_with(r#"1 is not of type "string""#));
        let longest = chain(1_000, |next| json!({ "items": next }), json!({}));
        assert_eq!(check(longest, in_lists(90, json!(1))), Ok(()));

        let wide = json!({ "items": { "anyOf": vec![json!({ "type": "string" }); 1_900] } });
        assert_eq!(check(wide, json!(vec![0; 1_000])).unwrap_err(), TOO_COSTLY);
        for pattern in ["^(a+)+$", r"^(a*)*\1$", "^((?=a)a+)+$"] {
            assert!(check(json!({ "pattern": pattern }), json!("a".repeat(200) + "!")).is_err(), "{pattern}");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(checks).unwrap().join().unwrap();
}

#[test]
fn a_tools_schema_has_none_of_the_limits() {
    let anchored = json!({ "$defs": { "a": { "$anchor": "a", "type": "string" } }, "items": { "$ref": "#a" } });
    assert_eq!(Schema::for_tool(anchored).unwrap().check(&json!([1])).unwrap_err(), r#"0: 1 is not of type "string""#);
    for schema in [json!(true), json!({ "description": "x".repeat(70_000) }), json!({ "items": [{}] })] {
        assert_eq!(Schema::for_tool(schema).unwrap().check(&json!({})), Ok(()));
    }
    assert_eq!(Schema::for_tool(json!({ "required": 1 })).unwrap_err(), r#"1 is not of type "array""#);
}
