//! Copies what a worker prints to the log, within bounds.

use std::time::Duration;

use tokio::{
    io::AsyncRead,
    time::{Instant, timeout_at},
};

use crate::{language::Language, lines::Lines};

const MAX_LINE_BYTES: usize = 8 << 10;
const LINES_PER_WINDOW: usize = 1000;
const WINDOW: Duration = Duration::from_secs(1);

/// Returns the last line logged, which is the explanation when a runtime refuses to start.
pub(crate) async fn log(language: Language, output: impl AsyncRead + Unpin) -> Option<String> {
    let mut lines = Lines::new(output, MAX_LINE_BYTES);
    let mut last = None;
    while let Ok(Some(first)) = lines.next().await {
        let window_end = Instant::now() + WINDOW;
        let (mut next, mut seen) = (Some(first), 0);
        while let Some(line) = next {
            seen += 1;
            if seen <= LINES_PER_WINDOW {
                let text = String::from_utf8_lossy(&line.bytes);
                let text = text.trim_end();
                tracing::info!(worker = %language, "{text}{}", if line.cut { "…" } else { "" });
                last = Some(text.to_owned());
            }
            if Instant::now() >= window_end {
                break;
            }
            next = timeout_at(window_end, lines.next()).await.ok().and_then(Result::ok).flatten();
        }
        // A flood is read and dropped. Leaving it in the pipe would block every call in the worker.
        if seen > LINES_PER_WINDOW {
            tracing::warn!(worker = %language, "dropped {} lines of output", seen - LINES_PER_WINDOW);
        }
    }
    last
}
