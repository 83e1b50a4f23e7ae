//! One attempt to take an event to a webhook or to `on_event`.

use std::{path::Path, sync::Arc};

use everthread_core::{
    job::{AppEvent, Delivery, Receiver},
    thread::Thread,
    time::Micros,
};
use everthread_telemetry::METRICS;
use everthread_views::EventView;
use serde_json::json;

use crate::{thread::Replica, work::WorkContext};

/// The error is for the list of jobs.
pub(super) async fn deliver(replica: &Arc<Replica>, Delivery { event, receiver }: &Delivery) -> Result<(), String> {
    let result = match receiver {
        Receiver::Webhook { .. } => post(replica, event, receiver).await,
        Receiver::Hook(file) => call_hook(replica, event, file.as_ref()).await,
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

async fn call_hook(replica: &Arc<Replica>, event: &AppEvent, file: &Path) -> Result<(), String> {
    let found = replica.store().threads().head(&event.thread).await.map_err(|error| error.to_string())?;
    // A thread that has been made under the same id since then may be anybody's.
    let thread = found.filter(|thread| thread.created_at <= event.at && thread.owner.is(&event.owner));
    let gone =
        || Thread { route: event.route.clone(), ..Thread::new(event.thread.clone(), event.owner.clone(), Micros(0)) };
    let work = WorkContext::new(replica, thread.unwrap_or_else(gone), None);
    work.call_event_hook(file, &json!(EventView::from(event))).await
}
