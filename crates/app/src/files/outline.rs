//! The names in a file of Python or JavaScript, as far as its lines show them. The file need not parse.

use std::{collections::BTreeSet, path::Path};

use super::code::is_python;

/// What may stand before the name that a line defines.
const KEYWORDS: [&str; 9] = ["async", "def", "function", "const", "let", "var", "export", "module", "exports"];
/// How a line begins that passes on all the names in it.
const LISTS: [&str; 5] = ["from ", "export {", "export const {", "export default {", "module.exports"];
/// What passes on another file's names without listing them.
const WILDCARDS: [&str; 5] = ["import *", "export *", "module.exports", "export default", "__exportStar"];

#[derive(Clone, Debug)]
pub(crate) struct Outline {
    words: BTreeSet<String>,
    /// The public names that it seems to define or pass on.
    pub(crate) declared: BTreeSet<String>,
    /// Whether it may export names that its text does not hold.
    pub(crate) exports_unseen_names: bool,
}

impl Outline {
    pub(crate) fn of(file: &Path, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let declared = text.lines().flat_map(|line| declared_by(line, is_python(file)));
        Self {
            words: words(text).map(Into::into).collect(),
            declared: declared.filter(|name| !name.starts_with('_')).map(Into::into).collect(),
            exports_unseen_names: WILDCARDS.iter().any(|wildcard| text.contains(wildcard)),
        }
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.words.contains(name)
    }
}

fn declared_by(line: &str, is_python: bool) -> Vec<&str> {
    let code = line.trim();
    let is_list_item = code.strip_suffix(',').is_some_and(|item| item.chars().all(is_word_character));
    // What Python indents belongs to a class or a function.
    let is_nested = is_python && line.starts_with(char::is_whitespace) && !is_list_item;
    if is_nested || !code.starts_with(is_word_character) {
        Vec::new()
    } else if LISTS.iter().any(|list| code.starts_with(list)) {
        words(code).collect()
    } else {
        words(code).find(|word| !KEYWORDS.contains(word)).into_iter().collect()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
