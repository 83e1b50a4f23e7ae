//! A loopback proxy in front of a test's database, which breaks connections on demand.

use std::{io, sync::Arc, time::Duration};

use everthread_store::Postgres;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use url::Url;

use super::{
    database::{Database, open},
    eventually,
};

/// How the database ends each answer.
const READY: &[u8] = b"Z\0\0\0\x05I";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Network {
    #[default]
    Up,
    /// Hangs up on whoever speaks.
    Down,
    /// Swallows everything.
    BlackHole,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cut {
    /// The statement does not arrive, unless [`Proxy::deliver_late`] is called.
    Before,
    /// The statement runs, and its answer is lost.
    After,
}

#[derive(Default)]
struct State {
    network: Network,
    /// Connections of an earlier era are dead, which shows only when they are next used.
    era: usize,
    trap: Option<(&'static str, Cut, Network)>,
    /// Whether a connection that was made in this era has been hung up on.
    has_refused: bool,
    held_back: Option<(TcpStream, Vec<u8>)>,
}

pub(crate) struct Proxy {
    url: Url,
    state: Arc<Mutex<State>>,
    _listening: JoinSet<()>,
}

impl Proxy {
    pub(crate) async fn before(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let target = database.url.socket_addrs(|| Some(5432)).unwrap();
        let mut url = database.url.clone();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        url.set_query(Some("sslmode=disable"));
        let (state, mut listening) = (Arc::<Mutex<State>>::default(), JoinSet::new());
        let shared = state.clone();
        listening.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, TcpStream::connect(&*target).await.unwrap(), shared.clone()));
            }
        });
        Self { url, state, _listening: listening }
    }

    pub(crate) async fn open(&self, lease: Duration) -> Postgres {
        open(self.url.as_str(), lease).await.unwrap()
    }

    /// No connection outlives the change.
    pub(crate) fn set(&self, network: Network) {
        let mut state = self.state.lock();
        (state.network, state.era, state.has_refused) = (network, state.era + 1, false);
    }

    /// Cuts the connection of the next statement that holds `text`, and leaves the network as `then`.
    pub(crate) fn trap(&self, text: &'static str, cut: Cut, then: Network) {
        self.state.lock().trap = Some((text, cut, then));
    }

    pub(crate) async fn sprung(&self) {
        eventually(async || self.state.lock().trap.is_none().then_some(())).await;
    }

    pub(crate) async fn has_refused_one(&self) {
        eventually(async || self.state.lock().has_refused.then_some(())).await;
    }

    /// Lets the database run the statement that was cut off before it.
    pub(crate) async fn deliver_late(&self) {
        let (mut server, statement) = self.state.lock().held_back.take().unwrap();
        run(&mut server, &statement).await.unwrap();
    }
}

async fn relay(mut client: TcpStream, mut server: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    let era = state.lock().era;
    loop {
        let (mut said, mut answered) = (Vec::with_capacity(1 << 16), Vec::with_capacity(1 << 16));
        let count = tokio::select! {
            count = client.read_buf(&mut said) => count?,
            count = server.read_buf(&mut answered) => count?,
        };
        let (network, is_dead, trap) = {
            let state = state.lock();
            let trap = state.trap.filter(|(text, ..)| String::from_utf8_lossy(&said).contains(text));
            (state.network, count == 0 || state.era != era, trap)
        };
        match (network, trap) {
            (Network::BlackHole, _) if count > 0 => {}
            (Network::Up, None) if !is_dead => {
                server.write_all(&said).await?;
                client.write_all(&answered).await?;
            }
            (Network::Up, Some((_, cut, then))) if !is_dead => {
                if cut == Cut::After {
                    run(&mut server, &said).await?;
                }
                let mut state = state.lock();
                (state.trap, state.network, state.held_back) = (None, then, Some((server, said)));
                return Ok(());
            }
            _ => {
                state.lock().has_refused |= !is_dead;
                return Ok(());
            }
        }
    }
}

async fn run(server: &mut TcpStream, statement: &[u8]) -> io::Result<()> {
    server.write_all(statement).await?;
    let mut answer = Vec::new();
    while !answer.ends_with(READY) && server.read_buf(&mut answer).await? > 0 {}
    Ok(())
}
