//! Users' code, given in Python and JavaScript side by side so that one scenario tests both.
//!
//! All of it can use `Response`, `ContextError` and `trace(label, hold)`, which does what a traced tool does.

use crate::AppBuilder;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    /// The Python source with every `async` and `await` taken out.
    SyncPython,
    JavaScript,
}

const PYTHON_PRELUDE: &str = r#"import asyncio, json, os, sys, time
from everthread import ContextError, Response

async def trace(label, hold=False):
    with open("trace.log", "a") as log:
        log.write(label + "\n")
    while hold and not os.path.exists(label + ".go"):
        await asyncio.sleep(0.01)
"#;

const JAVASCRIPT_PRELUDE: &str = r#"import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { ContextError, Response } from "everthread";

async function trace(label, hold = false) {
  fs.appendFileSync("trace.log", label + "\n");
  while (hold && !fs.existsSync(label + ".go")) await delay(10);
}
"#;

const TOOL_SCHEMA: &str = "export const description = 'A tool.';
export const parameters = { type: 'object', properties: { label: { type: 'string' }, hold: { type: 'boolean' } } };";

impl Language {
    pub fn runtime(self) -> &'static str {
        self.pick("python3", "node")
    }

    pub fn pick<T>(self, python: T, javascript: T) -> T {
        if self == Self::JavaScript { javascript } else { python }
    }

    /// The name of a file in this language.
    pub fn file(self, stem: &str) -> String {
        format!("{stem}.{}", self.pick("py", "mjs"))
    }

    fn source(self, python: &str, javascript: &str) -> String {
        let python = format!("{PYTHON_PRELUDE}\n{}", indented(python, 0));
        match self {
            Self::Python => python,
            Self::SyncPython => {
                python.replace("asyncio.sleep", "time.sleep").replace("async ", "").replace("await ", "")
            }
            Self::JavaScript => format!("{JAVASCRIPT_PRELUDE}\n{javascript}\n"),
        }
    }
}

/// The lines moved together, so that the least indented has `spaces` before it.
pub fn indented(text: &str, spaces: usize) -> String {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let margin = lines().map(|line| line.len() - line.trim_start().len()).min().unwrap_or_default();
    lines().flat_map(|line| [" ".repeat(spaces), line[margin..].into(), "\n".into()]).collect()
}

/// Makes a test for each language of each scenario, an `async fn(Language)`.
#[macro_export]
macro_rules! scenarios {
    (with sync_python: $($scenario:ident),+ $(,)?) => {
        $($crate::scenarios!(@ $scenario: python Python, sync_python SyncPython, javascript JavaScript);)+
    };
    (@ $scenario:ident: $($test:ident $language:ident),+) => {
        mod $scenario {
            $(
                #[tokio::test]
                async fn $test() {
                    $crate::needs!($crate::Language::$language.runtime());
                    super::$scenario($crate::Language::$language).await;
                }
            )+
        }
    };
    ($($scenario:ident),+ $(,)?) => {
        $($crate::scenarios!(@ $scenario: python Python, javascript JavaScript);)+
    };
}

impl AppBuilder {
    /// Chooses which of its two sources each of the methods below writes.
    #[must_use]
    pub fn written_in(mut self, language: Language) -> Self {
        self.language = language;
        self
    }

    /// Writes a whole file. `stem` is its path without the extension.
    #[must_use]
    pub fn code(self, stem: &str, python: &str, javascript: &str) -> Self {
        let language = self.language;
        self.file(&language.file(stem), language.source(python, javascript))
    }

    /// Adds a shared tool with this body, which has `label`, `hold` and `ctx`.
    #[must_use]
    pub fn tool(self, name: &str, python: &str, javascript: &str) -> Self {
        self.tool_that_is(false, name, python, javascript)
    }

    #[must_use]
    pub fn idempotent_tool(self, name: &str, python: &str, javascript: &str) -> Self {
        self.tool_that_is(true, name, python, javascript)
    }

    /// Adds an agent whose side A is a handler with this body, which has `message`, its `text`, and `ctx`.
    #[must_use]
    pub fn handler(self, agent: &str, front_matter: &str, python: &str, javascript: &str) -> Self {
        self.promptless(agent, &format!("side_a: handler\n{front_matter}")).code(
            &format!("agents/{agent}/handler"),
            &format!("async def handler(message, ctx):\n    text = message['content']\n{}", indented(python, 4)),
            &format!("export default async (message, ctx) => {{\nconst text = message.content;\n{javascript}\n}};"),
        )
    }

    /// Adds a workflow with this body, which has `input` and `ctx`.
    #[must_use]
    pub fn workflow(self, name: &str, front_matter: &str, python: &str, javascript: &str) -> Self {
        self.promptless(name, front_matter).code(
            &format!("agents/{name}/workflow"),
            &format!("async def workflow(input, ctx):\n{}", indented(python, 4)),
            &format!("export default async (input, ctx) => {{\n{javascript}\n}};"),
        )
    }

    /// Adds `endpoints/<stem>` with this body, which has `request` and `ctx`.
    #[must_use]
    pub fn endpoint(self, stem: &str, python: &str, javascript: &str) -> Self {
        self.code(
            &format!("endpoints/{stem}"),
            &format!("async def endpoint(request, ctx):\n{}", indented(python, 4)),
            &format!("export default async (request, ctx) => {{\n{javascript}\n}};"),
        )
    }

    /// Adds a policy with one hook, which has this body and `request`.
    #[must_use]
    pub fn policy(self, hook: &str, python: &str, javascript: &str) -> Self {
        self.code(
            "policy",
            &format!("async def {hook}(request):\n{}", indented(python, 4)),
            &format!("export async function {hook}(request) {{\n{javascript}\n}}"),
        )
    }

    fn promptless(self, path: &str, front_matter: &str) -> Self {
        self.file(&format!("agents/{path}/agent.md"), format!("---\n{front_matter}\n---\n"))
    }

    fn tool_that_is(self, idempotent: bool, name: &str, python: &str, javascript: &str) -> Self {
        let (flag, body) = (if idempotent { "True" } else { "False" }, indented(python, 4));
        let signature = format!("async def {name}(ctx, label: str = '', hold: bool = False):");
        self.code(
            &format!("tools/{name}"),
            &format!("idempotent = {flag}\n{signature}\n    '''A tool.'''\n{body}"),
            &format!(
                "{TOOL_SCHEMA}\nexport const idempotent = {idempotent};
                export default async ({{ label, hold }}, ctx) => {{\n{javascript}\n}};"
            ),
        )
    }
}
