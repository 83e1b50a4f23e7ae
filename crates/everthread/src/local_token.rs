//! The bearer token for `/api` of an app without sign-in. Whoever can read its file is the administrator.

use std::{
    fs::{self, OpenOptions, Permissions},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
};

use everthread_app::Secret;

const FILE: &str = ".everthread/local-token";
const OWNER_ONLY: u32 = 0o600;

/// Reads the token, making it the first time. The other surfaces can do without, so a failure is only a warning.
pub(crate) fn obtain(dir: &Path) -> Option<Secret> {
    let path = dir.join(FILE);
    let warn = |error: &io::Error| tracing::warn!(%error, "cannot write {FILE}, so /api needs [auth] or an API key");
    read(&path).or_else(|| create(&path).inspect_err(warn).ok())
}

fn read(path: &Path) -> Option<Secret> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.trim_start_matches('\u{feff}').trim()).filter(|token| !token.is_empty()).map(Secret::new)
}

fn create(path: &Path) -> io::Result<Secret> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = OpenOptions::new().append(true).create(true).mode(OWNER_ONLY).open(path)?;
    // Servers that share the folder may start at once, and must agree.
    file.lock()?;
    if let Some(token) = read(path) {
        return Ok(token);
    }
    let token = everthread_engine::fresh_secret();
    file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
    file.set_len(0)?;
    file.write_all(format!("{}\n", token.expose()).as_bytes())?;
    file.sync_all()?;
    Ok(token)
}
