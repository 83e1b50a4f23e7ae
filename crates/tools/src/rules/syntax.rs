//! The part of bash that rules can vouch for. Whatever is not listed here asks.
//!
//! The grammar was made for editors and is more lenient than bash about spaces, escapes and comments. So a node's kind
//! is not enough: its text and the gaps between its children are checked too.

use tree_sitter::Node;

use super::word::{Word, source};

const BLANKS: &[char] = &[' ', '\t'];
const SPACES: &[char] = &[' ', '\t', '\n'];
/// What ends or changes an unquoted word.
const SPECIAL: &[char] = &[' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>', '$', '`', '\'', '"'];
/// Keywords that the grammar takes for a command's name in some places.
const KEYWORDS: &[&str] = &[
    "!", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select", "then",
    "time", "until", "while",
];

/// Checks what lies outside the tree's nodes.
pub(super) fn is_plain_text(root: Node<'_>, line: &str) -> bool {
    !root.has_error()
        && !line.contains(|c: char| c.is_control() && !SPACES.contains(&c))
        && !line.contains("\\\n")
        && consists_of(line.get(..root.start_byte()), SPACES)
        && consists_of(line.get(root.end_byte()..), SPACES)
}

/// Checks one node, but not its descendants.
pub(super) fn is_plain(node: Node<'_>, line: &str) -> bool {
    let text = source(node, line);
    let parts: Vec<_> = node.children(&mut node.walk()).collect();
    let before = line.get(..node.start_byte()).and_then(|before| before.chars().next_back());
    let gaps_are = |allowed: &[char]| {
        let starts = [node.start_byte()].into_iter().chain(parts.iter().map(Node::end_byte));
        let ends = parts.iter().map(Node::start_byte).chain([node.end_byte()]);
        starts.zip(ends).all(|(start, end)| consists_of(line.get(start..end), allowed))
    };

    match node.kind() {
        "program" | "list" | "pipeline" => gaps_are(SPACES),
        // `((` may open arithmetic.
        "subshell" => before != Some('(') && gaps_are(SPACES),
        "command_substitution" => text.trim_start().starts_with("$(") && gaps_are(SPACES),
        "redirected_statement" => node.child_by_field_name("body").is_some() && gaps_are(BLANKS),
        "command" => gaps_are(BLANKS) && are_separate_words(&parts),
        "command_name" => !KEYWORDS.contains(&text) && !text.contains('='),
        // `{NAME}>` sets a variable, and digits before the operator are no argument.
        "file_redirect" | "herestring_redirect" => {
            !before.is_some_and(|c| c == '}' || c.is_ascii_digit()) && gaps_are(BLANKS) && only_reads(&parts, line)
        }
        "concatenation" => gaps_are(&[]),
        "string" => text.starts_with('"') && gaps_are(SPACES),
        "word" | "number" => parts.is_empty() && !text.starts_with('#') && is_escaped(text, SPECIAL),
        "string_content" => is_escaped(text, &['$', '`', '"']),
        "raw_string" => text.starts_with('\''),
        "simple_expansion" => text.trim_start().strip_prefix('$').is_some_and(|name| name == "?" || is_name(name)),
        "expansion" => {
            text.trim_start().strip_prefix("${").and_then(|text| text.strip_suffix('}')).is_some_and(is_name)
        }
        "$" => text.trim_start() == "$" && !line[node.end_byte()..].starts_with(['[', '(', '{', '\'', '\\', '$']),
        "comment" => before.is_none_or(|c| SPACES.contains(&c)),
        "file_descriptor" => text.len() == 1 && is_number(text),
        "variable_name" | "special_variable_name" => true,
        ";" | "&" | "&&" | "||" | "|" | "|&" | "(" | ")" | "$(" | "${" | "}" | "\"" => {
            text.trim_matches(SPACES) == node.kind()
        }
        "<" | "<<<" | "<&" | ">&" | ">" | ">>" | "&>" | "&>>" => text == node.kind(),
        _ => false,
    }
}

/// Whether the grammar and bash agree on where a command's words begin and end.
fn are_separate_words(parts: &[Node<'_>]) -> bool {
    parts.iter().all(|part| !matches!(part.kind(), "subshell" | "comment" | "$"))
        && parts.windows(2).all(|pair| pair[0].end_byte() < pair[1].start_byte())
}

/// Whether a redirection writes no file and opens no connection.
fn only_reads(parts: &[Node<'_>], line: &str) -> bool {
    let parts =
        parts.split_first().filter(|(first, _)| first.kind() == "file_descriptor").map_or(parts, |(_, rest)| rest);
    let [operator, target] = parts else { return false };
    let Word { text, is_literal } = Word::read(*target, line);
    match operator.kind() {
        "<<<" => true,
        "<" => is_literal && !text.starts_with("/dev/tcp/") && !text.starts_with("/dev/udp/"),
        "<&" | ">&" => is_literal && text.len() == 1 && is_number(&text),
        _ => is_literal && text == "/dev/null",
    }
}

/// Whether each of the `special` characters in `text` has a backslash before it, and no backslash is left over.
fn is_escaped(text: &str, special: &[char]) -> bool {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if special.contains(&c) || (c == '\\' && chars.next().is_none()) {
            return false;
        }
    }
    true
}

fn consists_of(text: Option<&str>, allowed: &[char]) -> bool {
    text.is_some_and(|text| text.trim_start_matches(allowed).is_empty())
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
