//! Reads JSON that comes from outside: clients, models and users' code.
//!
//! JavaScript and Python write half of a surrogate pair as an escape, which no Rust string can hold. It becomes
//! U+FFFD here, so that one cut emoji does not cost a whole message.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

/// The deepest nesting accepted anywhere. It leaves room to wrap a value and still read it back.
pub const MAX_DEPTH: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("JSON is nested more than {limit} levels deep")]
    TooDeep { limit: usize },
    #[error(transparent)]
    Invalid(#[from] serde_json::Error),
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    parse_within(bytes, MAX_DEPTH)
}

/// Like [`parse`], with a nesting limit of the caller's choice.
pub fn parse_within<T: DeserializeOwned>(bytes: &[u8], limit: usize) -> Result<T, Error> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    Ok(serde_json::from_slice(&mend(bytes, limit)?)?)
}

/// Replaces lone surrogate escapes and measures the nesting, in one pass.
fn mend(bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Error> {
    let mut mended = Cow::Borrowed(bytes);
    let (mut at, mut depth, mut in_string) = (0, 0_usize, false);
    while let Some(&byte) = bytes.get(at) {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) if depth == limit => return Err(Error::TooDeep { limit }),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b'\\', true) => match escaped_unit(bytes, at) {
                Some(0xD800..=0xDBFF) if matches!(escaped_unit(bytes, at + 6), Some(0xDC00..=0xDFFF)) => at += 11,
                Some(0xD800..=0xDFFF) => mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd"),
                _ => at += 1,
            },
            _ => {}
        }
        at += 1;
    }
    Ok(mended)
}

/// The UTF-16 unit of the `\uXXXX` escape at `at`, if one is there.
fn escaped_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
