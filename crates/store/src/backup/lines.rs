//! Writes and reads a backup line by line, keeping its checksum.

use serde::Serialize;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};

use super::{
    BackupError,
    format::{Counts, Header, Line, VERSION},
};
use crate::encode;

const BUFFER: usize = 256 * 1024;

/// Keeps a large file of another kind from being read whole in search of its first line's end.
const MAX_HEADER: u64 = 64 * 1024;

/// What the last line says of those before it.
#[derive(Default)]
struct Tally {
    counts: Counts,
    digest: Sha256,
}

impl Tally {
    fn hash(&mut self, line: &[u8]) {
        self.digest.update(line);
        self.digest.update(b"\n");
    }

    fn sha256(&self) -> String {
        self.digest.clone().finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub(super) struct LineWriter<W> {
    output: BufWriter<W>,
    tally: Tally,
}

impl<W: AsyncWrite + Unpin> LineWriter<W> {
    pub(super) async fn start(output: W) -> Result<Self, BackupError> {
        let mut writer = Self { output: BufWriter::with_capacity(BUFFER, output), tally: Tally::default() };
        writer.put(&Header::now()).await?;
        Ok(writer)
    }

    pub(super) async fn write(&mut self, line: &Line) -> Result<(), BackupError> {
        self.tally.counts.add(line);
        self.put(line).await
    }

    pub(super) async fn finish(mut self) -> Result<Counts, BackupError> {
        self.put(&Line::End { counts: self.tally.counts, sha256: self.tally.sha256() }).await?;
        self.output.flush().await.map_err(BackupError::Write)?;
        Ok(self.tally.counts)
    }

    async fn put(&mut self, line: &impl Serialize) -> Result<(), BackupError> {
        let json = encode(line)?;
        self.tally.hash(json.as_bytes());
        self.output.write_all(json.as_bytes()).await.map_err(BackupError::Write)?;
        self.output.write_u8(b'\n').await.map_err(BackupError::Write)
    }
}

pub(super) struct LineReader<R> {
    input: BufReader<R>,
    tally: Tally,
    /// The line last read, without its ending.
    text: Vec<u8>,
    pub(super) number: u64,
    pub(super) version: u64,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    pub(super) async fn start(input: R) -> Result<Self, BackupError> {
        let input = BufReader::with_capacity(BUFFER, input);
        let mut reader = Self { input, tally: Tally::default(), text: Vec::new(), number: 0, version: 0 };
        if !reader.advance(MAX_HEADER).await? {
            return Err(reader.damaged("it is empty"));
        }
        let text = reader.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reader.text);
        reader.tally.hash(text);
        let header: Header = serde_json::from_slice(text).map_err(|_| BackupError::Foreign)?;
        match header.everthread_backup.version {
            0 => Err(BackupError::Foreign),
            version @ 1..=VERSION => Ok(Self { version, ..reader }),
            found => Err(BackupError::TooNew { found, known: VERSION }),
        }
    }

    /// Yields [`Line::End`] only if the whole backup is as it was written.
    pub(super) async fn next(&mut self) -> Result<Line, BackupError> {
        if !self.advance(u64::MAX).await? {
            return Err(self.damaged("it is cut short, and lacks its `end` line"));
        }
        let line = serde_json::from_slice(&self.text).map_err(|error| self.damaged(explain(&error)))?;
        match &line {
            Line::End { counts, sha256 } => self.check_end(*counts, sha256).await?,
            _ => {
                self.tally.counts.add(&line);
                self.tally.hash(&self.text);
            }
        }
        Ok(line)
    }

    pub(super) fn length(&self) -> usize {
        self.text.len()
    }

    pub(super) fn damaged(&self, reason: impl Into<String>) -> BackupError {
        BackupError::Damaged { line: self.number, reason: reason.into() }
    }

    async fn check_end(&mut self, counts: Counts, sha256: &str) -> Result<(), BackupError> {
        if counts != self.tally.counts {
            return Err(self.damaged(format!("it counts {counts}, but the lines before it hold {}", self.tally.counts)));
        }
        if sha256 != self.tally.sha256() {
            return Err(self.damaged("the checksum does not match, so this line or an earlier one was changed"));
        }
        let end = self.number;
        while self.advance(MAX_HEADER).await? {
            if !self.text.trim_ascii().is_empty() {
                return Err(self.damaged("something follows the `end` line"));
            }
        }
        self.number = end;
        Ok(())
    }

    /// Returns whether there was another line.
    async fn advance(&mut self, limit: u64) -> Result<bool, BackupError> {
        self.number += 1;
        self.text.clear();
        let read = (&mut self.input).take(limit).read_until(b'\n', &mut self.text).await.map_err(BackupError::Read)?;
        for ending in [b'\n', b'\r'] {
            self.text.pop_if(|last| *last == ending);
        }
        Ok(read > 0)
    }
}

/// To `serde_json`, every line of a backup is line 1.
fn explain(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it is cut short".into();
    }
    error.to_string().replace(" at line 1 column ", " at column ")
}
