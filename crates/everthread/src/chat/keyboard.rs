//! Reads lines, with editing and history where there is a terminal.

use rustyline::{DefaultEditor, error::ReadlineError};

use crate::Result;

pub(super) struct Keyboard(DefaultEditor);

pub(super) enum Typed {
    Line(String),
    Interrupt,
    End,
}

impl Keyboard {
    pub(super) fn new() -> Result<Self> {
        Ok(Self(DefaultEditor::with_config(rustyline::Config::builder().auto_add_history(true).build())?))
    }

    pub(super) fn read(&mut self, prompt: &str) -> Result<Typed> {
        match tokio::task::block_in_place(|| self.0.readline(prompt)) {
            Ok(line) => Ok(Typed::Line(line)),
            Err(ReadlineError::Interrupted) => Ok(Typed::Interrupt),
            Err(ReadlineError::Eof) => Ok(Typed::End),
            Err(error) => Err(error.into()),
        }
    }
}
