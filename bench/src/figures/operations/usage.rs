//! Whether a month's usage report takes longer when the same users and agents have made ten times as many runs.

use std::time::Instant;

use serde_json::Value;

use crate::{
    Result,
    backup::Backup,
    figures::{STORES, with_setup},
    load,
    report::{Readings, Row, Target, Unit, thousands},
    rig::Rig,
    script::Script,
    servers::{
        Contender,
        everthread::{Caller, Setup, Store, User},
    },
};

const REPORT: &str = "/api/usage?group_by=user,agent&since=2026-06-01&until=2026-07-01";
/// That month's start and length, in microseconds.
const MONTH_START: u64 = 1_780_272_000_000_000;
const MONTH: u64 = DAYS as u64 * 86_400_000_000;
const DAYS: usize = 30;
const AGENTS: usize = 5;
const OUTPUT_TOKENS: u64 = 200;

/// A month of runs with one model call each.
struct Month {
    users: usize,
    runs: usize,
    charges: Backup,
}

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let users = rig.size(100, 4);
    // Each user runs each agent twice a day, and then twenty times.
    let runs = users * AGENTS * DAYS * 2;
    let (few, many) = (Month::of(users, runs)?, Month::of(users, runs * 10)?);
    let mut rows = Vec::new();
    for store in STORES {
        let (before, after) = (few.time_to_report(rig, store).await?, many.time_to_report(rig, store).await?);
        let label =
            format!("A month's usage report, {} runs against {}, {store}", thousands(many.runs), thousands(few.runs));
        rows.push(Row::new(
            label,
            Unit::Seconds,
            Readings::alone(after),
            [Target::Growth { from: before, factor: 1.3 }],
        ));
    }
    Ok(rows)
}

impl Month {
    fn of(users: usize, runs: usize) -> Result<Self> {
        let tally = format!(r#"{{"usage":{{"input":24,"output":{OUTPUT_TOKENS}}},"cost":0.003}}"#);
        let charges = Backup::of("charge", runs, |index| {
            let at = MONTH_START + MONTH / runs as u64 * index as u64;
            let (user, agent) = (index % users, index / users % AGENTS);
            format!(
                r#"{{"at":{at},"user":"user-{user}","agent":"agent-{agent}","model":"mock/burst","tally":{tally}}}"#
            )
        })?;
        Ok(Self { users, runs, charges })
    }

    async fn time_to_report(&self, rig: &Rig, store: Store) -> Result<f64> {
        let setup = Setup { backup: Some(&self.charges), ..Setup::default() };
        with_setup(rig, Contender::Everthread(store), Script::Burst, setup, async |server| {
            load::median_of(rig.size(100, 20), async || {
                let start = Instant::now();
                let report = Caller { server, user: User::Admin }.get_text(REPORT).await?;
                let time = start.elapsed();
                self.check(&serde_json::from_str(&report)?).map(|()| time)
            })
            .await
        })
        .await
    }

    fn check(&self, report: &Value) -> Result {
        let count = self.users * AGENTS;
        let tokens = (self.runs / count) as u64 * OUTPUT_TOKENS;
        match report["groups"].as_array() {
            Some(groups) if groups.len() == count && groups.iter().all(|group| group["output_tokens"] == tokens) => {
                Ok(())
            }
            _ => Err(format!("the report does not have {count} groups of {tokens} output tokens").into()),
        }
    }
}
