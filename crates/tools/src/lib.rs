//! File and shell tools, the client for [`mcp`] servers, and the permission rules for every kind of call.
//!
//! A call has three steps: [`FileTool::subjects`] says what it needs consent for, [`rule`] settles what the rules can,
//! and [`FileTool::call`] does the work in a [`Place`]: the thread's own files or a real folder.
//!
//! This crate must not know of the engine, the store or any protocol: it asks nobody and stores no decision.
//! It is internal to Everthread and has no stable API.

mod error;
mod files;
mod group;
pub mod mcp;
mod private;
mod rules;
mod shell;
mod tool;

pub use self::{
    error::Error,
    files::thread::{ThreadFiles, ThreadKey, VersionReader, check_writable, mime_type_of},
    rules::{Ruling, Terms, can_match, is_allowed_unattended, rule, suggested_rule},
    shell::Shell,
    tool::{FileTool, Place},
};
