//! `check`: loads an app, and can say which unfinished runs a deploy of it would strand.

use std::collections::BTreeMap;

use clap::Args;
use everthread_app::Purpose;
use everthread_core::{id::RouteKey, run::RunStatus, user::Owners};
use everthread_engine::Catalog;
use everthread_store::{RunFilter, Store, StoredRun};

use crate::{Error, Folder, Result, banner, load, store};

/// How many runs are read at a time.
const PAGE: usize = 500;
/// How many runs of one route are named.
const NAMED: usize = 20;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    folder: Folder,
    /// Also name the unfinished runs in the app's store whose route the app no longer has
    #[arg(long)]
    store: bool,
}

#[derive(Default)]
struct Stranded {
    count: usize,
    named: Vec<String>,
}

pub(crate) async fn run(Options { folder, store }: Options) -> Result<()> {
    let catalog = load::catalog(&folder.dir, &Purpose::Production).await?;
    println!("{}", banner::agents(&catalog));
    if store {
        let (_, store) = store::of_app(&folder.dir).await?;
        report(&stranded(&*store, &catalog).await?)?;
    }
    println!("No errors.");
    Ok(())
}

async fn stranded(store: &dyn Store, catalog: &Catalog) -> Result<BTreeMap<RouteKey, Stranded>> {
    let mut routes = BTreeMap::<_, Stranded>::new();
    for status in RunStatus::ALL.into_iter().filter(|status| !status.is_over()) {
        let mut filter = RunFilter { status: Some(status), limit: PAGE, ..RunFilter::default() };
        while let page = store.runs().list(&Owners::ALL, &filter).await?
            && let Some(StoredRun { record: last, .. }) = page.last()
        {
            filter.after = Some((last.created_at, last.id.clone()));
            for StoredRun { record, thread, .. } in page.iter().filter(|run| catalog.agent(&run.record.route).is_err())
            {
                let Stranded { count, named } = routes.entry(record.route.clone()).or_default();
                named.extend(
                    (*count < NAMED)
                        .then(|| format!("{} is {} on thread {:?}", record.id, status.name(), thread.id.as_str())),
                );
                *count += 1;
            }
        }
    }
    Ok(routes)
}

fn report(routes: &BTreeMap<RouteKey, Stranded>) -> Result<()> {
    for (route, Stranded { count, named }) in routes {
        eprintln!("The app no longer has {route}, which these runs need:");
        named.iter().for_each(|run| eprintln!("  {run}"));
        if *count > NAMED {
            eprintln!("  and {} more; `everthread runs --route '{route}'` lists them", count - NAMED);
        }
    }
    match routes.values().map(|stranded| stranded.count).sum() {
        0 => Ok(()),
        runs => Err(Error::Stranded(runs)),
    }
}
