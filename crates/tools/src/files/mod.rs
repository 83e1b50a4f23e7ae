//! The four file tools, on a thread's files and on a workspace.

mod edit;
mod nofollow;
mod page;
mod resolve;
pub(crate) mod thread;
pub(crate) mod workspace;

use everthread_core::interrupt::PathOperation;

pub(crate) use self::{
    edit::Edit,
    nofollow::{open_file, read_at_most},
    page::Span,
    resolve::resolve,
};

/// The largest file that is read from a workspace, or that an edit may make.
const MAX_FILE_BYTES: usize = 64 << 20;

/// What a call does to its path.
pub(crate) enum Action {
    Read(Span),
    Write(String),
    Edit(Edit),
    List,
}

impl Action {
    pub(crate) fn operations(&self) -> &'static [PathOperation] {
        match self {
            Self::Read(_) => &[PathOperation::Read],
            Self::Write(_) => &[PathOperation::Write],
            Self::Edit(_) => &[PathOperation::Read, PathOperation::Write],
            Self::List => &[PathOperation::List],
        }
    }
}

fn wrote(bytes: usize, path: &str) -> String {
    format!("wrote {bytes} bytes to {path}")
}
