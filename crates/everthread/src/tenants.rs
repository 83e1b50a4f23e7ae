//! `tenants`: moves what a user has with no tenant into one, whether or not a server is running.

use clap::Subcommand;
use everthread_core::id::TenantId;
use everthread_engine::{
    Credentials,
    operator::{Adopted, adopt},
};

use crate::{Folder, Result, store};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Move the threads, memories, rules, schedules and usage that a user has with no tenant into one
    Adopt {
        /// The user's id
        user: String,
        #[arg(value_parser = name)]
        tenant: TenantId,
        #[command(flatten)]
        folder: Folder,
    },
}

pub(crate) async fn run(Command::Adopt { user, tenant, folder }: Command) -> Result<()> {
    let (_, store) = store::of_app(&folder.dir).await?;
    let Adopted { threads, memories, rules, schedules } = adopt(&*store, user.as_str().into(), &tenant).await?;
    println!(
        "Moved {user} into {tenant}. Threads: {threads}, memories: {memories}, rules: {rules}, schedules: {schedules}."
    );
    for key in Credentials::new(&*store).keys().await?.into_iter().filter(|key| key.revoked_at.is_none()) {
        if key.user.is_some_and(|holder| holder.id.as_str() == user && holder.tenant.is_none() && !holder.admin) {
            eprintln!("The key {} has no tenant, so it no longer reaches this data; create one with --tenant.", key.id);
        }
    }
    Ok(())
}

pub(crate) fn name(text: &str) -> Result<TenantId, String> {
    TenantId::parse(text.trim()).ok_or_else(|| format!("must be {}", TenantId::FORM))
}
