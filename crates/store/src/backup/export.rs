//! From a store to a backup.

use tokio::{io::AsyncWrite, sync::mpsc};

use super::{
    BackupError,
    format::{Counts, Line},
    lines::LineWriter,
};
use crate::Store;

/// A row can be a whole file, so few may wait.
const ROWS_AHEAD: usize = 16;

/// Writes one snapshot of the store. If that fails, the output lacks its last line, so no import accepts it.
pub async fn export(store: &dyn Store, output: impl AsyncWrite + Unpin) -> Result<Counts, BackupError> {
    let (sender, mut rows) = mpsc::channel(ROWS_AHEAD);
    let read = async { Ok(store.backups().dump(sender).await?) };
    let write = async move {
        let mut lines = LineWriter::start(output).await?;
        while let Some(row) = rows.recv().await {
            lines.write(&Line::of(row)?).await?;
        }
        Ok::<_, BackupError>(lines)
    };
    let (lines, ()) = tokio::try_join!(write, read)?;
    lines.finish().await
}
