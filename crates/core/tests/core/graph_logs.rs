//! A graph's log, through the entries that store it.

use everthread_core::{graph::*, history::*, id::*};
use proptest::{
    collection::{btree_map, vec},
    prelude::*,
};
use serde_json::{Value, from_value, json};

use crate::scenes::*;

/// Stores what `write` adds as one more chunk, and returns the size of its lines.
fn record(scene: &mut Scene, write: impl FnOnce(&mut Log)) -> usize {
    let mut log = read(scene);
    write(&mut log);
    scene.commit(|change, history| change.store_chunk(log.open_chunk(Seq::default()), None, history));
    log.open_bytes()
}

fn read(scene: &Scene) -> Log {
    Log::read(&scene.history).unwrap()
}

fn checkpoint(id: &str, parent: Option<&str>, versions: Value, values: Value) -> Checkpoint {
    let rest = json!({ "channel_versions": versions });
    from_value(json!({ "id": id, "parent": parent, "checkpoint": rest, "metadata": { "of": id }, "values": values }))
        .unwrap()
}

fn writes(task: &str, writes: Value) -> Writes {
    from_value(json!({ "checkpoint": "1", "task": task, "path": task, "writes": writes })).unwrap()
}

fn list(scene: &Scene, query: Value) -> Vec<Found> {
    read(scene).list(&from_value(query).unwrap()).unwrap()
}

/// Long enough to be shared, and full of what a packed value gives a meaning to.
fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), "[a\"\n]{0,2}|x{70}".prop_map(Value::from)];
    leaf.prop_recursive(5, 60, 8, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..8).prop_map(Value::from),
            btree_map("[$v\"]", inner, 0..3).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_checkpoint_comes_back_as_it_was_put(states in vec(any_json(), 1..5)) {
        let mut scene = Scene::new();
        for (id, state) in states.iter().enumerate() {
            let new = checkpoint(&id.to_string(), None, json!({}), json!({ "it": state }));
            record(&mut scene, |log| log.put_checkpoint(new));
        }
        let found = list(&scene, json!({})).into_iter().rev().map(|found| found.checkpoint.values["it"].clone());
        prop_assert_eq!(Vec::from_iter(found), states);
    }

    #[test]
    fn data_that_a_shim_has_escaped_is_shown_as_it_is(data in any_json()) {
        fn escaped(data: &Value) -> Value {
            match data {
                Value::Array(items) => items.iter().map(escaped).collect(),
                Value::Object(fields) => {
                    let inner = Value::from_iter(fields.iter().map(|(key, value)| (key.clone(), escaped(value))));
                    if fields.contains_key("$") { json!({ "$": "object", "v": inner }) } else { inner }
                }
                scalar => scalar.clone(),
            }
        }
        prop_assert_eq!(view(escaped(&data)), data);
    }
}

#[test]
fn a_list_that_grows_costs_only_what_is_new() {
    let (mut scene, mut messages) = (Scene::new(), Vec::new());
    let sizes = Vec::from_iter((100..400).map(|turn| {
        messages.push(json!({ "content": format!("{turn} {}", "word ".repeat(100)) }));
        record(&mut scene, |log| log.put_values(&json!({ "messages": messages })))
    }));
    assert!(sizes.iter().all(|size| (500..700).contains(size)), "{sizes:?}");
    assert_eq!(read(&scene).values().unwrap(), Some(json!({ "messages": messages })));
}

#[test]
fn a_channel_that_is_left_out_has_its_parents_value_if_its_version_is_the_same() {
    let mut scene = Scene::new();
    record(&mut scene, |log| {
        log.put_checkpoint(checkpoint("1", None, json!({ "a": 1, "b": 1 }), json!({ "a": "A", "b": "B" })))
    });
    record(&mut scene, |log| {
        log.put_checkpoint(checkpoint("2", Some("1"), json!({ "a": 2, "b": 2 }), json!({ "a": "other" })))
    });
    record(&mut scene, |log| log.put_checkpoint(checkpoint("3", Some("1"), json!({ "a": 1, "b": 2 }), json!({}))));
    let values = list(&scene, json!({ "limit": 2 })).into_iter().map(|found| json!(found.checkpoint.values));
    assert_eq!(Vec::from_iter(values), [json!({ "a": "A" }), json!({ "a": "other" })]);
}

#[test]
fn a_write_is_replaced_only_at_a_negative_index() {
    let mut scene = Scene::new();
    record(&mut scene, |log| {
        log.put_writes(writes("b", json!([[0, "log", "first"], [-1, "error", "first"]])));
        log.put_checkpoint(checkpoint("1", None, json!({}), json!({})));
    });
    record(&mut scene, |log| {
        log.put_writes(writes("b", json!([[0, "log", "second"], [-1, "error", "second"]])));
        log.put_writes(writes("a", json!([[0, "log", "third"]])));
    });
    let expected = json!([["a", "log", "third"], ["b", "error", "second"], ["b", "log", "first"]]);
    assert_eq!(json!(list(&scene, json!({}))[0].writes), expected);
}

#[test]
fn checkpoints_are_selected_and_forgotten_by_thread() {
    let mut scene = Scene::new();
    record(&mut scene, |log| {
        for (id, thread, ns) in [("1", "", ""), ("2", "", "inner"), ("3", "", ""), ("4", "side", "")] {
            log.put_checkpoint(Checkpoint {
                thread: thread.into(),
                ns: ns.into(),
                ..checkpoint(id, None, json!({}), json!({}))
            });
        }
    });
    let ids = |scene: &Scene, query| String::from_iter(list(scene, query).into_iter().map(|found| found.checkpoint.id));
    assert_eq!(ids(&scene, json!({ "thread": "", "ns": "" })), "31");
    assert_eq!(ids(&scene, json!({ "before": "3" })), "21");
    assert_eq!(ids(&scene, json!({ "filter": { "of": "2" } })), "2");
    assert_eq!(read(&scene).latest(), Some("3"));
    record(&mut scene, |log| log.forget("side".into()));
    assert_eq!(ids(&scene, json!({})), "321");
}

#[test]
fn hidden_keys_are_kept_and_not_shown() {
    let (mut scene, whole) = (Scene::new(), json!({ "draft": 1, "answer": 2 }));
    record(&mut scene, |log| {
        log.put_hidden(vec!["draft".into()]);
        log.put_values(&whole);
    });
    let log = read(&scene);
    assert_eq!((log.values().unwrap(), log.whole_values().unwrap()), (Some(json!({ "answer": 2 })), Some(whole)));
}

#[test]
fn a_log_that_has_lost_a_chunk_is_damaged() {
    let mut scene = Scene::new();
    for turn in 0..2 {
        record(&mut scene, |log| log.put_values(&json!({ "text": "word ".repeat(100), "turn": turn })));
    }
    let rest = History::from_iter(scene.history.entries()[1..].iter().cloned());
    assert!(Log::read(&rest).and_then(|log| log.values()).is_err());
}

#[test]
fn a_message_is_shown_with_the_fields_that_its_shim_has_left_out() {
    let shown = view(json!({ "$": "message", "v": { "type": "tool", "content": { "$": "tuple", "v": [1] } } }));
    let expected = json!({
        "type": "tool", "content": [1], "additional_kwargs": {}, "response_metadata": {},
        "name": null, "id": null, "artifact": null,
    });
    assert_eq!(shown, expected);
}
