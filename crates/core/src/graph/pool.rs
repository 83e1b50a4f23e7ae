//! Stores each large part of a graph's values once, however many checkpoints hold it.
//!
//! A **packed** value is JSON in which every array has one of these meanings:
//!
//! | Form               | Means                                   |
//! |--------------------|-----------------------------------------|
//! | `[]`               | The empty list                          |
//! | `[7]`              | The node with that number               |
//! | `[[…], a, b, …]`   | The packed list `[…]`, and then `a`, `b` |
//!
//! Whatever packs into more than a few bytes becomes a node, and equal text is one node. A list is cut into nodes from
//! its front, so one that grows shares all but its end with what it was.

use std::{collections::HashMap, fmt::Write, sync::Arc};

use serde_json::Value;

use crate::history::DamagedLog;

/// A value of up to this many bytes is repeated, and not shared.
const SMALL: usize = 64;

#[derive(Default)]
pub(super) struct Pool {
    /// Packed JSON. A node refers only to earlier ones.
    nodes: Vec<Arc<str>>,
    /// It is filled only once something is packed, which a reader never does.
    numbers: HashMap<Arc<str>, usize>,
    indexed: usize,
}

impl Pool {
    pub(super) fn nodes(&self) -> &[Arc<str>] {
        &self.nodes
    }

    pub(super) fn add(&mut self, node: &str) {
        self.nodes.push(node.into());
    }

    /// Adds the nodes that `value` needs.
    pub(super) fn pack(&mut self, value: &Value) -> Value {
        serde_json::from_str(&self.packed_text(value)).expect("packed text is JSON, and too short to be deep")
    }

    pub(super) fn unpack(&self, packed: &Value) -> Result<Value, DamagedLog> {
        self.expand(packed.clone(), self.nodes.len())
    }

    fn packed_text(&mut self, value: &Value) -> String {
        let text = match value {
            Value::Array(items) if !items.is_empty() => {
                let mut text = String::from("[[]");
                for item in items {
                    text = text + "," + &self.packed_text(item);
                    if text.len() >= SMALL {
                        text = format!("[{}", self.share(text + "]"));
                    }
                }
                text + "]"
            }
            Value::Object(fields) if !fields.is_empty() => {
                let mut text = String::new();
                for (key, value) in fields {
                    let opening = if text.is_empty() { '{' } else { ',' };
                    let _ = write!(text, "{opening}{}:{}", Value::from(key.as_str()), self.packed_text(value));
                }
                text + "}"
            }
            whole => whole.to_string(),
        };
        if text.len() > SMALL { self.share(text) } else { text }
    }

    /// A reference to the node that has this text.
    fn share(&mut self, text: String) -> String {
        self.numbers.extend(self.nodes[self.indexed..].iter().cloned().zip(self.indexed..));
        self.indexed = self.nodes.len();
        let number = self.numbers.get(&*text).copied().unwrap_or_else(|| {
            self.add(&text);
            self.indexed
        });
        format!("[{number}]")
    }

    /// `packed` may refer to the nodes before the one numbered `limit`.
    fn expand(&self, mut packed: Value, mut limit: usize) -> Result<Value, DamagedLog> {
        // A long list is a long chain of nodes, which is followed from its end.
        let mut from_end = Vec::new();
        loop {
            let mut items = match packed {
                Value::Array(items) => items.into_iter(),
                _ if !from_end.is_empty() => return Err(DamagedLog),
                Value::Object(fields) => {
                    return fields.into_iter().map(|(key, value)| Ok((key, self.expand(value, limit)?))).collect();
                }
                scalar => return Ok(scalar),
            };
            packed = match items.next() {
                None => return Ok(from_end.into_iter().rev().collect()),
                Some(Value::Number(number)) => {
                    limit = number.as_u64().map(|it| it as usize).filter(|it| *it < limit).ok_or(DamagedLog)?;
                    serde_json::from_str(&self.nodes[limit]).map_err(|_| DamagedLog)?
                }
                Some(front) => {
                    for item in items.rev() {
                        from_end.push(self.expand(item, limit)?);
                    }
                    front
                }
            };
        }
    }
}
