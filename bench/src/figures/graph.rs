//! What a LangGraph graph costs on Everthread, on Aegra, and with no server.

use std::time::Duration;

use super::{
    BURST_CROWD, MEGABYTE,
    compared::{compare, disk_after},
    with_server,
};
use crate::{
    Result,
    report::{Readings, Row, Target, Unit},
    rig::Rig,
    script::Script,
    servers::{Contender, Rival::Aegra, Server, everthread::Store, graph::cpu_per_turn_alone},
};

/// For how long the crowd starts turns in one round.
const ROUND: Duration = Duration::from_secs(2);

pub(super) async fn measure(rig: &Rig) -> Result<[Row; 4]> {
    let cpu = with_server(rig, Contender::Graph(Store::Postgres), Script::Burst, async |ours| {
        if !rig.includes(Aegra) {
            let [ours] = cpu_per_turn(rig, [ours]).await?;
            return Ok(Readings::alone(ours));
        }
        let beside = async |aegra: &mut Server| cpu_per_turn(rig, [ours, aegra]).await;
        let [ours, aegra] = with_server(rig, Contender::Rival(Aegra), Script::Burst, beside).await?;
        let mut readings = Readings::alone(ours);
        readings.rivals.push((Aegra, aegra));
        Ok(readings)
    });
    let cpu = cpu.await?;
    let alone = Readings::alone(cpu_per_turn_alone(rig, BURST_CROWD.clients, ROUND * rig.size(8, 1))?);

    let turns = rig.size(200, 20);
    let disk = async |script| {
        let measure = async |contender| disk_after(rig, contender, script, turns).await;
        compare(rig, Contender::Graph(Store::Sqlite), &[Aegra], measure).await
    };
    let (disk, shuffled) = (disk(Script::Burst).await?, disk(Script::Shuffled).await?);
    let at_most = rig.size(Some(Target::AtMost(MEGABYTE)), None);
    Ok([
        Row::new("CPU per turn of a graph, with the database's", Unit::Seconds, cpu, [Target::Fraction(3.0, Aegra)]),
        Row::new("Of that, LangGraph's and LangChain's own", Unit::Seconds, alone, None),
        Row::new(format!("Disk for {turns} turns of a graph"), Unit::Bytes, disk, at_most),
        Row::new("The same, with a new answer in each turn", Unit::Bytes, shuffled, None),
    ])
}

/// The servers take their rounds by turns, so that a change in the machine's speed meets them all. The first rounds are
/// not counted, since Python still imports modules and opens connections in them.
async fn cpu_per_turn<const N: usize>(rig: &Rig, servers: [&Server; N]) -> Result<[f64; N]> {
    let rounds = async |count: u32| -> Result<[f64; N]> {
        let mut sums = [(Duration::ZERO, 0); N];
        for _ in 0..count {
            for (server, (cpu, turns)) in servers.iter().zip(&mut sums) {
                let before = server.cpu()?;
                *turns += BURST_CROWD.run(server, ROUND).await?;
                *cpu += server.cpu()? - before;
            }
        }
        Ok(sums.map(|(cpu, turns)| cpu.as_secs_f64() / f64::from(turns)))
    };
    rounds(rig.size(3, 1)).await?;
    rounds(rig.size(10, 1)).await
}
