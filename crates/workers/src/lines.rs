//! Reads lines of bounded length from a source that may never send a line break.

use std::{io, mem};

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

#[derive(Default)]
pub(crate) struct Line {
    pub(crate) bytes: Vec<u8>,
    /// Whether there was more than the limit. The rest is gone.
    pub(crate) cut: bool,
    /// Whether it ended with a line break, and not with the source.
    pub(crate) complete: bool,
}

pub(crate) struct Lines<R> {
    source: BufReader<R>,
    limit: usize,
    line: Line,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(crate) fn new(source: R, limit: usize) -> Self {
        Self { source: BufReader::with_capacity(64 << 10, source), limit, line: Line::default() }
    }

    /// Cancel safe: a line that is half read is kept for the next call.
    pub(crate) async fn next(&mut self) -> io::Result<Option<Line>> {
        while !self.line.complete {
            let chunk = self.source.fill_buf().await?;
            if chunk.is_empty() {
                return Ok(Some(mem::take(&mut self.line)).filter(|line| !line.bytes.is_empty()));
            }
            let end = chunk.iter().position(|&byte| byte == b'\n');
            let length = end.unwrap_or(chunk.len());
            let kept = length.min(self.limit - self.line.bytes.len());
            self.line.bytes.extend_from_slice(&chunk[..kept]);
            self.line.cut |= kept < length;
            self.line.complete = end.is_some();
            self.source.consume(length + usize::from(end.is_some()));
        }
        Ok(Some(mem::take(&mut self.line)))
    }
}
