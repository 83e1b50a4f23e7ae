//! What a command printed, within a cap.

use std::collections::VecDeque;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Kept of a stream's start, and again of its end, where errors and summaries are.
const KEPT_BYTES: usize = 64 << 10;
const NAMED_SKIPS: usize = 10;

#[derive(Default)]
pub(super) struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// Reads to the end whatever the cap, so that the command never blocks on a full pipe.
    pub(super) async fn drain(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = vec![0; KEPT_BYTES];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let (head, tail) = buffer[..length].split_at(length.min(KEPT_BYTES - self.head.len()));
            self.head.extend(head);
            self.tail.extend(tail);
            let excess = self.tail.len().saturating_sub(KEPT_BYTES);
            self.tail.drain(..excess);
            self.dropped += excess as u64;
        }
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            let note = format!("\n[{} bytes left out; send the output to a file to read it all]\n", self.dropped);
            self.head.extend(note.as_bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

pub(super) struct Output {
    stdout: String,
    stderr: String,
    exit_code: i32,
}

impl Output {
    pub(super) fn new(stdout: Capture, stderr: Capture, exit_code: i32) -> Self {
        Self { stdout: stdout.into_text(), stderr: stderr.into_text(), exit_code }
    }

    /// Tells of links and special files, which a thread cannot hold.
    pub(super) fn note_skipped(&mut self, paths: &[String]) {
        if paths.is_empty() {
            return;
        }
        let separator = if self.stderr.is_empty() || self.stderr.ends_with('\n') { "" } else { "\n" };
        let (named, more) = paths.split_at_checked(NAMED_SKIPS).unwrap_or((paths, &[]));
        let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        self.stderr += &format!("{separator}[not stored, as only regular files are: {}{more}]\n", named.join(", "));
    }

    pub(super) fn into_value(self) -> Value {
        json!({ "stdout": self.stdout, "stderr": self.stderr, "exitCode": self.exit_code })
    }
}
