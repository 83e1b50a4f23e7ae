//! An agent's system prompt: plain text, or a template that is compiled once.

use std::sync::Arc;

use everthread_core::json::Object;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value, value::Serde};

use crate::{
    files::{Mark, Source, Span},
    suggest,
};

const NAME: &str = "prompt";
const VARIABLES: [&str; 5] = ["user", "today", "params", "context", "state"];
const RAW: &str = "to keep braces as text, put them between `{% raw %}` and `{% endraw %}`";

#[derive(Clone, Debug)]
pub struct Prompt(Body);

#[derive(Clone, Debug)]
enum Body {
    Text(Arc<str>),
    Template {
        engine: Arc<Environment<'static>>,
        file: &'static str,
        /// How many lines of the file are above the template.
        lines_above: usize,
        reads_state: bool,
    },
}

/// What a template can use.
#[derive(Clone, Copy, Debug)]
pub struct PromptVars<'a> {
    /// `{id, roles, admin}`, and `tenant` if the user has one.
    pub user: &'a serde_json::Value,
    pub today: &'a str,
    pub params: &'a Object,
    pub context: &'a Object,
    pub state: &'a Object,
}

/// A template or a condition failed on the values of one run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of {file} failed: {message}")]
pub struct PromptError {
    /// The file's name, without its folder.
    pub file: &'static str,
    pub line: usize,
    pub message: String,
}

impl Prompt {
    /// Values go in as they are: they are not escaped, and never read as template text.
    pub fn render(&self, vars: &PromptVars<'_>) -> Result<String, PromptError> {
        match &self.0 {
            Body::Text(text) => Ok(text.to_string()),
            Body::Template { engine, file, lines_above, .. } => render(engine, vars).map_err(|error| PromptError {
                file,
                line: lines_above + error.line().unwrap_or(1),
                message: describe(&error),
            }),
        }
    }

    /// As its author wrote it.
    pub fn source(&self) -> String {
        match &self.0 {
            Body::Text(text) => text.to_string(),
            Body::Template { engine, .. } => engine.get_template(NAME).map(|it| it.source().into()).unwrap_or_default(),
        }
    }

    /// If not, the thread's state need not be fetched for it.
    pub fn reads_state(&self) -> bool {
        matches!(self.0, Body::Template { reads_state: true, .. })
    }

    /// Whether the template reads `params.NAME`.
    pub(crate) fn reads_param(&self, name: &str) -> bool {
        let Body::Template { engine, .. } = &self.0 else { return false };
        let is_it = |variable: &String| variable.split('.').take(2).eq(["params", name]);
        engine.get_template(NAME).is_ok_and(|template| template.undeclared_variables(true).iter().any(is_it))
    }

    pub(crate) fn blank() -> Self {
        Self(Body::Text("".into()))
    }

    /// Compiles the `body` of `file`, without the white space around it, and reports its mistakes.
    pub(crate) fn compile(source: &Source<'_>, body: Span, file: &'static str) -> Self {
        let untrimmed = &source.text()[body.clone()];
        let (start, text) = (body.end - untrimmed.trim_start().len(), untrimmed.trim());
        if tags(text).next().is_none() {
            return Self(Body::Text(text.into()));
        }
        let mark = |span: Span| Mark::harmless(start + span.start..start + span.end);
        let report = |error: &minijinja::Error, help| source.error(mark(place(text, error)), describe(error), help);

        let mut engine = Environment::new();
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        // What `context` holds differs from run to run, so `context.plan.name` must not fail when there is no plan.
        engine.set_undefined_behavior(UndefinedBehavior::Chainable);
        if let Err(error) = engine.add_template_owned(NAME, text.to_owned()) {
            report(&error, syntax_help(text, &error));
            return Self(Body::Text(text.into()));
        }

        for (name, span) in unknown_variables(&engine, text) {
            let hint = suggest::hint(&name, &VARIABLES);
            let help = if hint.ends_with('?') { hint } else { format!("{hint}; {RAW}") };
            source.error(mark(span), format!("unknown template variable `{name}`"), help);
        }
        // Filters are looked up only when they are used, so a trial is the way to find a wrong one early.
        let (user, nothing) = (serde_json::json!({"id": "", "roles": [], "admin": false}), Object::new());
        if let Err(error) = render(
            &engine,
            &PromptVars { user: &user, today: "", params: &nothing, context: &nothing, state: &nothing },
        ) {
            match error.kind() {
                ErrorKind::UnknownFilter | ErrorKind::UnknownTest => {
                    report(&error, "use one that MiniJinja has built in")
                }
                ErrorKind::TemplateNotFound => report(&error, "a prompt is one file: move the text here"),
                _ => {}
            }
        }
        let reads_state = engine.get_template(NAME).is_ok_and(|it| it.undeclared_variables(false).contains("state"));
        Self(Body::Template { engine: Arc::new(engine), file, lines_above: source.line_of(start) - 1, reads_state })
    }
}

