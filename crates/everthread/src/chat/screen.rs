//! Draws a run's frames. What comes from a model or a tool is shown as text, and cannot drive the terminal.

use std::io::{Write, stdout};

use anstyle::{AnsiColor, Style};
use everthread_core::text::excerpt;
use serde_json::Value;

const PLAIN: Style = Style::new();
const DIM: Style = Style::new().dimmed();
const STEP: Style = AnsiColor::Cyan.on_default();
const QUESTION: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default();
const SUMMARY_CHARS: usize = 100;

#[derive(Default)]
pub(super) struct Screen {
    /// The style of the line that is being streamed, if one is.
    open_line: Option<Style>,
}

impl Screen {
    pub(super) fn frame(&mut self, name: &str, data: &Value) {
        let indent = "  ".repeat(data["depth"].as_u64().unwrap_or(0).min(8) as usize);
        let (root, name) = name.strip_prefix("subagent.").map_or((true, name), |name| (false, name));
        match name {
            "chunk" => self.stream(PLAIN, text(data)),
            "reasoning" if root => self.stream(DIM.italic(), text(data)),
            "tool_call" if data["name"] != "writeTodos" => {
                self.line(STEP, &format!("{indent}• {} {}", text(&data["name"]), summary(&data["input"].to_string())));
            }
            "tool_result" if data["output"]["kwargs"].is_object() => {
                let message = &data["output"]["kwargs"];
                let style = if message["status"] == "error" { ERROR } else { DIM };
                self.line(style, &format!("{indent}  → {}", summary(&content(message))));
            }
            "plan_update" => items(&data["todos"]).for_each(|todo| self.todo(&indent, todo)),
            "state" if data["live"] == true => items(&data["turn"]).for_each(|listed| {
                self.frame(text(&listed["type"]), listed.get("data").unwrap_or(listed));
            }),
            "state" => {
                let last = items(&data["values"]["messages"]).next_back().filter(|last| last["id"][2] == "AIMessage");
                last.into_iter().for_each(|last| self.stream(PLAIN, &content(&last["kwargs"])));
            }
            "done" if data["output"]["cancelled"] == true => self.aside("Stopped."),
            "done" => data["output"]["error"].as_str().into_iter().for_each(|error| self.error(error)),
            _ => {}
        }
    }

    /// Shows all that an interrupt is about, since consent to an excerpt would be worth little.
    pub(super) fn interrupt(&mut self, interrupt: &Value) {
        let detail = |key: &str| text(&interrupt["detail"][key]);
        let question = match text(&interrupt["kind"]) {
            "question" => detail("question").to_owned(),
            "command" => format!("Run the command: {}", detail("command")),
            "path" => format!("Use {} outside the workspace: {}", detail("operation"), detail("path")),
            "subagent" => format!("Ask {}: {}", detail("subagentName"), detail("inputPreview")),
            "memory" => format!("Replace the memory {:?} with {:?}", detail("oldContent"), detail("newContent")),
            _ => format!("Call {} {}", detail("toolName"), detail("argsPreview")),
        };
        self.line(QUESTION, &format!("? {question}"));
        if let Some(note) = interrupt["message"].as_str() {
            self.aside(&format!("  {note}"));
        }
        if interrupt["by"].is_array() {
            self.aside(&format!(
                "  Waiting for: {}",
                items(&interrupt["by"]).map(text).collect::<Vec<_>>().join(" or ")
            ));
        } else if interrupt["kind"] == "question" {
            let schema = &interrupt["detail"]["schema"];
            match &schema["enum"] {
                Value::Null if schema.is_null() => {}
                Value::Null => self.aside(&format!("  Answer with JSON that fits {schema}")),
                options => self.aside(&format!("  One of {options}")),
            }
        } else if interrupt["allowAlways"] != false {
            self.aside(&format!("  Always would allow: {}", detail("suggestedPattern")));
        }
    }

    pub(super) fn aside(&mut self, text: &str) {
        self.line(DIM, text);
    }

    pub(super) fn error(&mut self, text: &str) {
        self.line(ERROR, &format!("error: {text}"));
    }

    pub(super) fn gap(&mut self) {
        self.line(PLAIN, "");
    }

    fn todo(&mut self, indent: &str, todo: &Value) {
        let (style, mark) = match text(&todo["status"]) {
            "completed" => (DIM, "[x]"),
            "in_progress" => (STEP, "[>]"),
            _ => (PLAIN, "[ ]"),
        };
        self.line(style, &format!("{indent}{mark} {}", text(&todo["content"])));
    }

    fn stream(&mut self, style: Style, text: &str) {
        if !text.is_empty() {
            if self.open_line.replace(style).is_some_and(|open| open != style) {
                write(PLAIN, "\n");
            }
            write(style, text);
        }
    }

    fn line(&mut self, style: Style, text: &str) {
        write(PLAIN, if self.open_line.take().is_some() { "\n" } else { "" });
        write(style, text);
        write(PLAIN, "\n");
    }
}

fn write(style: Style, text: &str) {
    let mut out = stdout().lock();
    let style = if crate::load::colour(&out) { style } else { PLAIN };
    let inert = text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
    // A closed pipe is the reader's way of saying that it has seen enough.
    let _ = write!(out, "{style}{inert}{style:#}").and_then(|()| out.flush());
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn content(message: &Value) -> String {
    items(&message["content"]).map(|block| text(&block["text"])).chain([text(&message["content"])]).collect()
}

fn summary(text: &str) -> String {
    excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), SUMMARY_CHARS).into_owned()
}
