//! Reads `[[webhooks]]`. No problem shows a URL or a secret, since a URL may hold a token too.

use std::time::Duration;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use everthread_core::job::EventType;
use url::Url;

use super::Webhook;
use crate::{
    files::{Field, Table},
    secret::Secret,
};

const TIMEOUT: Duration = Duration::from_secs(15);
const MIN_KEY_BYTES: usize = 16;
const MAKE_ONE: &str = "`echo whsec_$(openssl rand -base64 32)` makes a good one";

pub(super) fn read(field: Field<'_>) -> Option<Vec<Webhook>> {
    let mut seen = Vec::new();
    field.list(|item| item.table(|table| webhook(table, &mut seen)).flatten())
}

/// `seen` has the addresses so far, each with its line.
fn webhook(table: &mut Table<'_>, seen: &mut Vec<(Url, usize)>) -> Option<Webhook> {
    table.require("url", r#"add the receiver's address, such as `url = "https://shop.example/hooks"`"#);
    table.require("secret", r#"add `secret = "${NAME}"`, and set the variable in .env"#);
    let url = table.read("url", |field| {
        let url = address(field.secret())?;
        if let Some((_, line)) = seen.iter().find(|(other, _)| *other == url) {
            let help = "list all of its `events` in one entry";
            return field.secret().reject(format!("this is the same address as on line {line}"), help);
        }
        seen.push((url.clone(), field.line()));
        Some(url)
    });
    let secrets = table.read("secret", |field| field.secret().filled_list(MAKE_ONE, secret));
    let event = |item: Field<'_>| item.choice(&EventType::ALL.map(|kind| (kind.name(), kind)));
    let events = table.read("events", |field| field.filled_list("name one, or remove the key to get them all", event));
    let timeout = table.read("timeout", Field::duration).unwrap_or(TIMEOUT);
    let url = url?;
    Some(Webhook {
        origin: url.origin().ascii_serialization(),
        url: Secret::new(url),
        secrets: secrets?,
        events: events.unwrap_or_else(|| EventType::ALL.into()),
        timeout,
    })
}

fn address(field: Field<'_>) -> Option<Url> {
    match Url::parse(field.text()?.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Some(url),
        _ => field.must_be("an HTTP address", r#"write one such as "https://shop.example/hooks""#),
    }
}

fn secret(field: Field<'_>) -> Option<Secret> {
    let text = field.filled(MAKE_ONE)?;
    match text.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok()) {
        None => field.must_be("`whsec_` and then Base64", MAKE_ONE),
        Some(key) if key.len() < MIN_KEY_BYTES => {
            field.must_be(format_args!("at least {MIN_KEY_BYTES} bytes"), MAKE_ONE)
        }
        Some(_) => Some(Secret::new(text)),
    }
}
