//! The addresses to which the app's events are sent.

use std::time::Duration;

use everthread_core::{
    job::{EventType, Receiver},
    text::fingerprint,
};

use crate::secret::Secret;

#[derive(Clone, Debug, PartialEq)]
pub struct Webhook {
    /// HTTP or HTTPS. No two webhooks have the same.
    pub url: Secret,
    /// The part of that which may be shown.
    pub origin: String,
    /// Each is `whsec_` and Base64, and each signs every delivery. Never empty.
    pub secrets: Vec<Secret>,
    pub events: Vec<EventType>,
    /// For one attempt.
    pub timeout: Duration,
}

impl Webhook {
    /// How a stored delivery names it.
    pub fn receiver(&self) -> Receiver {
        Receiver::Webhook { fingerprint: fingerprint(self.url.expose()), origin: self.origin.clone() }
    }
}
