//! Who is told of the app's events.

use everthread_core::{
    id::RouteKey,
    job::{EventType, Receiver},
};
use everthread_webhooks::Sender;

use super::Catalog;

impl Catalog {
    /// For an event on a thread that has this route. In an app that has none, asking costs nothing.
    pub(crate) fn receivers(&self, kind: EventType, route: Option<&RouteKey>) -> Vec<Receiver> {
        let webhooks = self.config().webhooks.iter().filter(|webhook| webhook.events.contains(&kind));
        let hooks = self.event_hooks(route).into_iter().map(|file| Receiver::Hook(file.display().to_string()));
        webhooks.map(|webhook| webhook.receiver()).chain(hooks).collect()
    }

    pub(crate) fn sender_for(&self, receiver: &Receiver) -> Option<&Sender> {
        self.webhooks.iter().find(|sender| sender.settings().receiver() == *receiver)
    }
}
