//! What a great many jobs cost while they wait, and how soon another one starts among them.

use std::{
    collections::HashMap,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    Result,
    backup::Backup,
    figures::{EVERTHREAD, STORES, with_setup},
    load::{self, new_thread},
    receiver::Receiver,
    report::{Readings, Row, Target, Unit, thousands},
    rig::{PATIENCE, Rig},
    script::Script,
    servers::{
        Contender, Server,
        everthread::{Caller, Setup, User},
    },
};

/// In seconds.
const DAY: u64 = 86_400;
/// As many schedules as one user may have.
const JOBS_PER_USER: usize = 100;
/// Seconds of CPU in a second. It allows for `/proc`, which counts in steps of 10 ms.
const CPU_MARGIN: f64 = 0.002;

/// What a server uses while nobody calls it.
struct Idle {
    memory: f64,
    cpu_per_second: f64,
}

#[derive(Clone, Copy)]
enum Kind {
    Schedule,
    Delivery,
}

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let (count, receiver) = (rig.size(100_000, 2_000), Receiver::start().await?);
    let empty = Setup { settings: &receiver.settings(), ..Setup::default() };
    let exported = with_setup(rig, EVERTHREAD, Script::Burst, empty, async |server| export_jobs(rig, server).await);
    let exported = exported.await?;
    let backups = [
        (Kind::Schedule, copies(&exported, Kind::Schedule, count)?),
        (Kind::Delivery, copies(&exported, Kind::Delivery, count)?),
    ];
    let mut rows = Vec::new();
    for store in STORES {
        let contender = Contender::Everthread(store);
        let none = with_setup(rig, contender, Script::Burst, empty, async |server| idle(rig, server).await).await?;
        for (kind, backup) in &backups {
            let filled = Setup { backup: Some(backup), ..empty };
            let (many, delays) = with_setup(rig, contender, Script::Burst, filled, async |server| {
                let many = idle(rig, server).await?;
                match kind {
                    Kind::Schedule => Ok((many, tick_delays(server, &receiver, rig.size(20, 3)).await?)),
                    Kind::Delivery => Ok((many, delivery_delays(server, &receiver, rig.size(200, 20)).await?)),
                }
            })
            .await?;
            let (jobs, delay) = match kind {
                Kind::Schedule => ("idle schedules", "A tick's delay"),
                Kind::Delivery => ("pending deliveries", "A delivery's delay"),
            };
            let row = |what: &str, unit, reading, target: Option<Target>| {
                let label = format!("{what}, {} {jobs}, {store}", thousands(count));
                Row::new(label, unit, Readings::alone(reading), target)
            };
            // A server on PostgreSQL polls while it is idle, and times vary by a quarter.
            let margin = CPU_MARGIN + none.cpu_per_second / 4.0;
            let cpu_target = rig.size(Some(Target::Excess { over: none.cpu_per_second, margin }), None);
            let (memory_target, delay_target) =
                (Target::Growth { from: none.memory, factor: 1.2 }, Target::AtMost(1.0));
            let worst = delays.iter().copied().fold(0.0, f64::max);
            rows.extend([
                row("Memory", Unit::Bytes, many.memory, Some(memory_target)),
                row("CPU per idle second", Unit::Seconds, many.cpu_per_second, cpu_target),
                row(&format!("{delay}, median"), Unit::Seconds, load::median(delays), Some(delay_target)),
                row(&format!("{delay}, worst"), Unit::Seconds, worst, Some(delay_target)),
            ]);
        }
    }
    Ok(rows)
}

/// Makes a schedule and a delivery that its receiver has refused, and returns the lines of the server's backup.
async fn export_jobs(rig: &Rig, server: &Server) -> Result<Vec<Value>> {
    Caller { server, user: User::Busy }.add_schedule(&daily_at(now()?.as_secs() + DAY / 2)).await?;
    server.turn(&new_thread()).await?;
    let waiting = Instant::now();
    while waiting.elapsed() < PATIENCE {
        let lines = server.export(rig)?;
        if lines.iter().any(|line| line["job"]["error"].is_string() && line["job"]["holder"].is_null()) {
            return Ok(lines);
        }
        sleep(Duration::from_millis(100)).await;
    }
    Err("no delivery waits for another attempt".into())
}

