//! The text index: how words are found in a text, and how the documents that hold them are ranked.
//!
//! For memories, a back end keeps rows of scope, word and document, and reads one scope's rows for some words. For
//! threads it keeps the word lists of `search.rs`. All else is done here, so that every back end gives the same answers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use everthread_core::text;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::{
    CodePointMapData,
    props::{GeneralCategory, GeneralCategoryGroup, Script},
};
use rust_stemmers::{Algorithm, Stemmer};

/// The rest of a longer word is left out, so that any word fits a back end's index.
const MAX_WORD_CHARS: usize = 100;
/// How many letters of a script without spaces [`position_of`] advances by.
const STRIDE: usize = 8;
/// Scripts that put no space between words, or that join particles to them.
const UNSPACED: [Script; 8] = [
    Script::Han,
    Script::Hiragana,
    Script::Katakana,
    Script::Hangul,
    Script::Thai,
    Script::Lao,
    Script::Khmer,
    Script::Myanmar,
];

/// One word that a document holds.
#[derive(Debug)]
pub struct Hit {
    pub(crate) document: String,
    pub(crate) word: String,
    /// How many different words the document has.
    pub(crate) length: u32,
}

/// The different words of a text, in the order in which they first occur, and in the form in which they are indexed.
///
/// Letter case, accents and English endings make no difference. In a script without spaces, each pair of neighbours
/// counts as a word, and so does a character that can be one. That finds any part of a phrase without a dictionary.
pub(crate) fn words_in(text: &str) -> Vec<String> {
    let (stemmer, mut words, mut parts) = (Stemmer::create(Algorithm::English), Vec::new(), HashSet::new());
    // Most parts are one word of ASCII, which needs none of Unicode's tables.
    for part in text.split(is_ascii_gap).filter(|part| !part.is_empty() && parts.insert(*part)) {
        if part.is_ascii() {
            words.push(stemmer.stem(&text::head(part, MAX_WORD_CHARS).to_ascii_lowercase()).into_owned());
        } else {
            add_words(part, &stemmer, &mut words);
        }
    }
    let mut seen = HashSet::with_capacity(words.len());
    words.iter().filter(|word| seen.insert(*word)).cloned().collect()
}

fn add_words(text: &str, stemmer: &Stemmer, words: &mut Vec<String>) {
    let letters = Vec::from_iter(plain(text).chars());
    for run in letters.chunk_by(|a, b| Kind::of(*a) == Kind::of(*b)) {
        match Kind::of(run[0]) {
            Kind::Gap => {}
            Kind::Spaced => words.push(stemmer.stem(&String::from_iter(run.iter().take(MAX_WORD_CHARS))).into_owned()),
            Kind::Unspaced => {
                let singles = run.windows(1).filter(|single| run.len() == 1 || can_be_a_word(single[0]));
                words.extend(run.windows(2).chain(singles).map(String::from_iter));
            }
        }
    }
}

/// The offset in `text` at which one of its [words](words_in) first occurs, or that of a few letters before.
pub(crate) fn position_of(word: &str, text: &str) -> Option<usize> {
    let (mut rest, kind) = (text, |letter| if is_optional_mark(letter) { Kind::Spaced } else { Kind::of(letter) });
    while let Some(first) = rest.chars().next().map(kind) {
        let run_within = |text: &str| text.find(|letter| kind(letter) != first).unwrap_or(text.len());
        // Stretches of a script without spaces overlap, so that no pair of letters falls between two.
        let (length, step) = match first {
            Kind::Unspaced => (run_within(text::head(rest, 2 * STRIDE)), run_within(text::head(rest, STRIDE))),
            Kind::Gap | Kind::Spaced => (run_within(rest), run_within(rest)),
        };
        if words_in(&rest[..length]).iter().any(|it| it == word) {
            return Some(text.len() - rest.len());
        }
        rest = &rest[step..];
    }
    None
}

/// The documents, best first, each with a positive score. That is BM25 with every word counted once, and with
/// the documents that have any hit standing for all.
pub(crate) fn rank(hits: &[Hit]) -> Vec<(&str, f64)> {
    let (mut documents, mut holders) = (BTreeMap::<&str, (u32, BTreeSet<&str>)>::new(), HashMap::<&str, f64>::new());
    for Hit { document, word, length } in hits {
        documents.entry(document).or_insert((*length, BTreeSet::new())).1.insert(word);
        *holders.entry(word).or_default() += 1.0;
    }
    let total = documents.len() as f64;
    let mean_length = documents.values().map(|(length, _)| f64::from(*length)).sum::<f64>() / total;
    let rarity = |word: &&str| ((total - holders[word] + 0.5) / (holders[word] + 0.5)).ln_1p();
    let mut ranked = Vec::from_iter(documents.iter().map(|(document, (length, words))| {
        (*document, words.iter().map(rarity).sum::<f64>() / (1.3 + 0.9 * f64::from(*length) / mean_length))
    }));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

fn is_ascii_gap(letter: char) -> bool {
    letter.is_ascii() && !letter.is_ascii_alphanumeric()
}

/// One letter of Thai or kana is in nearly every text.
fn can_be_a_word(letter: char) -> bool {
    matches!(CodePointMapData::<Script>::new().get(letter), Script::Han | Script::Hangul)
}

/// The text in one letter case and width, and without the marks that writers leave out at will.
fn plain(text: &str) -> String {
    let caseless = text::fold(text);
    let bare = caseless.chars().filter(|letter| !is_optional_mark(*letter)).map(without_stroke);
    ComposingNormalizerBorrowed::new_nfc().normalize_iter(bare).collect()
}

/// Unicode does not take these apart, though people type them as they do any letter with an accent.
fn without_stroke(letter: char) -> char {
    match letter {
        'đ' => 'd',
        'ħ' => 'h',
        'ı' => 'i',
        'ł' => 'l',
        'ø' => 'o',
        other => other,
    }
}

/// Accents, the vowel points of Hebrew and Arabic, and the soft hyphen.
fn is_optional_mark(letter: char) -> bool {
    matches!(letter, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{65f}')
}

#[derive(PartialEq)]
enum Kind {
    Gap,
    Spaced,
    Unspaced,
}

impl Kind {
    fn of(letter: char) -> Self {
        let is_mark = || GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(letter));
        match letter {
            _ if !letter.is_alphanumeric() && !is_mark() => Self::Gap,
            // The long vowel of both kana belongs to no one script.
            'ー' => Self::Unspaced,
            _ if UNSPACED.contains(&CodePointMapData::<Script>::new().get(letter)) => Self::Unspaced,
            _ => Self::Spaced,
        }
    }
}
