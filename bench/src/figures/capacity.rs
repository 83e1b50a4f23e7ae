//! How much memory a great many connections take.

use std::time::Duration;

use futures_util::{SinkExt, TryStreamExt, stream::FuturesUnordered};
use rustix::process::{Resource, getrlimit};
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

const MOST_STREAMS: usize = 20_000;

/// No answer goes past its first token until all have begun, so all the runs are in flight at once on any machine.
pub(super) async fn streams(rig: &Rig) -> Result<[Row; 4]> {
    // A stream has two sockets, and the server keeps some files in reserve.
    let possible = getrlimit(Resource::Nofile).maximum.map_or(usize::MAX, |files| files as usize / 20 * 9);
    let count = rig.size(MOST_STREAMS.min(possible), 300);
    let (idle, held, peak) = with_server(rig, EVERTHREAD, Script::Held, async |server| {
        let idle = server.process.resident()?;
        rig.hold_model().await?;
        let answers = load::gather(count, async |_| server.begin_turn(&new_thread()).await).await;
        let held = server.process.resident();
        // Also after a failure, or the server could not drain.
        rig.release_model().await?;
        answers?.into_iter().map(Answer::finish).collect::<FuturesUnordered<_>>().try_collect::<()>().await?;
        Ok((idle, held?, server.process.peak_resident()?))
    })
    .await?;
    let each = |resident: f64| (resident - idle) / count as f64;
    let fitting = ((1000.0 * MEGABYTE - idle) / each(peak)).floor();
    let row = |label: &str, unit, reading, target| {
        Row::new(label, unit, Readings::alone(reading), rig.size(Some(target), None))
    };
    let at_once = format!("Peak memory, {} runs streaming at once", thousands(count));
    Ok([
        row(&at_once, Unit::Bytes, peak, Target::AtMost(1000.0 * MEGABYTE)),
        row("Memory for each stream, while the model holds them", Unit::Bytes, each(held), Target::AtMost(40e3)),
        row("Memory for each stream, at the peak", Unit::Bytes, each(peak), Target::AtMost(50e3)),
        row("Streams that fit in 1 GB, at that rate", Unit::Count, fitting, Target::AtLeast(MOST_STREAMS as f64)),
    ])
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
