//! Finds the simple commands in a line of bash, at any depth.

use tree_sitter::{Node, Parser, Tree};

use super::{
    syntax,
    word::{Word, source},
};

/// Words after which a command starts.
const OPENERS: &[&str] = &["!", "{", "do", "elif", "else", "if", "then", "until", "while"];

pub(super) struct Line {
    /// The words of each command.
    pub(super) commands: Vec<Vec<Word>>,
    /// Whether `commands` is certain to be all that the line does. If not, it is a best guess.
    pub(super) is_plain: bool,
}

impl Line {
    pub(super) fn parse(text: &str) -> Self {
        let tree = tree(text);
        let mut line = Self { commands: Vec::new(), is_plain: false };
        if let Some(root) = tree.as_ref().map(Tree::root_node) {
            line.is_plain = syntax::is_plain_text(root, text) && nodes(root).all(|node| syntax::is_plain(node, text));
            line.commands = commands(root, text);
        }
        // Bash runs what comes before a syntax error, and reads backticks and continued lines in its own way.
        let is_misread =
            tree.is_none_or(|tree| tree.root_node().has_error()) || text.contains("\\\n") || text.contains('`');
        if is_misread && !line.is_plain {
            line.commands.extend(guess_commands(&text.replace("\\\n", "")));
        }
        line
    }

    /// The words of a rule, if it is one command and nothing else.
    ///
    /// `always` saves two words of any line. If `rm #x`, `rm >/dev/null` or `rm ;` were read as `rm`, they would allow
    /// more than was shown.
    pub(super) fn only_words(pattern: &str) -> Option<Vec<Word>> {
        let pattern = pattern.trim();
        let tree = tree(pattern)?;
        let command = tree.root_node().child(0).filter(|node| node.kind() == "command")?;
        let is_whole = !command.has_error() && command.byte_range() == (0..pattern.len());
        let words = words(command, pattern);
        (is_whole && words.len() == command.children(&mut command.walk()).count()).then_some(words)
    }
}

fn tree(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(text, None)
}

/// Every node, parents first. It does not recurse, as a line may nest deeper than the stack.
fn nodes(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut stack = vec![root];
    std::iter::from_fn(move || {
        let node = stack.pop()?;
        let first = stack.len();
        stack.extend(node.children(&mut node.walk()));
        stack[first..].reverse();
        Some(node)
    })
}

fn commands(root: Node<'_>, text: &str) -> Vec<Vec<Word>> {
    let mut found = Vec::<(usize, Vec<Word>)>::new();
    for node in nodes(root) {
        match node.kind() {
            "command" => found.push((node.end_byte(), words(node, text))),
            "declaration_command" | "unset_command" => {
                let words =
                    node.children(&mut node.walk()).take(2).map(|part| Word::guess(source(part, text))).collect();
                found.push((node.end_byte(), words));
            }
            // In `git >/dev/null push`, the grammar gives `push` to the redirection.
            "file_redirect" => {
                let mut cursor = node.walk();
                let mut strays = node.children_by_field_name("destination", &mut cursor).skip(1).peekable();
                if strays.peek().is_some()
                    && let Some((_, words)) = found.iter_mut().rev().find(|(end, _)| *end <= node.start_byte())
                {
                    words.extend(strays.map(|stray| Word::read(stray, text)));
                }
            }
            _ => {}
        }
    }
    found.into_iter().map(|(_, words)| words).collect()
}

fn words(command: Node<'_>, text: &str) -> Vec<Word> {
    let is_word =
        |node: &Node<'_>| !matches!(node.kind(), "variable_assignment" | "file_redirect" | "herestring_redirect");
    command.children(&mut command.walk()).filter(is_word).map(|node| Word::read(node, text)).collect()
}

/// Splits at every operator, quoted or not.
fn guess_commands(text: &str) -> impl Iterator<Item = Vec<Word>> {
    let is_prefix = |word: &&str| OPENERS.contains(word) || word.contains('=');
    text.split([';', '&', '|', '(', ')', '`', '\n'])
        .map(move |piece| piece.split_whitespace().skip_while(is_prefix).map(Word::guess).collect())
}
