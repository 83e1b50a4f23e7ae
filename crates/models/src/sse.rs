//! Cuts a byte stream into server-sent events.
//!
//! Nothing is decoded here, so a character may be split across reads. An event is lent to the caller from a buffer
//! that is used again, so a token costs no allocation.

use std::mem;

use crate::failure::Failure;

/// The most bytes of one event, and of a body that is not a stream.
pub(crate) const MAX_EVENT_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    /// Empty if the event has none.
    pub(crate) name: &'a [u8],
    /// Trimmed, and never empty.
    pub(crate) data: &'a [u8],
}

#[derive(Default)]
pub(crate) struct Framer {
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
    /// Whether the last byte was a CR, so that an LF now belongs to it.
    after_cr: bool,
    name: Vec<u8>,
    data: Vec<u8>,
}

impl Framer {
    /// Calls `emit` with each event that `bytes` complete.
    pub(crate) fn feed(
        &mut self,
        mut bytes: &[u8],
        mut emit: impl FnMut(Event<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        while let [first, rest @ ..] = bytes {
            if mem::take(&mut self.after_cr) && *first == b'\n' {
                bytes = rest;
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            if self.data.len() + self.partial.len() + end.unwrap_or(bytes.len()) > MAX_EVENT_BYTES {
                return Err(too_large());
            }
            let Some(end) = end else {
                self.partial.extend_from_slice(bytes);
                break;
            };
            if self.partial.is_empty() {
                self.line(&bytes[..end], &mut emit)?;
            } else {
                let mut line = mem::take(&mut self.partial);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line, &mut emit)?;
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    fn line(&mut self, line: &[u8], emit: impl FnOnce(Event<'_>) -> Result<(), Failure>) -> Result<(), Failure> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            name.trim_ascii().clone_into(&mut self.name);
        } else if let Some(data) = line.strip_prefix(b"error:") {
            // No such field is in the standard, but llama.cpp has used it.
            b"error".as_slice().clone_into(&mut self.name);
            self.data.extend_from_slice(data);
        } else if line.is_empty() {
            let data = self.data.trim_ascii();
            let outcome = if data.is_empty() { Ok(()) } else { emit(Event { name: &self.name, data }) };
            self.name.clear();
            self.data.clear();
            return outcome;
        }
        Ok(())
    }
}

pub(crate) fn too_large() -> Failure {
    Failure::outage(format!("the service sent more than {} MiB in one piece", MAX_EVENT_BYTES >> 20))
}
