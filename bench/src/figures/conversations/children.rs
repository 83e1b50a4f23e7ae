//! Whether a child run costs more when its workflow starts and collects ten times as many.

use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use crate::{
    Result,
    figures::with_setup,
    load::new_thread,
    report::{Readings, Row, Target, Unit, thousands},
    rig::Rig,
    script::Script,
    servers::{
        Contender,
        everthread::{Caller, Setup, Store, User},
    },
};

const TARGET: f64 = 1.5;
/// From the end of one child that waits to the end of the next.
const INTERVAL: Duration = Duration::from_millis(10);

/// What a child does until its time to end.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Wait {
    /// It ends at once.
    None,
    /// It does not count toward `limits.user_runs` meanwhile.
    Sleep,
    /// It does count, so the other children and the parent compete for what is left.
    Work,
}

/// For each child.
struct Cost {
    time: f64,
    cpu: f64,
    bytes: f64,
}

pub(super) async fn measure(rig: &Rig, store: Store) -> Result<Vec<Row>> {
    let (few, many) = rig.size((100, 1_000), (10, 100));
    let (setup, mut rows) = (Setup { limits_users: true, ..Setup::default() }, Vec::new());
    for (wait, does) in [(Wait::None, "ends at once"), (Wait::Sleep, "sleeps"), (Wait::Work, "works")] {
        let (before, after) = with_setup(rig, Contender::Everthread(store), Script::Code, setup, async |server| {
            let owner = Caller { server, user: User::Busy };
            // This starts the workers.
            run_parent(owner, wait, few).await?;
            Ok((cost(rig, owner, wait, many / few, few).await?, cost(rig, owner, wait, 1, many).await?))
        })
        .await?;
        let row = |what: &str, unit, read: fn(&Cost) -> f64| {
            let label = format!("A child that {does}, {} against {}, {store}: {what}", thousands(many), thousands(few));
            let target = Target::Growth { from: read(&before), factor: TARGET };
            Row::new(label, unit, Readings::alone(read(&after)), [target])
        };
        rows.extend([
            row("time", Unit::Seconds, |cost| cost.time),
            row("CPU", Unit::Seconds, |cost| cost.cpu),
            row("bytes stored", Unit::Bytes, |cost| cost.bytes),
        ]);
    }
    Ok(rows)
}

/// The parents run one after another, each with so many children.
async fn cost(rig: &Rig, owner: Caller<'_>, wait: Wait, parents: usize, children: usize) -> Result<Cost> {
    let stored = || -> Result<usize> { Ok(owner.server.export(rig)?.iter().map(|line| line.to_string().len()).sum()) };
    let run_all = async {
        for _ in 0..parents {
            run_parent(owner, wait, children).await?;
        }
        Ok(())
    };
    let before = stored()?;
    let spent = owner.server.spent_on(run_all).await?;
    let count = (parents * children) as f64;
    let bytes = (stored()? - before) as f64 / count;
    Ok(Cost { time: spent.time.as_secs_f64() / count, cpu: spent.cpu.as_secs_f64() / count, bytes })
}

/// Fails unless the parent has collected each child's number, in order.
async fn run_parent(owner: Caller<'_>, wait: Wait, children: usize) -> Result {
    let input = json!({"count": children, "wait": wait, "interval": INTERVAL.as_micros()});
    let run = owner.run("/parent#workflow", &new_thread(), input, "completed").await?;
    if run["output"] == json!(Vec::from_iter(0..children)) {
        Ok(())
    } else {
        Err(format!("a parent did not collect {children} children: {run}").into())
    }
}
