//! Whether a search takes longer beside ten times as many threads that are outside its caller's scope.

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

/// Every turn has one of these words in its question, and the other in its answer. A longer page would hide the
/// time to find its threads behind the time to make their snippets.
const SEARCH: &str = "/api/threads?search=where+depot&limit=1";
/// How many threads a user and a tenant's administrator each have in their scope.
const IN_SCOPE: usize = 20;
const TARGET: f64 = 1.3;

/// The median time of a search by each kind of caller.
struct Probe {
    user: f64,
    tenant_admin: f64,
    operator: f64,
}

pub(super) async fn measure(rig: &Rig, store: Store) -> Result<Vec<Row>> {
    let (few, many) = rig.size((500, 5_000), (30, 300));
    let (before, after) = with_server(rig, Contender::Everthread(store), Script::Burst, async |server| {
        add_threads(server, [User::Quiet, User::Member], IN_SCOPE).await?;
        add_threads(server, [User::Busy, User::Outsider], few).await?;
        let before = probe(rig, server, few).await?;
        add_threads(server, [User::Busy, User::Outsider], many - few).await?;
        Ok((before, probe(rig, server, many).await?))
    })
    .await?;
    let row = |whose: &str, threads: &str, read: fn(&Probe) -> f64, factor| {
        let label = format!("{whose} search, {} {threads} against {}, {store}", thousands(many), thousands(few));
        Row::new(label, Unit::Seconds, Readings::alone(read(&after)), [Target::Growth { from: read(&before), factor }])
    };
    Ok(vec![
        row("A user's", "threads of another user's", |probe| probe.user, TARGET),
        row("An administrator's", "threads of another tenant's", |probe| probe.tenant_admin, TARGET),
        // An operator's scope does grow, so this shows what the others would take if they read beyond theirs.
        row("An operator's", "threads of each", |probe| probe.operator, TARGET * 10.0),
    ])
}

/// Searches for words that every thread has, and fails unless that finds `threads`, with a snippet for the first.
pub(super) async fn find(caller: Caller<'_>, threads: usize) -> Result {
    let page = caller.get(SEARCH).await?;
    if page["total"] == threads && page["threads"][0]["snippet"].as_str().is_some_and(|text| !text.is_empty()) {
        Ok(())
    } else {
        Err(format!("{:?} did not find {threads} threads: {page}", caller.user).into())
    }
}

async fn add_threads(server: &Server, owners: [User; 2], each: usize) -> Result {
    for user in owners {
        load::gather(each, async |_| Caller { server, user }.run_turn(&new_thread()).await.map(drop)).await?;
    }
    Ok(())
}

async fn probe(rig: &Rig, server: &Server, beside: usize) -> Result<Probe> {
    let time = async |user, threads, samples| {
        load::median_of(samples, async || timed(find(Caller { server, user }, threads)).await).await
    };
    let samples = rig.size(300, 30);
    Ok(Probe {
        // First, since it brings everybody's threads into the index.
        operator: time(User::Admin, 2 * (IN_SCOPE + beside), samples / 6).await?,
        user: time(User::Quiet, IN_SCOPE, samples).await?,
        tenant_admin: time(User::TenantAdmin, IN_SCOPE, samples).await?,
    })
}
