//! `keys`: creates, lists and revokes API keys, whether or not a server is running.

use clap::Subcommand;
use everthread_core::{id::TenantId, user::User};
use everthread_engine::{ApiKey, Credentials};

use crate::{Error, Folder, Result, load, store, table::Table, tenants};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Create a key and print it, once. From the first key on, the app needs credentials
    Create {
        #[command(flatten)]
        folder: Folder,
        /// The user whom the key signs in
        #[arg(long, value_parser = name)]
        user: String,
        /// That user's tenant
        #[arg(long, value_parser = tenants::name)]
        tenant: Option<TenantId>,
        /// Let the key reach every user's threads, with every role; with --tenant, only in that tenant
        #[arg(long)]
        admin: bool,
        /// Give the key a role; may be repeated
        #[arg(long = "role", value_name = "ROLE", value_parser = name)]
        roles: Vec<String>,
    },
    /// List the keys, without their secrets
    List(Folder),
    /// Revoke a key, with effect at once. Its sessions, open streams and schedules end too
    Revoke {
        /// The key's id, or the key itself
        id: String,
        #[command(flatten)]
        folder: Folder,
    },
}

pub(crate) async fn run(command: Command) -> Result<()> {
    let (Command::Create { folder, .. } | Command::List(folder) | Command::Revoke { folder, .. }) = &command;
    let (app, store) = store::of_app(&folder.dir).await?;
    let credentials = Credentials::new(&*store);
    match command {
        Command::Create { user, tenant, admin, roles, .. } => {
            if user == User::SCHEDULE && app.agents.iter().any(|agent| !agent.schedules.is_empty()) {
                return Err(Error::ReservedUser);
            }
            load::report(&everthread_engine::problems_with_sign_in(&app))?;
            let (id, key) = credentials.create_key(User { id: user.as_str().into(), tenant, roles, admin }).await?;
            // The key is alone on standard output, for a script to capture.
            eprintln!("Created the key {id} for {user}. It is shown only this once:");
            println!("{}", key.expose());
        }
        Command::List(_) => table(&credentials.keys().await?).print()?,
        Command::Revoke { id, .. } => {
            let key = credentials.revoke_key(id.trim()).await?.ok_or(Error::NoSuchKey)?;
            println!(
                "Revoked the key {} of {}.",
                key.id,
                key.user.as_ref().map_or("an erased user", |user| user.id.as_str())
            );
        }
    }
    Ok(())
}

fn name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        name if name.is_empty() || name.contains(char::is_control) => Err("must be one line that is not blank"),
        name => Ok(name.into()),
    }
}

/// It has a column for tenants only if a key has one, since scripts may read the others by their place.
fn table(keys: &[ApiKey]) -> Table {
    let has_tenants = keys.iter().any(|key| key.user.as_ref().is_some_and(|user| user.tenant.is_some()));
    let mut table = Table::new(
        ["ID", "USER", "ROLES", "ADMIN", "CREATED", "REVOKED"].into_iter().chain(has_tenants.then_some("TENANT")),
    );
    for ApiKey { id, user, created_at, revoked_at, .. } in keys {
        let User { id: user, tenant, roles, admin } = user.clone().unwrap_or_else(|| User::named(""));
        let (admin, revoked) = (if admin { "yes" } else { "no" }, revoked_at.map(|at| at.date()).unwrap_or_default());
        let cells = [id.clone(), user.to_string(), roles.join(","), admin.into(), created_at.date(), revoked];
        table.push(cells.into_iter().chain(has_tenants.then(|| tenant.map(|it| it.to_string()).unwrap_or_default())));
    }
    table
}