/// Copies the exported job of this kind for many users. The copies come due one by one, from an hour on.
fn copies(exported: &[Value], kind: Kind, count: usize) -> Result<Backup> {
    let owner = match kind {
        Kind::Schedule => "/task/schedule/user/id",
        Kind::Delivery => "/task/delivery/event/owner/id",
    };
    let found = exported.iter().map(|line| &line["job"]).find(|job| job.pointer(owner).is_some());
    let mut job = found.ok_or_else(|| format!("no exported job has {owner}"))?.clone();
    let id = job["id"].as_str().ok_or("a job has no id")?.to_owned();
    let first_due = now()? + Duration::from_hours(1);
    Backup::of("job", count, |index| {
        job["id"] = format!("{id}{index:06}").into();
        job["due_at"] = json!((first_due + Duration::from_millis(100) * index as u32).as_micros());
        if let Some(owner) = job.pointer_mut(owner) {
            *owner = format!("user-{}", index / JOBS_PER_USER).into();
        }
        job.to_string()
    })
}

async fn idle(rig: &Rig, server: &Server) -> Result<Idle> {
    sleep(Duration::from_secs(rig.size(2, 1))).await;
    let (before, start) = (server.cpu()?, Instant::now());
    sleep(Duration::from_secs(rig.size(15, 2))).await;
    let cpu_per_second = (server.cpu()? - before).div_duration_f64(start.elapsed());
    Ok(Idle { memory: server.process.resident()?, cpu_per_second })
}

/// Each schedule ticks once, a second after the one before. One that ticked every second would hide a longer delay.
async fn tick_delays(server: &Server, receiver: &Receiver, count: u64) -> Result<Vec<f64>> {
    let (mut arrivals, mut due, mut delays) = (receiver.listen(), HashMap::new(), Vec::new());
    let first = now()?.as_secs() + 3;
    for second in first..first + count {
        let schedule = Caller { server, user: User::Busy }.add_schedule(&daily_at(second)).await?;
        due.insert(schedule["id"].clone(), time_of_day(&schedule["next_at"])?);
    }
    while !due.is_empty() {
        let (event, _) = arrivals.completed_run().await?;
        let run = &event["data"];
        let due_at = due.remove(&run["metadata"]["schedule"]).ok_or_else(|| format!("no tick was due for {run}"))?;
        delays.push(seconds_between(due_at, time_of_day(&run["started_at"])?));
    }
    Ok(delays)
}

/// The turns are not streamed, since reading a stream would keep this thread from the receiver.
async fn delivery_delays(server: &Server, receiver: &Receiver, count: usize) -> Result<Vec<f64>> {
    let (mut arrivals, mut delays) = (receiver.listen(), Vec::new());
    for _ in 0..count {
        let run = Caller { server, user: User::Busy }.run_turn(&new_thread()).await?;
        let (event, arrived) = arrivals.completed_run().await?;
        if event["data"]["id"] != run["id"] {
            return Err(format!("an event is not of the last turn: {event}").into());
        }
        delays.push(seconds_between(time_of_day(&event["timestamp"])?, arrived.duration_since(UNIX_EPOCH)?));
    }
    Ok(delays)
}

/// Since the Unix epoch.
fn now() -> Result<Duration> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?)
}

/// The cron expression for the time of day, in UTC, of this second since the Unix epoch.
fn daily_at(second: u64) -> String {
    format!("{} {} {} * * *", second % 60, second / 60 % 60, second / 3600 % 24)
}

/// Reads the time since midnight from a text such as `2026-01-31T09:30:00.000Z`.
fn time_of_day(time: &Value) -> Result<Duration> {
    let clock = time.as_str().and_then(|time| time.split_once('T')?.1.strip_suffix('Z'));
    let mut parts = clock.ok_or_else(|| format!("{time} is not a time"))?.split(':').map(str::parse::<f64>);
    Ok(Duration::try_from_secs_f64(parts.try_fold(0.0, |sum, part| part.map(|part| sum * 60.0 + part))?)?)
}

/// Only the times of day count, so each may be measured from any midnight.
fn seconds_between(earlier: Duration, later: Duration) -> f64 {
    (later.as_secs_f64() - earlier.as_secs_f64()).rem_euclid(DAY as f64)
}
