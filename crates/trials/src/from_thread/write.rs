//! A draft in the shortest form that a case has for it.

use everthread_app::cases::Mock;
use everthread_core::{id::RouteKey, json::Object, thread::Thread};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Draft, Step, Turn};

/// The draft has a turn at least.
pub(super) fn case(Draft { opening, turns, mocks, .. }: &Draft, root: &Thread) -> Value {
    let first = &turns[0].route;
    let name = root.title.as_ref().or(opening.as_ref()).filter(|name| !name.is_empty());
    let routes_before = [first].into_iter().chain(turns.iter().map(|turn| &turn.route));
    filled([
        ("name", name.map_or(first.agent_id(), String::as_str).into()),
        subject(first),
        ("user", json!(root.owner)),
        ("mocks", written_mocks(mocks)),
        ("turns", turns.iter().zip(routes_before).map(|(it, before)| turn(it, before)).collect()),
    ])
}

/// A tool's arguments are named only where they tell its results apart.
fn written_mocks(mocks: &[Mock]) -> Value {
    let mut needed = Vec::new();
    for (_, of_tool) in &mocks.iter().sorted_by_key(|mock| &mock.call.tool).chunk_by(|mock| &mock.call.tool) {
        let of_tool = Vec::from_iter(of_tool);
        match of_tool.iter().map(|mock| &mock.outcome).all_equal() {
            true => needed.push((of_tool[0], None)),
            false => needed.extend(of_tool.into_iter().map(|mock| (mock, Some(&mock.call.args)))),
        }
    }
    let short = |(mock, args): &(&Mock, Option<_>)| {
        Some((mock.call.tool.clone(), mock.outcome.clone().ok().filter(|_| args.is_none())?))
    };
    let long = |(mock, args): &(&Mock, Option<&Object>)| {
        let mut written = filled([("tool", json!(mock.call.tool)), ("args", json!(args))]);
        match &mock.outcome {
            Ok(result) => written["result"] = result.clone(),
            Err(error) => written["error"] = json!(error),
        }
        written
    };
    needed.iter().map(short).collect::<Option<_>>().unwrap_or_else(|| needed.iter().map(long).collect())
}

fn turn(turn: &Turn, route_before: &RouteKey) -> Value {
    let has_others = turn.steps.iter().any(|step| step.agent != turn.route.agent_id());
    let step = |Step { agent, when, say, calls }: &Step| {
        let agent = json!(has_others.then_some(agent));
        filled([("agent", agent), ("when", json!(when)), ("say", json!(say)), ("call", json!(calls))])
    };
    let answers = match turn.answers.iter().all_equal_value() {
        Ok(answer) if turn.answers.len() >= turn.asks.len() => Some(("answer", answer.clone())),
        _ => (!turn.answers.is_empty()).then(|| ("answers", json!(turn.answers))),
    };
    let mut expect = filled([("asks", json!(turn.asks))].into_iter().chain(turn.ending.clone()));
    expect["calls"] = json!(turn.calls);

    let route = (turn.route != *route_before).then(|| subject(&turn.route));
    let steps = (!turn.steps.is_empty()).then(|| ("model", turn.steps.iter().map(step).collect()));
    [route, Some(input(turn)), steps, answers, Some(("expect", expect))].into_iter().flatten().collect()
}

fn input(turn: &Turn) -> (&'static str, Value) {
    let mut input = turn.input.clone().unwrap_or_else(|| json!({}));
    if let Some(fields) = input.as_object_mut().filter(|_| !turn.messages.is_empty()) {
        fields.extend(turn.params.clone());
        fields.insert("messages".into(), json!(turn.messages));
    }
    let text = input["messages"][0]["content"].clone();
    let is_plain = !turn.route.is_function() && input == json!({ "messages": [{ "role": "user", "content": text }] });
    if is_plain && text != "" { ("say", text) } else { ("input", input) }
}

fn subject(route: &RouteKey) -> (&'static str, Value) {
    if route.is_code() { ("route", json!(route)) } else { ("agent", route.agent_id().into()) }
}

/// An object of the fields that are not empty.
fn filled<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == "" || *value == json!([]) || *value == json!({});
    fields.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}
