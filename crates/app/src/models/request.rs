//! Checks the base URLs and header values that go into a request to a provider.

use url::Url;

/// Normalises a provider's base URL so that a request's path can be appended. The error is help for the user.
pub(crate) fn base_url(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("write an address that starts with `http://` or `https://`")?;
    let base = url.as_str().trim_end_matches('/');
    if url.query().is_some() || url.fragment().is_some() {
        Err("leave out the part from `?` or `#` on")
    } else if !url.username().is_empty() || url.password().is_some() {
        Err("move the credentials to `api_key` or `headers`")
    } else {
        // Services' own pages often give the whole endpoint.
        let routes = ["/chat/completions", "/responses", "/messages"];
        Ok(routes.iter().find_map(|route| base.strip_suffix(route)).unwrap_or(base).into())
    }
}

/// Whether `value` can be sent as the value of an HTTP header.
pub(crate) fn fits_header(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
}
