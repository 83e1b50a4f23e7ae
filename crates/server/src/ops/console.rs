//! Serves the web console's static files. The console itself uses only the public routes.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use everthread_app::Problem;
use parking_lot::Mutex;

use super::AppState;
use crate::http::Prefix;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
    connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const LEFT_OUT: &str = "<!doctype html><title>Everthread</title><h1>This build has no console</h1>\
    <p>Everthread is running, but its web console could not be built with it. To add it, install Node 20.19 or newer \
    with npm, and build or install Everthread again with <code>EVERTHREAD_CONSOLE=required</code> in the environment.";

/// What the server shows in a browser. Clones share it.
#[derive(Clone, Default)]
pub struct Console {
    /// By path. Empty if the console was not built.
    files: &'static [(&'static str, &'static [u8])],
    /// Those of the latest attempt to load the app. `None` unless it is reloaded on save.
    problems: Arc<Mutex<Option<Vec<Problem>>>>,
}

impl Console {
    pub fn new(files: &'static [(&'static str, &'static [u8])]) -> Self {
        Self { files, ..Self::default() }
    }

    pub fn show(&self, problems: Vec<Problem>) {
        *self.problems.lock() = Some(problems);
    }

    pub(crate) fn problems(&self) -> Option<Vec<Problem>> {
        self.problems.lock().clone()
    }

    /// Whether the app is reloaded on save, as it is under `dev`.
    pub(crate) fn is_watching(&self) -> bool {
        self.problems.lock().is_some()
    }

    fn respond(&self, requested: &str, takes_gzip: bool) -> Response {
        let path = requested.trim_start_matches("/console").trim_start_matches('/');
        let find = |path: &str| self.files.iter().find(|(name, _)| *name == path).copied();
        // The bundler puts a hash into these names. Any other path that is no file is one of the console's views.
        let is_asset = path.starts_with("assets/");
        let (name, bytes) = match find(path) {
            Some(file) => file,
            None if is_asset => return StatusCode::NOT_FOUND.into_response(),
            None => find("index.html").unwrap_or(("index.html", LEFT_OUT.as_bytes())),
        };
        let head = [
            (header::CONTENT_TYPE, mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream")),
            (header::CACHE_CONTROL, if is_asset { "public, max-age=31536000, immutable" } else { "no-cache" }),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "same-origin"),
            (header::VARY, "accept-encoding"),
        ];
        // The console's build packs its scripts and styles.
        if let Some((_, packed)) = find(&format!("{name}.gz")).filter(|_| takes_gzip) {
            return (head, [(header::CONTENT_ENCODING, "gzip")], packed).into_response();
        }
        if name != "index.html" {
            return (head, bytes).into_response();
        }
        // With relative links the page works beneath any prefix, and learns from them where the server is.
        let up = "../".repeat(requested.matches('/').count() - 1);
        (head, String::from_utf8_lossy(bytes).replace("\"/console/", &format!("\"{up}console/"))).into_response()
    }
}

pub(crate) fn console_routes() -> Router<AppState> {
    let page = get(async |State(console): State<Console>, uri: Uri, headers: HeaderMap| {
        let encodings = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
        console.respond(uri.path(), encodings.split(',').any(|encoding| encoding.trim() == "gzip"))
    });
    Router::new()
        .route("/", get(async |Prefix(prefix): Prefix| Redirect::temporary(&format!("{prefix}/console/"))))
        .route("/console", page.clone())
        .route("/console/", page.clone())
        .route("/console/{*path}", page)
}
