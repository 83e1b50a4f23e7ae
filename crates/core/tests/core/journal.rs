//! What a retry leaves of a workflow's journal.

use everthread_core::{history::*, id::*, message::*, run::*};
use serde_json::json;

use crate::scenes::*;

/// The names in the journal once a run with these entries has failed with `failure` and is retried. A name with a
/// slash is nested, and an optional entry is shown with a question mark.
fn after_retry(entries: &[(&str, Result<&str, &str>)], failure: &str) -> Vec<String> {
    let mut scene = Scene::new();
    scene.start(input([]));
    for (name, answer) in entries {
        let answer = answer.map(|value| json!(value)).map_err(Into::into);
        let journaled = Journaled {
            name: (*name).into(),
            hash: String::new(),
            answer,
            nested: name.trim_end_matches('/').contains('/'),
            step: None,
        };
        scene.commit(|change, _| change.note_journaled(&Lane::ROOT, journaled));
    }
    assert_eq!(scene.history.journal().len(), entries.len());
    let open = Call { id: "open".into(), ..call("work", "{}") };
    scene.say(Message::new(Role::Assistant, vec![Part::Call(open)]));
    scene.settle(Outcome::failed(Cause::Other, failure));
    scene.commit(|change, history| change.retry_run(RouteKey::agent("chat"), &"replica".into(), history));
    let shown =
        |entry: &JournalEntry<'_>| format!("{}{}", entry.journaled.name, if entry.is_optional { "?" } else { "" });
    scene.history.journal().iter().map(shown).collect()
}

#[test]
fn the_last_error_is_forgotten_whatever_the_failure_says() {
    assert_eq!(after_retry(&[("a", Ok("")), ("b", Err("broken"))], "something else"), ["a"]);
}

#[test]
fn an_error_that_the_code_got_over_is_kept() {
    assert_eq!(after_retry(&[("a", Err("broken")), ("b", Ok(""))], "a bug"), ["a", "b"]);
}

#[test]
fn what_followed_a_quoted_error_is_kept_but_need_not_happen_again() {
    assert_eq!(after_retry(&[("a", Ok("")), ("b", Err("broken")), ("c", Ok(""))], "b is broken"), ["a", "c?"]);
}

#[test]
fn a_failed_step_keeps_what_succeeded_inside_it() {
    assert_eq!(after_retry(&[("s/a", Ok("")), ("s/b", Err("inner")), ("s/", Err("outer"))], "outer"), ["s/a"]);
}

#[test]
fn an_earlier_error_with_the_same_text_is_kept() {
    assert_eq!(after_retry(&[("a", Err("down")), ("b", Ok("")), ("c", Err("down"))], "down"), ["a", "b"]);
    let inside = [("s/a", Err("down")), ("s/b", Ok("")), ("s/c", Err("down")), ("s/", Err("down"))];
    assert_eq!(after_retry(&inside, "down"), ["s/a", "s/b"]);
}

#[test]
fn a_quoted_error_is_followed_into_its_step() {
    let entries = [("s/a", Err("down")), ("s/tidy", Ok("")), ("s/", Err("a is down")), ("tidy", Ok(""))];
    assert_eq!(after_retry(&entries, "a is down"), ["s/tidy?", "tidy?"]);
}

#[test]
fn to_sleep_is_not_to_get_over_an_error() {
    let entries = [("a", Err("down")), ("sleep", Ok("")), ("sleep ended", Ok(""))];
    assert_eq!(after_retry(&entries, "gave up"), ["sleep?", "sleep ended?"]);
}

#[test]
fn a_call_that_the_failure_cut_off_is_forgotten() {
    assert_eq!(after_retry(&[("a", Ok("other")), ("tools.work", Ok("open"))], "a bug"), ["a"]);
}
