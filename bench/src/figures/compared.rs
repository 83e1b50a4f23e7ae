//! The figures that are taken on the rivals too.

use std::time::{Duration, Instant};

use super::{BURST_CROWD, EVERTHREAD, MEGABYTE, with_server};
use crate::{
    Result,
    load::{self, Crowd, new_thread},
    report::{Readings, Row, Target, Unit},
    rig::Rig,
    script::{Script, TOKEN_INTERVAL, TOKENS},
    servers::{
        Contender,
        Rival::{self, Aegra, Agno, Nginx},
        everthread::Store,
    },
};

pub(super) async fn burst(rig: &Rig) -> Result<Row> {
    let measure = async |contender| cpu_per_turn(rig, contender, Script::Burst, BURST_CROWD).await;
    let readings = compare(rig, EVERTHREAD, &[Nginx, Agno, Aegra], measure).await?;
    let targets = [Target::Times(5.0, Nginx), Target::Fraction(50.0, Agno)];
    Ok(Row::new("CPU per turn, tokens in a burst, 32 clients", Unit::Seconds, readings, targets))
}

pub(super) async fn paced(rig: &Rig) -> Result<Row> {
    let crowd = Crowd { clients: rig.size(200, 40), ramp: TOKEN_INTERVAL * TOKENS.len() as u32 / rig.size(1, 4) };
    let measure = async |contender| cpu_per_turn(rig, contender, Script::Paced, crowd).await;
    let readings = compare(rig, EVERTHREAD, &[Nginx, Agno], measure).await?;
    let label = format!("CPU per turn, a token every 20 ms, {} clients", crowd.clients);
    Ok(Row::new(label, Unit::Seconds, readings, [Target::Times(1.4, Nginx)]))
}

pub(super) async fn tool(rig: &Rig) -> Result<Row> {
    let measure = async |contender| cpu_per_turn(rig, contender, Script::Tool, BURST_CROWD).await;
    let readings = compare(rig, EVERTHREAD, &[Agno], measure).await?;
    Ok(Row::new("CPU per turn with a Python tool call", Unit::Seconds, readings, [Target::Fraction(25.0, Agno)]))
}

pub(super) async fn postgres(rig: &Rig) -> Result<Row> {
    let measure = async |contender| cpu_per_turn(rig, contender, Script::Burst, BURST_CROWD).await;
    let readings = compare(rig, Contender::Everthread(Store::Postgres), &[Aegra], measure).await?;
    let label = "CPU per turn on PostgreSQL, with the database's";
    Ok(Row::new(label, Unit::Seconds, readings, [Target::Fraction(20.0, Aegra)]))
}

pub(super) async fn first_token(rig: &Rig) -> Result<Row> {
    let measure = async |contender| {
        with_server(rig, contender, Script::Burst, async |server| {
            load::median_of(rig.size(100, 20), async || {
                let (thread, start) = (new_thread(), Instant::now());
                let answer = server.begin_turn(&thread).await?;
                let time = start.elapsed();
                answer.finish().await?;
                Ok(time)
            })
            .await
        })
        .await
    };
    let readings = compare(rig, EVERTHREAD, &[Nginx, Agno], measure).await?;
    Ok(Row::new("Time to first token, one client, median", Unit::Seconds, readings, [Target::Fraction(4.0, Agno)]))
}

pub(super) async fn idle(rig: &Rig) -> Result<[Row; 2]> {
    let measure = async |contender| {
        let (mut sizes, mut times) = (Vec::new(), Vec::new());
        for _ in 0..rig.size(3, 1) {
            with_server(rig, contender, Script::Burst, async |server| {
                tokio::time::sleep(Duration::from_secs(1)).await;
                sizes.push(server.process.resident()?);
                times.push(server.time_to_ready.as_secs_f64());
                // A server that says it is ready must be.
                server.turn(&new_thread()).await
            })
            .await?;
        }
        Ok((load::median(sizes), load::median(times)))
    };
    let readings = compare(rig, EVERTHREAD, &[Agno, Aegra], measure).await?;
    Ok([
        Row::new("Idle memory", Unit::Bytes, readings.map(|&(size, _)| size), [Target::AtMost(25.0 * MEGABYTE)]),
        Row::new("Time to ready", Unit::Seconds, readings.map(|&(_, time)| time), [Target::AtMost(0.03)]),
    ])
}

pub(super) async fn disk(rig: &Rig) -> Result<Row> {
    let turns = rig.size(200, 20);
    let measure = async |contender| disk_after(rig, contender, Script::Burst, turns).await;
    let readings = compare(rig, EVERTHREAD, &[Agno, Aegra], measure).await?;
    let target = rig.size(Some(Target::AtMost(0.8 * MEGABYTE)), None);
    Ok(Row::new(format!("Disk for a thread of {turns} turns"), Unit::Bytes, readings, target))
}

pub(super) async fn disk_after(rig: &Rig, contender: Contender, script: Script, turns: usize) -> Result<f64> {
    with_server(rig, contender, script, async |server| {
        let thread = new_thread();
        for _ in 0..turns {
            server.turn(&thread).await?;
        }
        server.stop_and_weigh()
    })
    .await
}

pub(super) async fn compare<T>(
    rig: &Rig,
    everthread: Contender,
    rivals: &[Rival],
    measure: impl AsyncFn(Contender) -> Result<T>,
) -> Result<Readings<T>> {
    let mut readings = Readings::alone(measure(everthread).await?);
    for &rival in rivals.iter().filter(|&&rival| rig.includes(rival)) {
        readings.rivals.push((rival, measure(Contender::Rival(rival)).await?));
    }
    Ok(readings)
}

async fn cpu_per_turn(rig: &Rig, contender: Contender, script: Script, crowd: Crowd) -> Result<f64> {
    let time = Duration::from_secs(rig.size(8, 2));
    with_server(rig, contender, script, async |server| {
        crowd.run(server, time / 4).await?;
        let before = server.cpu()?;
        let turns = crowd.run(server, time).await?;
        Ok((server.cpu()? - before).as_secs_f64() / f64::from(turns))
    })
    .await
}
