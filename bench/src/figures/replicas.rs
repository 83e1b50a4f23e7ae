//! What a turn costs the one PostgreSQL primary that all replicas share.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use super::{BURST_CROWD, with_setup};
use crate::{
    Result,
    load::new_thread,
    postgres::Postgres,
    report::{Readings, Row, Unit},
    rig::Rig,
    script::Script,
    servers::{
        Contender, Server,
        everthread::{Setup, Store},
    },
};

const REPLICA: Contender = Contender::Everthread(Store::Postgres);

/// The CPU that each side has used so far, and the bytes of write-ahead log.
struct Totals {
    replicas: Duration,
    database: Duration,
    log: f64,
}

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (count, replicas) in [(1, "one replica"), (2, "two replicas"), (3, "three replicas")] {
        let database = Postgres::start().await?;
        let setup = Setup { database: Some(&database), ..Setup::default() };
        let figures = with_setup(rig, REPLICA, Script::Burst, setup, async |first| {
            let mut others = Vec::new();
            for _ in 1..count {
                others.push(Server::start(rig, REPLICA, Script::Burst, setup).await?);
            }
            per_turn(rig, &database, &Vec::from_iter(others.iter().chain([&*first]))).await
        });
        rows.extend(figures.await?.map(|(what, unit, reading)| {
            Row::new(format!("{what} per turn, {replicas}"), unit, Readings::alone(reading), None)
        }));
    }
    Ok(rows)
}

/// The same clients take turns on all the replicas in rotation.
async fn per_turn(rig: &Rig, database: &Postgres, replicas: &[&Server]) -> Result<[(&'static str, Unit, f64); 4]> {
    let (time, next) = (Duration::from_secs(rig.size(8, 2)), AtomicUsize::new(0));
    let turn = async || replicas[next.fetch_add(1, Relaxed) % replicas.len()].turn(&new_thread()).await;
    let totals = || -> Result<_> {
        let cpu = replicas.iter().map(|replica| replica.cpu()).sum::<Result<Duration>>()?;
        Ok(Totals { replicas: cpu, database: database.process.cpu()?, log: database.logged()? })
    };
    BURST_CROWD.take_turns(time / 4, turn).await?;
    let before = totals()?;
    let turns = f64::from(BURST_CROWD.take_turns(time, turn).await?);
    let after = totals()?;
    let figures = [
        ("The replicas' CPU", Unit::Seconds, (after.replicas - before.replicas).as_secs_f64()),
        ("The database's CPU", Unit::Seconds, (after.database - before.database).as_secs_f64()),
        ("The database's commits", Unit::Rate, database.commits(before.log, after.log)?),
        ("The database's log", Unit::Bytes, after.log - before.log),
    ];
    Ok(figures.map(|(what, unit, total)| (what, unit, total / turns)))
}
