//! Streamed text whose pieces need not end on a character.
//!
//! A server that slices UTF-16 sends the halves of an emoji as escapes in two deltas, and one that slices bytes does
//! the same with UTF-8. Read as bytes, a JSON string keeps both kinds of half: a surrogate takes the three bytes that
//! UTF-8 would give it. Halves that meet are joined, and the rest become U+FFFD.

use std::{borrow::Cow, fmt, mem};

use serde::{Deserialize, Deserializer, de};

/// A JSON string that has not been checked to be text. It borrows unless it holds an escape.
#[derive(Default)]
pub(crate) struct Fragment<'a>(pub(crate) Cow<'a, [u8]>);

impl<'de: 'a, 'a> Deserialize<'de> for Fragment<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Cow<'de, [u8]>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(bytes.into())
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(bytes.to_vec().into())
            }
        }

        deserializer.deserialize_bytes(Visitor).map(Self)
    }
}

impl Fragment<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a string that is whole in itself.
    pub(crate) fn to_text(&self) -> String {
        let mut text = String::new();
        mend(&self.0, &mut text);
        text
    }
}

/// Joins the fragments of one text.
#[derive(Default)]
pub(crate) struct Joiner {
    /// The start of a character that the next fragment may finish.
    held: Vec<u8>,
}

impl Joiner {
    /// Adds to `text` what is certain now that `fragment` has come.
    pub(crate) fn push(&mut self, fragment: &Fragment<'_>, text: &mut String) {
        if let (true, Ok(whole)) = (self.held.is_empty(), str::from_utf8(&fragment.0)) {
            return text.push_str(whole);
        }
        let mut bytes = mem::take(&mut self.held);
        bytes.extend_from_slice(&fragment.0);
        self.held = bytes.split_off(bytes.len() - unfinished_len(&bytes));
        mend(&bytes, text);
    }

    /// Adds to `text` what was still waiting for its other half.
    pub(crate) fn flush(&mut self, text: &mut String) {
        mend(&mem::take(&mut self.held), text);
    }
}

fn unfinished_len(bytes: &[u8]) -> usize {
    match bytes {
        [.., 0xED, 0xA0..=0xAF, _] | [.., 0xF0..=0xF4, 0x80..=0xBF, 0x80..=0xBF] => 3,
        [.., 0xE0..=0xF4, 0x80..=0xBF] => 2,
        [.., 0xC2..=0xF4] => 1,
        _ => 0,
    }
}

fn mend(mut bytes: &[u8], text: &mut String) {
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let surrogates: Vec<_> = bytes.chunks_exact(3).map_while(surrogate).collect();
        if !surrogates.is_empty() {
            bytes = &bytes[surrogates.len() * 3..];
            text.extend(char::decode_utf16(surrogates).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)));
        } else if !chunk.invalid().is_empty() {
            bytes = &bytes[chunk.invalid().len()..];
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
}

fn surrogate(bytes: &[u8]) -> Option<u16> {
    let &[0xED, high @ 0xA0..=0xBF, low @ 0x80..=0xBF] = bytes else { return None };
    Some(0xD000 | (u16::from(high & 0x3F) << 6) | u16::from(low & 0x3F))
}
