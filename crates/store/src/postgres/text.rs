//! Fits any text into columns that hold no NUL, and indexes whose rows hold about 2,700 bytes.

use std::collections::BTreeSet;

use icu_normalizer::DecomposingNormalizerBorrowed;
use sha2::{Digest, Sha256};

const MAX_KEY_BYTES: usize = 512;
const MAX_WORD_CHARS: usize = 100;

/// The form in which a name is stored and looked for. Ordinary names are unchanged, and no two become one.
pub(super) fn key(name: &str) -> String {
    let escaped = name.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0");
    if escaped.len() <= MAX_KEY_BYTES {
        return escaped;
    }
    let digest: String = Sha256::digest(name).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("\u{1}#{digest}")
}

/// A word as it is stemmed: in lower case and without accents, whatever the database's locale.
pub(super) fn word(text: &str) -> String {
    let lower = text.to_lowercase();
    let letters = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(lower.chars());
    letters.filter(|letter| *letter != '\0' && !is_accent(*letter)).take(MAX_WORD_CHARS).collect()
}

pub(super) fn words(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_alphanumeric() && !is_accent(letter))
        .map(word)
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_accent(letter: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&letter)
}

/// An array as PostgreSQL reads it from text.
pub(super) fn array(items: impl IntoIterator<Item = String>) -> String {
    let quoted = items.into_iter().map(|item| format!("\"{}\"", item.replace('\\', "\\\\").replace('"', "\\\"")));
    format!("{{{}}}", quoted.collect::<Vec<_>>().join(","))
}
