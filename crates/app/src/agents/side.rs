//! The two sides of an agent's conversation, and the files that back them.

use std::path::PathBuf;

use super::{Agent, Prompt, subagent::Lineage};
use crate::files::{
    Entry, Field, Folder, Mark, Problem, Severity, Table,
    code::{EntryFile, HANDLER, HANDLER_B},
    front_matter,
};

pub(crate) const DEFAULT_MAX_SESSION_TURNS: u32 = 20;
const SIDE_B_FILE: &str = "side_b.md";
const KINDS: [(&str, Kind); 3] = [("prompt", Kind::Prompt), ("handler", Kind::Handler), ("human", Kind::Human)];

/// What takes the turns of one side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backing {
    Prompt,
    /// The file, relative to the app's root.
    Handler(PathBuf),
    Human,
}

impl Backing {
    /// As `side_a` and `side_b` spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Handler(_) => "handler",
            Self::Human => "human",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Prompt,
    Handler,
    Human,
}

/// One side as the front matter gives it.
#[derive(Clone, Copy)]
struct Side<'a> {
    kind: Kind,
    /// Present only where the kind is not the side's default.
    field: Option<Field<'a>>,
}

/// The keys about sides, before they are checked against each other and against the files.
pub(crate) struct Sides<'a> {
    a: Side<'a>,
    b: Side<'a>,
    turns: Option<(Field<'a>, u32)>,
    background: bool,
    /// Whether an earlier error may have hidden a key about sides. If so, a mismatch is not reported.
    in_doubt: bool,
}

impl Default for Sides<'_> {
    fn default() -> Self {
        let side = |kind| Side { kind, field: None };
        Self { a: side(Kind::Prompt), b: side(Kind::Human), turns: None, background: false, in_doubt: false }
    }
}

impl<'a> Sides<'a> {
    /// Call it after every other key has been read.
    pub(crate) fn read(table: &mut Table<'a>, parent: Option<&Lineage<'_>>) -> Self {
        let mut sides = Self::default();
        for (key, side) in [("side_a", &mut sides.a), ("side_b", &mut sides.b)] {
            let Some(field) = table.get(key) else { continue };
            match field.choice(&KINDS) {
                Some(kind) if kind == side.kind => {}
                Some(kind) => *side = Side { kind, field: Some(field) },
                None => sides.in_doubt = true,
            }
        }
        sides.turns = table.read("max_session_turns", |field| Some((field, field.integer(1..=100_000)?)));
        if let Some(field) = table.get("background") {
            let help = "remove the key, or move this folder to another agent's `subagents/`";
            let flag = match parent {
                Some(_) => field.flag(),
                None => field.reject_key("only a subagent can have `background`", help),
            };
            sides.background = flag.unwrap_or(parent.is_some());
        }
        sides.in_doubt |= table.may_have_lost("side_a") || table.may_have_lost("side_b");
        if parent.is_some() && !sides.background && !table.may_have_lost("background") {
            for field in [sides.a.field, sides.b.field].into_iter().flatten() {
                let message = format!("only a background subagent can change `{}`", field.key());
                field.report(Severity::Error, message, "add `background: true`, or remove this key");
            }
        }
        sides
    }

    pub(crate) fn are_default(&self) -> bool {
        self.a.field.is_none() && self.b.field.is_none()
    }

    /// Whether the body of `agent.md` is sure to go unused.
    pub(crate) fn ignore_body(&self) -> bool {
        self.a.kind != Kind::Prompt
    }

    pub(crate) fn have_prompt(&self) -> bool {
        self.a.kind == Kind::Prompt || self.b.kind == Kind::Prompt
    }

