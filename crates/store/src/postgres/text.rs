//! Fits any text into columns that hold no NUL, and indexes whose rows hold about 2,700 bytes.

use sha2::{Digest, Sha256};

const MAX_KEY_BYTES: usize = 512;

/// The form in which a name is stored and looked for. Ordinary names are unchanged, and no two become one.
pub(super) fn key(name: &str) -> String {
    let escaped = name.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0");
    if escaped.len() <= MAX_KEY_BYTES {
        return escaped;
    }
    let digest: String = Sha256::digest(name).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("\u{1}#{digest}")
}

/// The name that [`key`] was given, unless that was too long to keep.
pub(super) fn name(key: &str) -> String {
    key.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}")
}

/// An array as PostgreSQL reads it from text.
pub(super) fn array(items: impl IntoIterator<Item = String>) -> String {
    let quoted = items.into_iter().map(|item| format!("\"{}\"", item.replace('\\', "\\\\").replace('"', "\\\"")));
    format!("{{{}}}", quoted.collect::<Vec<_>>().join(","))
}
