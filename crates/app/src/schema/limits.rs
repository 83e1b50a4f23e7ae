//! What a stranger's schema must keep to, whichever value it is asked about.

use std::{
    collections::{HashMap, HashSet},
    ptr,
};

use everthread_core::{json, text::excerpt};
use serde_json::Value;

use super::{located, parts};

const MAX_BYTES: usize = 64 * 1024;
const MAX_NESTING: usize = 64;
/// The validator keeps the whole path of each part.
const MAX_PATH_BYTES: usize = 1_024;
/// The most schemas that apply to one value, each counted as often as it is reached.
const MAX_APPLIED: usize = 2_000;
/// The longest chain of schemas that apply to one value.
const MAX_CHAIN: usize = 32;
const MAX_PATTERNS: usize = 100;
/// For all such patterns together. Each of their pieces is compiled apart, so their length bounds their memory.
const MAX_BACKTRACKING_PATTERN_BYTES: usize = 2_048;
pub(super) const MAX_COMPILED_PATTERN_BYTES: usize = 512 * 1024;
pub(super) const MAX_BACKTRACKS: usize = 10_000;

pub(super) fn check(root: &Value) -> Result<(), String> {
    if !root.is_object() {
        return Err(r#"it must be an object, such as {"type": "string"}"#.into());
    }
    if json::size_of(root) > MAX_BYTES {
        return Err(format!("it is larger than {} KiB", MAX_BYTES / 1024));
    }
    let mut outline = Outline { root, pointers: HashMap::new(), sizes: HashMap::new(), rebased: None };
    outline.index(root, String::new(), 0)?;
    let (mut pending, mut seen, mut patterns) = (vec![root], HashSet::new(), HashSet::new());
    while let Some(schema) = pending.pop() {
        if seen.insert(ptr::from_ref(schema)) {
            outline.check_references(schema)?;
            outline.size(schema, &mut Vec::new())?;
            patterns.extend(parts::patterns(schema));
            pending.extend(parts::for_same_value(root, schema).chain(parts::for_contents(schema)));
        }
    }
    check_patterns(&patterns)
}

fn check_patterns(patterns: &HashSet<&str>) -> Result<(), String> {
    let backtracking: usize = patterns.iter().filter(|it| parts::backtracks(it)).map(|it| it.len()).sum();
    if patterns.len() > MAX_PATTERNS {
        Err(format!("it has more than {MAX_PATTERNS} different patterns"))
    } else if backtracking > MAX_BACKTRACKING_PATTERN_BYTES {
        Err(format!(
            "its patterns with lookarounds, backreferences or word boundaries are longer than \
             {MAX_BACKTRACKING_PATTERN_BYTES} bytes in all"
        ))
    } else {
        Ok(())
    }
}

/// What is known of a schema's parts, by their addresses.
struct Outline<'a> {
    root: &'a Value,
    pointers: HashMap<*const Value, String>,
    sizes: HashMap<*const Value, Size>,
    /// A part with an identifier of its own, against which the validator would resolve the references in it.
    rebased: Option<&'a Value>,
}

/// How many schemas apply to a value because one does, and the longest chain of them.
#[derive(Clone, Copy)]
struct Size {
    applied: usize,
    chain: usize,
}

impl<'a> Outline<'a> {
    fn index(&mut self, value: &'a Value, pointer: String, depth: usize) -> Result<(), String> {
        if depth > MAX_NESTING {
            return Err(format!("it is nested more than {MAX_NESTING} levels deep"));
        } else if pointer.len() > MAX_PATH_BYTES {
            return Err(format!("the path {} is longer than {MAX_PATH_BYTES} bytes", excerpt(&pointer[1..], 100)));
        }
        // Draft 4 calls it `id`. zod writes that key in later drafts too, where it means nothing.
        let is_draft_4 = |schema: &Value| schema["$schema"].as_str().is_some_and(|draft| draft.contains("draft-04"));
        let has_id = value["$id"].is_string() || is_draft_4(value) || is_draft_4(self.root) && value["id"].is_string();
        if depth > 0 && has_id {
            self.rebased = Some(value);
        }
        for (key, inner) in value.as_object().into_iter().flatten() {
            self.index(inner, format!("{pointer}/{key}"), depth + 1)?;
        }
        for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
            self.index(inner, format!("{pointer}/{index}"), depth + 1)?;
        }
        if value.is_object() {
            self.pointers.insert(value, pointer);
        }
        Ok(())
    }

    fn check_references(&self, schema: &Value) -> Result<(), String> {
        if let Some(keyword) = ["$dynamicRef", "$recursiveRef"].into_iter().find(|it| schema.get(it).is_some()) {
            return Err(self.error(schema, &format!("`{keyword}` is not supported; use `$ref`")));
        }
        match (schema.get("$ref"), self.rebased) {
            (Some(target), _) if parts::referred(self.root, schema).is_none() => Err(self.error(
                schema,
                &format!(r##"`$ref` must point at a part of this schema, as "#/$defs/NAME" does, and is {target}"##),
            )),
            (Some(_), Some(part)) => Err(self.error(part, "a schema that uses `$ref` may have an id only at its top")),
            _ => Ok(()),
        }
    }

    /// `chain` holds the schemas that have led to this one without stepping into the value.
    fn size(&mut self, schema: &'a Value, chain: &mut Vec<*const Value>) -> Result<Size, String> {
        let address = ptr::from_ref(schema);
        if chain.contains(&address) {
            return Err(self.error(schema, "it refers to itself with no property or item in between"));
        }
        let known = self.sizes.get(&address).copied();
        let mut size = known.unwrap_or(Size { applied: 1, chain: 1 });
        if chain.len() + size.chain > MAX_CHAIN {
            return Err(self.error(schema, &format!("references and branches are more than {MAX_CHAIN} deep here")));
        }
        if known.is_none() {
            chain.push(address);
            for part in parts::for_same_value(self.root, schema) {
                let inner = self.size(part, chain)?;
                size = Size { applied: size.applied + inner.applied, chain: size.chain.max(inner.chain + 1) };
            }
            chain.pop();
            self.sizes.insert(address, size);
        }
        if size.applied > MAX_APPLIED {
            return Err(self.error(schema, &format!("more than {MAX_APPLIED} schemas apply to one value")));
        }
        Ok(size)
    }

    fn error(&self, part: &Value, said: &str) -> String {
        located(self.pointers.get(&ptr::from_ref(part)).map_or("", String::as_str), said)
    }
}