    /// Gives `agent` its sides, backed by the files among the `entries` of its folder.
    pub(crate) fn apply(&self, agent: &mut Agent, folder: &Folder, entries: &[Entry]) {
        let file_b = if self.a.kind == Kind::Handler { HANDLER_B } else { HANDLER };
        agent.side_a = self.a.backing(HANDLER, folder, entries);
        agent.side_b = self.b.backing(file_b, folder, entries);
        agent.side_b_prompt = (self.b.kind == Kind::Prompt).then(|| self.b.prompt(folder, entries));
        agent.max_session_turns = self.turns.map_or(DEFAULT_MAX_SESSION_TURNS, |(_, turns)| turns);
        agent.background = self.background;
        if !self.in_doubt {
            self.report_mismatches();
            self.report_unused_files(folder, entries);
        }
    }

    fn count(&self, kind: Kind) -> usize {
        [self.a, self.b].iter().filter(|side| side.kind == kind).count()
    }

    fn report_mismatches(&self) {
        let humans = self.count(Kind::Human);
        if humans == 2 {
            self.a.reject("both sides are human", "set `side_b` to `prompt` or `handler`, or remove this key");
        } else if let (1, Some((field, _))) = (humans, self.turns) {
            let help = "remove it: it caps only a session in which neither side is human";
            field.report(Severity::Warning, "`max_session_turns` has no effect on this agent", help);
        }
    }

    fn report_unused_files(&self, folder: &Folder, entries: &[Entry]) {
        let warn = |entry: &Entry, help: &str| {
            folder.report(Problem::warning(&entry.path, "no side uses this file", help));
        };
        let handlers = self.count(Kind::Handler);
        if handlers == 0 {
            let help = "set `side_a: handler` or `side_b: handler` in agent.md, or remove the file";
            HANDLER.among(entries).for_each(|entry| warn(entry, help));
        }
        if handlers < 2 {
            let help = "it backs side B only when both sides are handlers; the file of a single one is `handler.*`";
            HANDLER_B.among(entries).for_each(|entry| warn(entry, help));
        }
        if let Some(entry) = side_b_file(entries).filter(|_| self.b.kind != Kind::Prompt) {
            warn(entry, "set `side_b: prompt` in agent.md, or remove the file");
        }
    }
}

impl Side<'_> {
    fn reject(self, message: impl Into<String>, help: impl Into<String>) {
        if let Some(field) = self.field {
            field.report(Severity::Error, message, help);
        }
    }

    fn backing(self, handler: EntryFile, folder: &Folder, entries: &[Entry]) -> Backing {
        match self.kind {
            Kind::Prompt => Backing::Prompt,
            Kind::Human => Backing::Human,
            Kind::Handler => handler.pick(folder, entries).map(Backing::Handler).unwrap_or_else(|| {
                self.reject("this side has no handler file", handler.help_for_missing(entries));
                // The stand-in names no file, which others would fail to import and report again.
                Backing::Human
            }),
        }
    }

    fn prompt(self, folder: &Folder, entries: &[Entry]) -> Prompt {
        let Some(entry) = side_b_file(entries) else {
            let is_near = |entry: &&Entry| strsim::osa_distance(&entry.name.to_lowercase(), SIDE_B_FILE) <= 1;
            let help = match entries.iter().find(is_near) {
                Some(near) => format!("rename `{}` to `{SIDE_B_FILE}`", near.name),
                None => format!("write it in `{SIDE_B_FILE}`, beside this file"),
            };
            self.reject("side B has no prompt", help);
            return Prompt::blank();
        };
        let Some(source) = folder.read(&entry.path) else { return Prompt::blank() };
        let (front, body) = front_matter::split(&source);
        if !source.text()[front.clone()].trim().is_empty() {
            let help = "move the keys to agent.md, where they hold for both sides";
            source.error(Mark::secret(front.start..front.start), format!("`{SIDE_B_FILE}` has no front matter"), help);
        }
        Prompt::compile(&source, body, SIDE_B_FILE)
    }
}

fn side_b_file(entries: &[Entry]) -> Option<&Entry> {
    entries.iter().find(|entry| entry.name == SIDE_B_FILE)
}