fn render(engine: &Environment<'_>, vars: &PromptVars<'_>) -> Result<String, minijinja::Error> {
    let PromptVars { user, today, params, context, state } = *vars;
    let values =
        [Serde(user).into(), Value::from(today), Serde(params).into(), Serde(context).into(), Serde(state).into()];
    engine.get_template(NAME)?.render(Value::from_pairs(VARIABLES.into_iter().zip(values)))
}

pub(crate) fn describe(error: &minijinja::Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()))
}

fn syntax_help(text: &str, error: &minijinja::Error) -> &'static str {
    match text.get(error.range().unwrap_or_default().start..).and_then(|rest| rest.chars().next()) {
        Some('\u{a0}') => "this is a no-break space: type a plain one in its place",
        Some('“' | '”' | '‘' | '’') => "use straight quotes, not curly ones",
        _ if error.detail().is_some_and(|detail| detail.ends_with("expected end of block")) => {
            "end each `{% if %}` with `{% endif %}`, and each `{% for %}` with `{% endfor %}`"
        }
        _ => "close each `{{` with `}}`; to keep braces as text, put them between `{% raw %}` and `{% endraw %}`",
    }
}

/// Where `error` is. For a tag that was never closed, that is its opening, however far the parser read on.
fn place(text: &str, error: &minijinja::Error) -> Span {
    let span = error.range().unwrap_or_default();
    match tags(text).take_while(|tag| tag.start <= span.start).last() {
        Some(tag) if !text[tag.clone()].ends_with(closer(&text[tag.start..])) => tag.start..tag.start + 2,
        _ => span,
    }
}

/// Each name that nothing defines, with its first use.
fn unknown_variables(engine: &Environment<'_>, text: &str) -> Vec<(String, Span)> {
    let words: Vec<_> =
        tags(text).filter(|tag| !text[tag.start..].starts_with("{#")).flat_map(|tag| words(text, tag)).collect();
    // The analysis forgets a name that is set inside an `if`, though the engine does not.
    let is_set =
        |name: &str| words.windows(2).any(|pair| &text[pair[0].clone()] == "set" && &text[pair[1].clone()] == name);
    let is_known = |name: &str| VARIABLES.contains(&name) || engine.globals().any(|(global, _)| global == name);
    let first_use = |name: &str| words.iter().find(|&word| &text[word.clone()] == name).cloned().unwrap_or_default();

    let names = engine.get_template(NAME).map(|template| template.undeclared_variables(false)).unwrap_or_default();
    names
        .into_iter()
        .filter(|name| !is_known(name) && !is_set(name))
        .map(|name| (name.clone(), first_use(&name)))
        .collect()
}

/// The `{{ }}`, `{% %}` and `{# #}` of a template, outside raw blocks. One that is not closed runs to the next.
fn tags(text: &str) -> impl Iterator<Item = Span> {
    let opening = |from: usize| {
        let mut pairs = text.as_bytes().get(from..)?.windows(2);
        Some(from + pairs.position(|pair| matches!(pair, b"{{" | b"{%" | b"{#"))?)
    };
    let (mut from, mut in_raw) = (0, false);
    std::iter::from_fn(move || {
        loop {
            let start = opening(from)?;
            let limit = opening(start + 2).unwrap_or(text.len());
            from = text[start + 2..limit].find(closer(&text[start..])).map_or(limit, |end| start + end + 4);
            let was_in_raw = in_raw;
            match text[start..from].strip_prefix("{%").map(|tag| tag.trim_matches(|c: char| !c.is_alphanumeric())) {
                Some("raw") => in_raw = true,
                Some("endraw") => in_raw = false,
                _ => {}
            }
            if !was_in_raw {
                return Some(start..from);
            }
        }
    })
}

fn closer(tag: &str) -> &'static str {
    match tag.as_bytes() {
        [_, b'%', ..] => "%}",
        [_, b'#', ..] => "#}",
        _ => "}}",
    }
}

/// The names in a tag, without attributes.
fn words(text: &str, tag: Span) -> impl Iterator<Item = Span> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut at = tag.start;
    text[tag].split_inclusive(is_separator).filter_map(move |piece| {
        let word = at..at + piece.trim_end_matches(is_separator).len();
        at += piece.len();
        (!word.is_empty() && !text[..word.start].ends_with(['.', '"', '\''])).then_some(word)
    })
}
