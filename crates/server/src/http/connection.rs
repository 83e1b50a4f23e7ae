//! Accepts a bounded number of connections, and makes sure that none of them stays for ever.

use std::{
    io::{self, IoSlice},
    net::{self, SocketAddr},
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::sync::CancellationToken;

use super::EventLoops;

const BACKLOG: u32 = 4096;
/// How long a connection may go without a whole request head. Longer than the minute for which proxies keep theirs.
const IDLE: Duration = Duration::from_secs(75);
/// Bounds a request's head, and how far writing runs ahead of a client that reads slowly.
const BUFFER_BYTES: usize = 128 << 10;
/// How long responses in flight and WebSockets get once the server has stopped.
const FAREWELL: Duration = Duration::from_secs(2);
/// Accepting mostly fails for want of file descriptors, which takes a moment to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// The least time between two warnings that connections are not being accepted.
const WARNING_PAUSE: Duration = Duration::from_mins(1);

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Accepted sockets inherit these.
    socket.set_nodelay(true)?;
    #[cfg(target_os = "linux")]
    {
        let options = socket2::SockRef::from(&socket);
        // With little unsent data in the kernel, a viewer's queue shows truly whether the viewer is reading.
        options.set_tcp_notsent_lowat(128 << 10)?;
        options.set_tcp_user_timeout(Some(IDLE))?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until `stop` completes. Past `max_connections`, new ones wait in the system's backlog.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    loops: &EventLoops,
    max_connections: u32,
    stop: impl Future<Output = ()>,
) {
    let (places, closing) = (Arc::new(Semaphore::new(max_connections as usize)), CancellationToken::new());
    let mut acceptor = Acceptor { listener, places: places.clone(), warned_at: None };
    let accepting = async {
        loop {
            hand_over(acceptor.next().await, loops, router.clone(), closing.child_token());
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop(acceptor);
    closing.cancel();
    let _ = tokio::time::timeout(FAREWELL, places.acquire_many(max_connections)).await;
}

/// A connection that no event loop has taken on yet, with its place among all.
struct Accepted(net::TcpStream, OwnedSemaphorePermit);

struct Acceptor {
    listener: TcpListener,
    places: Arc<Semaphore>,
    warned_at: Option<Instant>,
}

impl Acceptor {
    async fn next(&mut self) -> Accepted {
        if self.places.available_permits() == 0 {
            self.warn("the limit on open files has no room for more");
        }
        let place = self.places.clone().acquire_owned().await.expect("the semaphore is never closed");
        loop {
            match self.listener.accept().await.and_then(|(stream, _)| stream.into_std()) {
                Ok(stream) => return Accepted(stream, place),
                Err(error) => self.warn(&error.to_string()),
            }
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
    }

    fn warn(&mut self, error: &str) {
        if self.warned_at.is_none_or(|time| time.elapsed() >= WARNING_PAUSE) {
            self.warned_at = Some(Instant::now());
            tracing::warn!(error, "cannot accept a connection");
        }
    }
}

fn hand_over(Accepted(stream, _place): Accepted, loops: &EventLoops, router: Router, closing: CancellationToken) {
    loops.spawn(async move {
        match TcpStream::from_std(stream) {
            Ok(stream) => converse(Socket { stream, _place }, router, closing).await,
            Err(error) => tracing::warn!(%error, "cannot accept a connection"),
        }
    });
}

async fn converse(socket: Socket, router: Router, closing: CancellationToken) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(BUFFER_BYTES);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router)).with_upgrades());
    // An error here is the client's own, such as hanging up.
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// A connection that keeps its place until it is closed, also after it has become a WebSocket.
struct Socket {
    stream: TcpStream,
    _place: OwnedSemaphorePermit,
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
