//! `dev` and `start`: a server's life from loading the app to draining it.

use std::{io, net::SocketAddr, path::Path, time::Duration};

use everthread_app::Purpose;
use everthread_core::user::User;
use everthread_engine::{Credentials, Engine};
use everthread_server::{Auth, Console, EventLoops, Exposure, SignIn};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{
    Error, Result, banner, console, heap, load, local_token, open_files::OpenFiles, reload, store, traces::Traces,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Dev,
    Production { no_auth: bool, first_key: bool },
}

pub(crate) async fn run(dir: &Path, host: &str, port: u16, mode: Mode) -> Result<()> {
    let cannot_listen = |source| Error::Listen { host: host.into(), port, source };
    let address = resolve(host, port).await.map_err(cannot_listen)?;
    let exposure = if address.ip().is_loopback() { Exposure::Loopback } else { Exposure::Network };
    let catalog =
        load::catalog(dir, &if mode == Mode::Dev { Purpose::Development } else { Purpose::Production }).await?;
    let store = store::open(&catalog.config().store, dir, store::Purpose::Serving).await?;
    let credentials = Credentials::new(&*store);
    let mut has_keys = credentials.has_keys().await?;
    let needs_key =
        matches!(mode, Mode::Production { first_key: true, .. }) && SignIn::of(&catalog, has_keys) == SignIn::None;
    // A key turns sign-in on for good, so an app that could not start with it gets none.
    if has_keys || needs_key {
        load::report(catalog.problems_with_keys())?;
    }
    if needs_key {
        let (_, key) = credentials.create_key(User { admin: true, ..User::named("admin") }).await?;
        println!("API key: {}", key.expose());
        has_keys = true;
    }
    let sign_in = SignIn::of(&catalog, has_keys);
    let may_be_open = exposure == Exposure::Loopback || matches!(mode, Mode::Production { no_auth: true, .. });
    if sign_in == SignIn::None && !may_be_open {
        return Err(Error::Unprotected(host.into()));
    }
    // Under `dev`, the next save may take `[auth]` away.
    let local_token = (sign_in == SignIn::None || mode == Mode::Dev).then(|| local_token::obtain(dir)).flatten();

    let open_files = OpenFiles::raise_limit();
    // A file that reaches the size limit then fails its write, like a full disk, and does not end the process.
    let _handled = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
    // Bound before any run is recovered, so that a taken port does not cost the runs one of their lives.
    let listener = everthread_server::listen(address).map_err(cannot_listen)?;
    let url = format!("http://{}", listener.local_addr()?);
    let loops = EventLoops::start(open_files.event_loops())?;
    let signals = Signals::listen()?;
    let watcher = (mode == Mode::Dev).then(|| reload::Watcher::new(dir)).transpose()?;
    let traces = Traces::start(&catalog.network);
    let engine = Engine::start(store.clone(), catalog).await?;
    open_files.limit_streams(&engine);
    let auth = Auth::start(&engine, exposure, has_keys, local_token.as_ref());

    heap::keep_freed_memory();
    tokio::spawn(heap::keep_trimming(engine.clone()));
    let console = Console::new(console::FILES);
    match watcher {
        Some(watcher) => {
            println!("{}", banner::welcome(&engine.catalog(), &url, sign_in, local_token.as_ref()));
            console.show(Vec::new());
            tokio::spawn(watcher.keep_reloading(engine.clone(), auth.clone(), console.clone()));
        }
        None => banner::log(&engine.catalog(), &url, sign_in),
    }
    let mut ending = Ok(());
    let stopped = async {
        tokio::select! {
            () = drain(&engine, signals) => {}
            error = store::outdated(&*store) => {
                tracing::error!(%error, "stopping, since a newer release has upgraded the store");
                ending = Err(error.into());
                // No step in flight could be stored.
                engine.drain(Duration::ZERO).await;
            }
        }
    };
    let router = everthread_server::router(engine.clone(), auth, console);
    everthread_server::serve(listener, router, &loops, open_files.connections(), stopped).await;
    traces.flush().await;
    ending
}

async fn resolve(host: &str, port: u16) -> io::Result<SocketAddr> {
    let addresses = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::Error::other("the name has no address"))
}

/// Waits for a signal and then drains. Requests are answered meanwhile, so that `/readyz` can fail.
async fn drain(engine: &Engine, mut signals: Signals) {
    signals.next().await;
    let patience = engine.catalog().config().server.drain;
    tracing::info!(?patience, "finishing the steps in flight; signal again to stop at once");
    tokio::select! {
        () = engine.drain(patience) => {}
        () = signals.next() => engine.drain(Duration::ZERO).await,
    }
}

pub(crate) struct Signals([Signal; 2]);

impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    pub(crate) async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
