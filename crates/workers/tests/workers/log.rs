//! Collects the log of the whole test binary.

use std::{io, sync::Once};

use parking_lot::Mutex;

use crate::app::until;

static LOG: Mutex<String> = Mutex::new(String::new());

struct Writer;

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().push_str(str::from_utf8(bytes).unwrap());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn capture() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| tracing_subscriber::fmt().with_ansi(false).with_writer(|| Writer).init());
}

/// Waits for a line that contains `text`, and returns all such lines.
pub(crate) async fn lines_with(text: &str) -> Vec<String> {
    until(text, || LOG.lock().contains(text)).await;
    LOG.lock().lines().filter(|line| line.contains(text)).map(String::from).collect()
}
