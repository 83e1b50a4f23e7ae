//! Reads the app folder's files into text and typed values, and collects the problems found in them.

pub(crate) mod code;
mod document;
pub(crate) mod dotenv;
pub(crate) mod env;
mod excerpt;
mod folder;
pub(crate) mod front_matter;
mod outline;
mod problem;
pub(crate) mod source;

pub(crate) use self::{
    document::{Document, Field, Table},
    excerpt::Mark,
    folder::{Entry, Folder},
    outline::Outline,
    source::{Source, Span},
};
pub use self::{
    env::Env,
    problem::{Problem, Severity},
};
