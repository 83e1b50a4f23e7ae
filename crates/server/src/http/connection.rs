//! Accepts connections, and makes sure that none of them stays for ever.

use std::{io, net::SocketAddr, pin::pin, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

const BACKLOG: u32 = 4096;
/// How long a connection may go without a whole request head. Longer than the minute for which proxies keep theirs.
const IDLE: Duration = Duration::from_secs(75);
/// Bounds a request's head, and how far writing runs ahead of a client that reads slowly.
const BUFFER_BYTES: usize = 128 << 10;
/// How long responses in flight get once the server has stopped.
const FAREWELL: Duration = Duration::from_secs(2);
/// Accepting mostly fails for want of file descriptors, which takes a moment to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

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

/// Serves until `stop` completes.
pub async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let (connections, closing) = (TaskTracker::new(), CancellationToken::new());
    let accepting = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => _ = connections.spawn(converse(stream, router.clone(), closing.child_token())),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop(listener);
    closing.cancel();
    connections.close();
    let _ = tokio::time::timeout(FAREWELL, connections.wait()).await;
}

async fn converse(stream: TcpStream, router: Router, closing: CancellationToken) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(BUFFER_BYTES);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades());
    // An error here is the client's own, such as hanging up.
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
