//! Opens the store that an app's settings name.

use std::{path::Path, sync::Arc};

use everthread_app::{App, Database, StoreConfig};
use everthread_store::{Postgres, PostgresAddress, Sqlite, Store};

use crate::{Result, load};

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Serving,
    /// Works beside any server, and runs no threads.
    Command,
}

pub(crate) async fn open(config: &StoreConfig, app_folder: &Path, purpose: Purpose) -> Result<Arc<dyn Store>> {
    let store: Arc<dyn Store> = match &config.database {
        Database::Sqlite(path) => Arc::new(match purpose {
            Purpose::Serving => Sqlite::open(path)?,
            Purpose::Command => Sqlite::open_beside_server(path)?,
        }),
        Database::Postgres(url) => {
            let address = PostgresAddress::parse(url.expose(), app_folder)?;
            Arc::new(match purpose {
                Purpose::Serving => Postgres::open(&address, config.lease, config.connections).await?,
                Purpose::Command => Postgres::open_beside_server(&address).await?,
            })
        }
    };
    store.finish_upgrade().await?;
    Ok(store)
}

/// The app in `dir` and its store, for a command.
pub(crate) async fn of_app(dir: &Path) -> Result<(App, Arc<dyn Store>)> {
    let app = load::for_its_store(dir)?;
    let store = open(&app.config.store, &app.root, Purpose::Command).await?;
    Ok((app, store))
}

/// Waits until a newer release has migrated the store. That cannot happen to one which a single server has locked.
pub(crate) async fn outdated(store: &dyn Store) -> everthread_store::Error {
    match store.fleet() {
        Some(fleet) => fleet.outdated().await,
        None => std::future::pending().await,
    }
}
