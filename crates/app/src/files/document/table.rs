//! Reads a table of known keys. Asking for a key is what makes it known.

use super::{Entry, Field};
use crate::files::Mark;
use crate::suggest;

pub(crate) struct Table<'a> {
    field: Field<'a>,
    entries: &'a [Entry],
    known: Vec<&'static str>,
    /// Required keys that were absent, each with its help.
    missing: Vec<(&'static str, &'static str)>,
}

impl<'a> Table<'a> {
    pub(super) fn new(field: Field<'a>, entries: &'a [Entry]) -> Self {
        Self { field, entries, known: Vec::new(), missing: Vec::new() }
    }

    /// A key with nothing after it counts as absent.
    pub(crate) fn get(&mut self, key: &'static str) -> Option<Field<'a>> {
        self.get_even_if_empty(key).filter(|field| !field.is_nothing())
    }

    pub(crate) fn get_even_if_empty(&mut self, key: &'static str) -> Option<Field<'a>> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        self.entries.iter().find(|entry| entry.key == key).map(|entry| self.field.child(entry))
    }

    /// `None` if the key is absent or its value is wrong.
    pub(crate) fn read<T>(&mut self, key: &'static str, read: impl FnOnce(Field<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// Replaces `slot` if the key is there and its value is right.
    pub(crate) fn set<T>(&mut self, key: &'static str, slot: &mut T, read: impl FnOnce(Field<'a>) -> Option<T>) {
        if let Some(value) = self.read(key, read) {
            *slot = value;
        }
    }

    /// Reads the table under `key`, if there is one.
    pub(crate) fn section<T>(&mut self, key: &'static str, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.get(key)?.table(read)
    }

    /// Makes the absence of `key` an error.
    pub(crate) fn require(&mut self, key: &'static str, help: &'static str) {
        if self.get(key).is_none() {
            self.missing.push((key, help));
        }
    }

    /// Whether `key` may have been lost to another error: a misspelling or bad syntax. Ask after reading every key.
    pub(crate) fn may_have_lost(&self, key: &str) -> bool {
        let means_key = |entry: &Entry| suggest::nearest(&entry.key, self.known.iter().copied()) == Some(key);
        self.field.source().is_damaged() || self.unknown().any(means_key)
    }

    fn unknown(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| !self.known.contains(&entry.key.as_str()))
    }

    pub(super) fn finish(self) {
        for Entry { key, key_span, .. } in self.unknown() {
            let help = suggest::hint(key, &self.known);
            self.field.source().error(Mark::harmless(key_span.clone()), format!("unknown key `{key}`"), help);
        }
        for &(key, help) in self.missing.iter().filter(|(key, _)| !self.may_have_lost(key)) {
            self.field.reject::<()>(format!("`{key}` is missing"), help);
        }
    }
}
