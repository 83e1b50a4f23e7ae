//! The console's cookie, which holds a bearer credential where no script can read it.

use axum::http::{HeaderMap, HeaderName, HeaderValue, header, uri::Authority};
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};

/// Browsers drop a longer cookie without a word.
const MAX_BYTES: usize = 4_000;
const LIFE_SECONDS: u32 = 30 * 24 * 60 * 60;

/// The header that makes a browser keep `credential`, or forget the one that it has. `None` if it is too long.
pub(crate) fn set(headers: &HeaderMap, credential: Option<&str>) -> Option<[(HeaderName, String); 1]> {
    let (value, life) = credential.map_or((String::new(), 0), |text| (URL_SAFE_NO_PAD.encode(text), LIFE_SECONDS));
    let secure =
        if text(headers, "origin").is_some_and(|origin| origin.starts_with("https:")) { "; Secure" } else { "" };
    let cookie = format!("{}={value}; Path=/; Max-Age={life}; HttpOnly; SameSite=Strict{secure}", name(headers));
    (value.len() <= MAX_BYTES).then_some([(header::SET_COOKIE, cookie)])
}

/// Lets the cookie stand in for a missing `Authorization` header, if the request comes from this server's own pages.
pub(super) fn promote(headers: &mut HeaderMap) {
    if headers.contains_key(header::COOKIE) && !headers.contains_key(header::AUTHORIZATION) && is_own(headers) {
        let bearer = credential(headers).and_then(|text| HeaderValue::from_bytes(&[b"Bearer ", &*text].concat()).ok());
        headers.extend(bearer.map(|bearer| (header::AUTHORIZATION, bearer)));
    }
}

/// `SameSite` alone would trust a sibling domain, and any other port of this host.
fn is_own(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").map(|(_, authority)| authority) == text(headers, "host"),
        // A browser names the origin of all that could change something, or whose answer a foreign page could read.
        (None, None) => true,
    }
}

fn credential(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (name, lines) = (name(headers), headers.get_all(header::COOKIE));
    let mut pairs = lines.iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let value = pairs.find_map(|pair| pair.trim_ascii().strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    URL_SAFE_NO_PAD.decode(value).ok()
}

/// Ports share their cookies, so two servers on one host need two names.
fn name(headers: &HeaderMap) -> String {
    let port = text(headers, "host").and_then(|host| host.parse::<Authority>().ok()?.port_u16());
    port.map_or_else(|| "everthread".into(), |port| format!("everthread_{port}"))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
