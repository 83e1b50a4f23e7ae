//! The `when` of an approval: a MiniJinja expression that fails rather than guesses.
//!
//! A false condition lets a call run unasked. Even in its strict mode MiniJinja says that `none > 50` is false, and
//! lets an undefined value through most tests and filters. So `rewrite` puts the checks of `guards` into the
//! expression, and MiniJinja evaluates that.

mod guards;
mod rewrite;

use everthread_core::json::Object;
use minijinja::{Value, context, machinery::parse_expr, value::Serde};

use self::{guards::ENGINE, rewrite::Rewriter};
use super::{PromptError, prompt::describe, routes::AGENT_FILE};
use crate::{
    files::{Field, Severity},
    suggest,
};

const USER_FIELDS: [&str; 4] = ["id", "tenant", "roles", "admin"];
const EXAMPLE: &str = "write an expression without `{{ }}`, such as `args.amount > 50 and \"staff\" not in user.roles`";

#[derive(Clone, Debug)]
pub struct Condition {
    guarded: String,
    /// The expression's literals, which `guarded` names by position so that none has to be quoted again.
    constants: Value,
    /// In `agent.md`.
    pub line: usize,
    /// The names that it reads from `args`.
    pub arguments: Vec<String>,
}

impl Condition {
    /// Fails where the expression uses an undefined value, other than with `is defined`, `is undefined` or `default`,
    /// and where it orders anything but two numbers or two texts.
    pub fn holds(&self, args: &Object, user: &serde_json::Value) -> Result<bool, PromptError> {
        let values = context! { args => Serde(args), user => Serde(user), constants => self.constants.clone() };
        let outcome = ENGINE.compile_expression(&self.guarded).and_then(|expression| expression.eval(values));
        outcome.map(|value| value.is_true()).map_err(|error| PromptError {
            file: AGENT_FILE,
            line: self.line,
            message: describe(&error),
        })
    }

    pub(crate) fn read(field: Field<'_>) -> Option<Self> {
        let text = field.filled(EXAMPLE)?;
        let tree = match parse_expr(&text) {
            Ok(tree) => tree,
            Err(error) => return field.reject(describe(&error), EXAMPLE),
        };
        let mut rewriter = Rewriter::default();
        let guarded = rewriter.checked(&tree);
        let Rewriter { constants, mistakes, fields } = rewriter;
        if !mistakes.is_empty() {
            mistakes.into_iter().for_each(|(message, help)| _ = field.reject::<()>(message, help));
            return None;
        }
        // The checks nest it more deeply than it was written, which can pass the parser's limit.
        if parse_expr(&guarded).is_err() {
            return field.reject("this condition is too long", "shorten it, such as with `args.x in [1, 2]`");
        }
        let read_from = |wanted| fields.iter().filter(move |(variable, _)| variable == wanted).map(|(_, name)| name);
        for name in read_from("user").filter(|name| !USER_FIELDS.contains(&name.as_str())) {
            let message = format!("a user has no `{name}`");
            field.report(Severity::Warning, message, suggest::hint(name, &USER_FIELDS));
        }
        let arguments = read_from("args").cloned().collect();
        Some(Self { guarded, constants: constants.into(), line: field.line(), arguments })
    }
}
