//! Makes text shorter without splitting a character, hides secrets in it, or folds it for comparing.

use std::{borrow::Cow, cmp::Reverse};

use icu_normalizer::DecomposingNormalizerBorrowed;
use sha2::{Digest, Sha256};
use unicase::UniCase;

/// A shorter value is a placeholder or a flag. Hiding it would only garble the words around it.
const MIN_SECRET_LEN: usize = 4;
const MIN_KEY_LEN: usize = 8;

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `chars` characters, and `…` if there were more.
pub fn excerpt(text: &str, chars: usize) -> Cow<'_, str> {
    let kept = head(text, chars);
    if kept.len() == text.len() { text.into() } else { format!("{kept}…").into() }
}

/// `words` with each secret replaced. To be done before a cut, which could leave half a key that is no longer found.
pub fn hiding<'a>(words: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    // A service that is sent `Bearer TOKEN` quotes only the token.
    let with_tokens = secrets.into_iter().map(str::trim).flat_map(|it| [it, it.rsplit(' ').next().unwrap_or(it)]);
    let mut secrets: Vec<_> = with_tokens.filter(|secret| secret.len() >= MIN_SECRET_LEN).collect();
    // One may contain another.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets.into_iter().fold(words.to_owned(), |words, secret| words.replace(secret, "[hidden]"))
}

/// Like [`hiding`], for text that must stay exact. A short secret is a dummy such as `none`, and would match plain words.
pub fn hiding_keys<'a>(words: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let tokens = secrets.into_iter().filter_map(|secret| secret.split_whitespace().last());
    hiding(words, tokens.filter(|token| token.len() >= MIN_KEY_LEN))
}

/// The text in one letter case and width, with each accent apart from its letter.
pub fn fold(text: &str) -> String {
    UniCase::unicode(DecomposingNormalizerBorrowed::new_nfkd().normalize(text)).to_folded_case()
}

/// A short name that is the same whenever it is made from the same text, and does not show that text.
pub fn fingerprint(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
