//! What indexing a turn for search costs. The next search pays for it, so it is that search less a repeat of it.

use std::time::Duration;

use super::search::find;
use crate::{
    Result,
    figures::with_server,
    load::{self, new_thread, timed},
    report::{Readings, Row, Target, Unit, thousands},
    rig::Rig,
    script::Script,
    servers::{
        Contender, Server,
        everthread::{Caller, Store, User},
    },
};

/// Of a turn's CPU.
const SHARE: f64 = 0.1;

pub(super) async fn measure(rig: &Rig, store: Store) -> Result<Vec<Row>> {
    let turns = rig.size(5_000, 300);
    with_server(rig, Contender::Everthread(store), Script::Burst, async |server| {
        let (server, warm_up) = (&*server, turns / 5);
        let busy = Caller { server, user: User::Busy };
        let take_turns = async |count| load::gather(count, async |_| server.turn(&new_thread()).await).await;
        take_turns(warm_up).await?;
        find(busy, warm_up).await?;

        let taken = server.spent_on(take_turns(turns)).await?;
        let first = server.spent_on(find(busy, warm_up + turns)).await?;
        let repeat = server.spent_on(find(busy, warm_up + turns)).await?;
        let per_turn = |cpu: Duration| cpu.as_secs_f64() / turns as f64;
        let (turn, indexing) = (per_turn(taken.cpu), per_turn(first.cpu.saturating_sub(repeat.cpu)));

        let row = |what: &str, reading, target: Option<Target>| {
            Row::new(format!("{what}, {store}"), Unit::Seconds, Readings::alone(reading), target)
        };
        let all = format!("{} turns", thousands(turns));
        Ok(vec![
            row("CPU per turn, with nobody searching", turn, None),
            row(&format!("CPU per turn to index {all}"), indexing, Some(Target::Growth { from: turn, factor: SHARE })),
            row(&format!("A search's wait to index {all}"), first.time.saturating_sub(repeat.time).as_secs_f64(), None),
            row("A search's wait to index one turn", wait_for_one_turn(server, rig.size(50, 10)).await?, None),
        ])
    })
    .await
}

/// The worst case for each turn, since it has a commit to itself.
async fn wait_for_one_turn(server: &Server, samples: usize) -> Result<f64> {
    let (quiet, mut waits) = (Caller { server, user: User::Quiet }, Vec::new());
    for threads in 1..=samples {
        quiet.run_turn(&new_thread()).await?;
        let (first, repeat) = (timed(find(quiet, threads)).await?, timed(find(quiet, threads)).await?);
        waits.push(first.saturating_sub(repeat).as_secs_f64());
    }
    Ok(load::median(waits))
}
