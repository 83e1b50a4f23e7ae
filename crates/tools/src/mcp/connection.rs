//! One connection to a server, from the handshake to its end.

use std::{future::pending, sync::Arc, time::Duration};

use everthread_app::McpTransport;
use rmcp::{
    ClientHandler, Peer, RoleClient,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter},
    service::{
        ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, NotificationContext, RunningService,
        serve_client_with_lifecycle,
    },
    transport::Transport,
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Identity, RemoteTool, Target, http, stdio::Process, tool};

/// How long a server gets to take its leave.
const FAREWELL: Duration = Duration::from_secs(2);
/// Between attempts to subscribe to changes.
const RESUBSCRIBE: Duration = Duration::from_secs(5);

type Service = RunningService<RoleClient, Listener>;

pub(super) struct Connection {
    pub(super) peer: Peer<RoleClient>,
    /// Cancelled to close the service, and by the service when it has closed.
    closing: CancellationToken,
    service: AbortOnDropHandle<()>,
    process: Option<Process>,
}

/// Passes on that the server's tools have changed.
struct Listener(Arc<Notify>);

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }

    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("everthread", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}

impl Connection {
    /// Connects and lists the tools, or says why it could not. `changed` is told when they should be listed again.
    pub(super) async fn open(
        target: &Target,
        identity: &Identity,
        changed: Arc<Notify>,
    ) -> Result<(Self, Arc<[RemoteTool]>), String> {
        let (mut process, limit) = (None, target.settings.connect_timeout);
        let opening = async {
            let (current, legacy) = (vec![ProtocolVersion::LATEST], Some(ProtocolVersion::LATEST_WITH_INITIALIZE));
            let greeted = match &target.settings.transport {
                McpTransport::Stdio { command, env } => {
                    let mut start = || {
                        let (started, pipes) = Process::start(command, env, target)?;
                        process = Some(started);
                        Ok::<_, String>(pipes)
                    };
                    // The earlier handshake comes first. Probing for the current protocol gives up after a fixed time,
                    // and so would take a process that is slow to start for one that does not speak it.
                    match greet(start()?, &changed, ClientLifecycleMode::Initialize).await {
                        Err(ClientInitializeError::JsonRpcError(_)) => {
                            greet(start()?, &changed, ClientLifecycleMode::Discover { preferred_versions: current })
                                .await
                        }
                        greeted => greeted,
                    }
                }
                McpTransport::Http { url, .. } => {
                    let either = ClientLifecycleMode::Auto { preferred_versions: current, legacy_version: legacy };
                    greet(target.http.transport(url, identity)?, &changed, either).await
                }
            };
            let service = greeted.map_err(refusal)?;
            // A cached list would hide that the server is gone.
            service.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
            let tools = tool::list(service.peer(), &target.settings).await?;
            Ok::<_, String>((service, tools))
        };
        match timeout(limit, opening).await {
            Ok(Ok((service, tools))) => {
                let (peer, closing) = (service.peer().clone(), CancellationToken::new());
                let service = AbortOnDropHandle::new(tokio::spawn(serve(service, closing.clone())));
                Ok((Self { peer, closing, service, process }, tools))
            }
            Ok(Err(reason)) => Err(explained(&reason, process.as_mut()).await),
            Err(_) => Err(silence(limit)),
        }
    }

    /// Waits until the server hangs up or exits, and says which.
    pub(super) async fn ended(&mut self) -> String {
        match &mut self.process {
            // What it has started may hold its pipes open after it is gone.
            Some(process) => _ = self.closing.run_until_cancelled(process.exited()).await,
            None => self.closing.cancelled().await,
        }
        explained("it closed the connection", self.process.as_mut()).await
    }

    /// Ends the HTTP session, or closes the process's input and kills what has not left soon after.
    pub(super) async fn close(self) {
        self.closing.cancel();
        _ = timeout(FAREWELL, self.service).await;
        if let Some(mut process) = self.process {
            _ = timeout(FAREWELL, process.exited()).await;
        }
    }
}

pub(super) fn silence(limit: Duration) -> String {
    format!("it did not answer within {limit:?} (connect_timeout)")
}

/// How a process ended says more than how its pipe broke.
async fn explained(reason: &str, process: Option<&mut Process>) -> String {
    let ending = match process {
        Some(process) => timeout(Duration::from_millis(500), process.ending()).await.ok(),
        None => None,
    };
    ending.unwrap_or_else(|| reason.into())
}

async fn greet(
    transport: impl Transport<RoleClient> + 'static,
    changed: &Arc<Notify>,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, ClientInitializeError> {
    serve_client_with_lifecycle(Listener(changed.clone()), transport, lifecycle).await
}

fn refusal(error: ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => refusal(*fallback),
        ClientInitializeError::TransportError { error, .. } => http::describe(&error),
        other => other.to_string(),
    }
}

async fn serve(service: Service, closing: CancellationToken) {
    let _closed = closing.clone().drop_guard();
    let (peer, changed, stop) = (service.peer().clone(), service.service().0.clone(), service.cancellation_token());
    let listening = async {
        closing.run_until_cancelled(subscribe(&peer, &changed)).await;
        stop.cancel();
        pending().await
    };
    tokio::select! {
        _ = service.waiting() => {}
        () = listening => {}
    }
}

/// The current protocol announces changes only to those who ask. Never returns.
async fn subscribe(peer: &Peer<RoleClient>, changed: &Notify) {
    let announces = peer.peer_info().is_some_and(|server| {
        server.protocol_version.as_str() >= ProtocolVersion::NO_INITIALIZE.as_str()
            && server.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true))
    });
    if !announces {
        return pending().await;
    }
    loop {
        if let Ok(mut changes) = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await {
            // Something may have changed before the subscription began, and its end may be the server's.
            changed.notify_one();
            while let Ok(Some(_)) = changes.next().await {
                changed.notify_one();
            }
            changed.notify_one();
        }
        sleep(RESUBSCRIBE).await;
    }
}
