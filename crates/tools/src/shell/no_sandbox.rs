//! The sandbox of systems other than Linux, which have none.

use std::io;

use super::Confinement;

pub(super) fn is_available() -> bool {
    false
}

pub(super) fn restrict_this_thread(_: &Confinement) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
