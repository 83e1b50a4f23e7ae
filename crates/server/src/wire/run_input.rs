//! Reads the `route` and `input` of a run, as the Agent Protocol shapes them.

use everthread_app::RouteInput;
use everthread_core::json::Object;
use everthread_engine::{Caller, Catalog, Input, Submission};
use serde_json::{Value, json};

use crate::http::Fault;

/// Takes `route` and `input` out of a request's body.
pub(crate) fn read_run(catalog: &Catalog, caller: &mut Caller, body: &mut Value) -> Result<Submission, Fault> {
    let route = body["route"].as_str().ok_or_else(|| {
        Fault::invalid(r#"The request body must be an object with a string `route`, such as "/support#agent""#)
    })?;
    let agent = &catalog.root_for(caller, &route.into())?.definition;
    refuse_misplaced_input(body)?;
    let RouteInput { messages, value, params } =
        agent.read_input(body.get_mut("input").map(Value::take)).map_err(Fault::Invalid)?;
    caller.note_params(&params);
    let input = Input { messages, value, params, ..Input::default() };
    Ok(Submission { route: Some(agent.route.clone()), input, ..Submission::default() })
}

/// Other fields are left to the app's middleware. These can only be input that would go unheard.
fn refuse_misplaced_input(body: &Value) -> Result<(), Fault> {
    let says_more = |messages: &Value| *messages != json!([]) && *messages != body["input"]["messages"];
    if body.get("messages").is_some_and(says_more) {
        return Err(Fault::invalid(r#"`messages` belongs inside `input`: {"route": …, "input": {"messages": […]}}"#));
    }
    let mut keys = body.as_object().into_iter().flat_map(Object::keys).filter(|_| body.get("input").is_none());
    match keys.find(|key| everthread_app::nearest(key, ["input", "messages"]).is_some() && *key != "messages") {
        Some(key) => {
            Err(Fault::invalid(format!("`{key}` is not a field of a run; what the route is given goes in `input`")))
        }
        None => Ok(()),
    }
}
