//! One attempt to take an event to a webhook or to `on_event`.

use std::sync::Arc;

use everthread_core::job::{AppEvent, Delivery, Receiver};
use everthread_telemetry::METRICS;
use everthread_views::EventView;
use serde_json::json;

use crate::thread::Replica;

/// The error is for the list of jobs.
pub(super) async fn deliver(replica: &Arc<Replica>, Delivery { event, receiver }: &Delivery) -> Result<(), String> {
    let result = match receiver {
        Receiver::Webhook { .. } => post(replica, event, receiver).await,
        Receiver::Hook(file) => Err(file.clone()),
    };
    METRICS
        .deliveries
        .with_label_values(&[receiver.label(), if result.is_ok() { "delivered" } else { "failed" }])
        .inc();
    result
}

async fn post(replica: &Replica, event: &AppEvent, receiver: &Receiver) -> Result<(), String> {
    let catalog = replica.catalog();
    // During a deploy, another replica may have it.
    let sender = catalog.sender_for(receiver).ok_or("The app has no webhook with this URL any more")?;
    sender.send(&event.id, json!(EventView::from(event)).to_string()).await.map_err(|error| error.to_string())
}
