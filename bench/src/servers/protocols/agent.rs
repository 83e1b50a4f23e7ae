//! The Agent Protocol: the turn of the other figures, here with its bytes counted.

use serde_json::json;

use super::wire::Wire;
use crate::{
    Result,
    load::new_thread,
    servers::{
        Product,
        everthread::{Everthread, question, route},
    },
};

pub(super) async fn turn(wire: &Wire<'_>) -> Result {
    let body = json!({"route": route(wire.script), "input": question()});
    let request = wire.post(&format!("/threads/{}/runs/stream", new_thread()), &body);
    wire.turn(request, |event| Everthread.understand(event)).await
}
