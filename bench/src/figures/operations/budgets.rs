//! How many reads and commits a budget adds to a turn.

use crate::{
    Result,
    figures::{STORES, with_setup},
    load::new_thread,
    report::{Readings, Row, Target, Unit},
    rig::Rig,
    script::Script,
    servers::{
        Contender, Server,
        everthread::{Caller, Setup, Store, User},
    },
};

const METRIC: &str = "everthread_store_duration_seconds_count";

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let budget_of =
        |user: User| format!("[[budgets]]\nper = 'user'\nid = '{user:?}'\nperiod = 'month'\ntokens = 1_000_000_000\n");
    let mut rows = Vec::new();
    for store in STORES {
        let none = operations_per_turn(rig, store, "").await?;
        let anothers = operations_per_turn(rig, store, &budget_of(User::Quiet)).await?;
        let own = operations_per_turn(rig, store, &budget_of(User::Busy)).await?;
        let row = |budget: &str, count, target: Option<Target>| {
            let label = format!("Store operations per turn, {budget}, {store}");
            Row::new(label, Unit::Count, Readings::alone(count), target)
        };
        rows.extend([
            row("no budget", none, None),
            row("another user's budget", anothers, Some(Target::Excess { over: none, margin: 0.0 })),
            row("the caller's budget", own, None),
        ]);
    }
    Ok(rows)
}

async fn operations_per_turn(rig: &Rig, store: Store, settings: &str) -> Result<f64> {
    let (setup, samples) = (Setup { settings, ..Setup::default() }, rig.size(200, 30));
    with_setup(rig, Contender::Everthread(store), Script::Burst, setup, async |server| {
        let with_turn = operations_during(server, samples, async || server.turn(&new_thread()).await).await?;
        // What it takes to read the count.
        let without = operations_during(server, samples, async || Ok(())).await?;
        if with_turn > without {
            Ok(with_turn - without)
        } else {
            Err(format!("a turn adds nothing to {METRIC}").into())
        }
    })
    .await
}

/// The tenth percentile, since the server's background work only ever adds to a sample.
async fn operations_during(server: &Server, samples: usize, work: impl AsyncFn() -> Result) -> Result<f64> {
    let (mut before, mut counts) = (operations_so_far(server).await?, Vec::new());
    for _ in 0..samples {
        work().await?;
        let after = operations_so_far(server).await?;
        counts.push(after - before);
        before = after;
    }
    counts.sort_by(f64::total_cmp);
    Ok(counts[samples / 10])
}

async fn operations_so_far(server: &Server) -> Result<f64> {
    let metrics = Caller { server, user: User::Admin }.get_text("/metrics").await?;
    let counts = metrics.lines().filter_map(|line| line.strip_prefix(METRIC)?.rsplit_once(' '));
    counts.map(|(_, count)| Ok(count.parse::<f64>()?)).sum()
}
