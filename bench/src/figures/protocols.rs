//! What one and the same turn costs over each client protocol, against the Agent Protocol.
//!
//! A protocol may put work off: a thread that is not to be kept is deleted some time after its turn. So each protocol
//! has a server of its own, whose CPU is counted until all are quiet again, less that of a server that was given no turns.

use std::time::Duration;

use tokio::time::sleep;

use super::{BURST_CROWD, EVERTHREAD};
use crate::{
    Result,
    load::Crowd,
    report::{Readings, Row, Target, Unit},
    rig::Rig,
    script::Script,
    servers::{
        Server,
        everthread::Setup,
        protocols::{Client, Protocol},
    },
    with_causes,
};

/// Of the Agent Protocol's CPU.
const FACTOR: f64 = 1.5;
/// How long Everthread keeps a thread that its client does not want kept.
const LONGEST_DELAY: Duration = Duration::from_secs(10);
/// A quiet server's CPU in one second is within this of the idle server's. Linux counts in steps of 10 ms.
const QUIET_MARGIN: Duration = Duration::from_millis(20);
const SECONDS_TO_GO_QUIET: u32 = 60;

struct Load {
    label: &'static str,
    script: Script,
    crowd: Crowd,
    /// For how long the crowd starts turns in one round. Each client takes at least one.
    time: Duration,
    rounds: usize,
}

/// For one turn.
struct Cost {
    cpu: f64,
    bytes: f64,
}

/// A server for each of [`Protocol::ALL`], and one that gets no turns.
struct Servers {
    loaded: Vec<Server>,
    idle: Server,
}

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let burst = Load {
        label: "tokens in a burst",
        script: Script::Burst,
        crowd: BURST_CROWD,
        time: Duration::from_millis(rig.size(750, 250)),
        rounds: rig.size(4, 1),
    };
    let paced = Load {
        label: "a token every 20 ms",
        script: Script::Paced,
        // The gap between two starts does not divide the gap between two tokens, so the clients stay out of step.
        crowd: Crowd { clients: rig.size(200, 40), ramp: Duration::from_millis(rig.size(700, 140)) },
        time: Duration::ZERO,
        rounds: rig.size(2, 1),
    };
    let (servers, mut rows) = (Servers::start(rig).await?, Vec::new());
    for load in [burst, paced] {
        eprintln!("  {}", load.label);
        rows.extend(rows_of(&load, &servers.costs(&load).await?));
    }
    Ok(rows)
}

fn rows_of(load: &Load, costs: &[Cost]) -> Vec<Row> {
    let (mut cpu, mut bytes) = (Vec::new(), Vec::new());
    for (protocol, cost) in Protocol::ALL.into_iter().zip(costs) {
        let label = |what| format!("{what} per turn, {}: {protocol}", load.label);
        let target = (protocol != Protocol::Agent).then_some(Target::Growth { from: costs[0].cpu, factor: FACTOR });
        cpu.push(Row::new(label("CPU"), Unit::Seconds, Readings::alone(cost.cpu), target));
        bytes.push(Row::new(label("Bytes"), Unit::Bytes, Readings::alone(cost.bytes), None));
    }
    cpu.into_iter().chain(bytes).collect()
}

impl Servers {
    async fn start(rig: &Rig) -> Result<Self> {
        // Every Everthread also has the paced agent.
        let start = async || Server::start(rig, EVERTHREAD, Script::Burst, Setup::default()).await;
        let mut loaded = Vec::new();
        for protocol in Protocol::ALL {
            let server = start().await?;
            eprintln!("  {protocol}, process {}", server.process.id());
            loaded.push(server);
        }
        Ok(Self { loaded, idle: start().await? })
    }

    /// Loads one server at a time. Every other round goes backwards, so that a drift in the machine's speed evens out.
    async fn costs(&self, load: &Load) -> Result<Vec<Cost>> {
        let client = |(protocol, server)| Client::new(server, protocol, load.script);
        let clients: Vec<_> = Protocol::ALL.into_iter().zip(&self.loaded).map(client).collect();
        let (mut order, mut turns): (Vec<_>, _) = ((0..clients.len()).collect(), vec![0; clients.len()]);
        let cpu = self.cpu_beyond_idle(async {
            for _ in 0..load.rounds {
                for &index in &order {
                    let taken = load.crowd.take_turns(load.time, async || clients[index].converse().await).await;
                    turns[index] += Protocol::ALL[index].turns_per_thread()
                        * taken.map_err(|error| {
                            let log = self.loaded[index].process.log_tail();
                            format!("{}: {}{log}", Protocol::ALL[index], with_causes(&*error))
                        })?;
                }
                order.reverse();
            }
            self.finish_delayed_work().await
        });
        let cost = |((cpu, client), turns): ((Duration, &Client), u32)| Cost {
            cpu: cpu.as_secs_f64() / f64::from(turns),
            bytes: client.bytes_received() as f64 / f64::from(turns),
        };
        Ok(cpu.await?.into_iter().zip(&clients).zip(turns).map(cost).collect())
    }

    async fn finish_delayed_work(&self) -> Result {
        sleep(LONGEST_DELAY).await;
        for _ in 0..SECONDS_TO_GO_QUIET {
            let second = async {
                sleep(Duration::from_secs(1)).await;
                Ok(())
            };
            if self.cpu_beyond_idle(second).await?.iter().all(|&cpu| cpu <= QUIET_MARGIN) {
                return Ok(());
            }
        }
        Err(format!("a server was still at work {SECONDS_TO_GO_QUIET} s after its last job was due").into())
    }

    /// The CPU that each loaded server uses during `work`, less the idle server's.
    async fn cpu_beyond_idle(&self, work: impl Future<Output = Result>) -> Result<Vec<Duration>> {
        let before = self.loaded.iter().map(Server::cpu).collect::<Result<Vec<_>>>()?;
        let idle = self.idle.spent_on(work).await?.cpu;
        let used = |(server, before): (&Server, Duration)| Ok((server.cpu()? - before).saturating_sub(idle));
        self.loaded.iter().zip(before).map(used).collect()
    }
}
