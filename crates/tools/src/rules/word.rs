//! What a shell word stands for, as far as its text can tell.

use tree_sitter::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Word {
    /// Without quotes and escapes. Expansions stay unexpanded.
    pub(super) text: String,
    /// Whether bash is certain to pass exactly `text`, as one word.
    pub(super) is_literal: bool,
}

impl Word {
    pub(super) fn read(node: Node<'_>, line: &str) -> Self {
        let mut word = Self { text: String::new(), is_literal: true };
        word.push(node, line);
        word
    }

    /// For text that has no syntax tree.
    pub(super) fn guess(text: &str) -> Self {
        Self { text: text.replace(['\\', '\'', '"'], ""), is_literal: false }
    }

    /// The last segment, for a word that names a program.
    pub(super) fn program(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    fn push(&mut self, node: Node<'_>, line: &str) {
        let text = source(node, line);
        match node.kind() {
            "command_name" | "concatenation" => node.children(&mut node.walk()).for_each(|part| self.push(part, line)),
            "word" | "number" if node.child_count() == 0 => {
                let has_tilde = text.starts_with('~') || text.contains("=~") || text.contains(":~");
                self.is_literal &= !has_tilde && !text.contains(['\\', '*', '?', '[', ']', '{', '}']);
                self.text.extend(text.chars().filter(|&c| c != '\\'));
            }
            "raw_string" => self.text.push_str(between(text, "'", "'")),
            "string" if !node.children(&mut node.walk()).any(|part| part.kind() == "command_substitution") => {
                self.is_literal &= !text.contains(['\\', '$', '`']);
                self.text.extend(between(text, "\"", "\"").chars().filter(|&c| c != '\\'));
            }
            kind => {
                self.is_literal = false;
                self.text.push_str(match kind {
                    "ansi_c_string" => between(text, "$'", "'"),
                    "simple_expansion" | "variable_name" | "==" => text,
                    "$" if line.get(node.end_byte()..).is_some_and(|rest| rest.starts_with('"')) => "",
                    "translated_string" if node.descendant_count() <= 6 => between(text, "$\"", "\""),
                    // These nest, and a copy at each level would take quadratic space.
                    _ => "$(…)",
                });
            }
        }
    }
}

pub(super) fn source<'a>(node: Node<'_>, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> &'a str {
    text.strip_prefix(open).and_then(|text| text.strip_suffix(close)).unwrap_or(text)
}
