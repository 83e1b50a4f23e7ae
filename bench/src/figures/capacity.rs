//! How much memory a great many connections take.

use std::time::Duration;

use futures_util::{SinkExt, TryStreamExt, stream::FuturesUnordered};
use serde_json::Value;
use tokio_tungstenite::tungstenite::Message;

use super::{EVERTHREAD, MEGABYTE, with_server};
use crate::{
    Result,
    load::{self, new_thread},
    report::{Readings, Row, Target, Unit, thousands},
    rig::{PATIENCE, Rig},
    script::Script,
    servers::{
        Answer,
        everthread::{Caller, Socket, User},
    },
};

/// No answer goes past its first token until all have begun, so all the runs are in flight at once on any machine.
pub(super) async fn streams(rig: &Rig) -> Result<Row> {
    let count = rig.size(9_000, 300);
    let peak = with_server(rig, EVERTHREAD, Script::Held, async |server| {
        rig.hold_model().await?;
        let answers = load::gather(count, async |_| server.begin_turn(&new_thread()).await).await;
        // Also after a failure, or the server could not drain.
        rig.release_model().await?;
        answers?.into_iter().map(Answer::finish).collect::<FuturesUnordered<_>>().try_collect::<()>().await?;
        server.process.peak_resident()
    })
    .await?;
    let label = format!("Peak memory, {} runs streaming at once", thousands(count));
    let target = rig.size(Some(Target::AtMost(1000.0 * MEGABYTE)), None);
    Ok(Row::new(label, Unit::Bytes, Readings::alone(peak), target))
}

/// Each socket watches a thread of its own.
pub(super) async fn sockets(rig: &Rig) -> Result<Row> {
    let count = rig.size(15_000, 500);
    let resident = with_server(rig, EVERTHREAD, Script::Burst, async |server| {
        let caller = Caller { server, user: User::Busy };
        let mut sockets = load::gather(count, async |_| watch_new_thread(caller).await).await?;
        tokio::time::sleep(Duration::from_secs(2)).await;
        let resident = server.process.resident()?;
        for socket in &mut sockets {
            socket.send(Message::text("stream_ping")).await?;
            if next_text(socket).await? != "stream_pong" {
                return Err("an idle socket did not answer its ping".into());
            }
        }
        Ok(resident)
    })
    .await?;
    let label = format!("Memory, {} idle WebSockets", thousands(count));
    let target = rig.size(Some(Target::AtMost(300.0 * MEGABYTE)), None);
    Ok(Row::new(label, Unit::Bytes, Readings::alone(resident), target))
}

async fn watch_new_thread(caller: Caller<'_>) -> Result<Socket> {
    let mut socket = caller.open_socket(&caller.create_thread().await?).await?;
    let first = next_text(&mut socket).await?;
    if serde_json::from_str::<Value>(&first)?["type"] != "thread_status" {
        return Err(format!("a socket opened with {first}").into());
    }
    Ok(socket)
}

async fn next_text(socket: &mut Socket) -> Result<String> {
    loop {
        match tokio::time::timeout(PATIENCE, socket.try_next()).await?? {
            Some(Message::Text(text)) => return Ok(text.as_str().to_owned()),
            Some(Message::Ping(_)) => {}
            other => return Err(format!("a socket gave {other:?}").into()),
        }
    }
}
