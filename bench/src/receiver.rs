//! A webhook's receiver on loopback, which notes when each event arrives.

use std::{net::Ipv4Addr, time::SystemTime};

use axum::{Router, http::StatusCode, routing::post};
use bytes::Bytes;
use serde_json::Value;
use tokio::{net::TcpListener, sync::broadcast, task::AbortHandle, time::timeout};

use crate::{
    Result,
    rig::{self, PATIENCE},
};

/// It answers 503 unless somebody [listens](Self::listen), and stops when dropped.
pub(crate) struct Receiver {
    url: String,
    arrivals: broadcast::Sender<(Bytes, SystemTime)>,
    task: AbortHandle,
}

pub(crate) struct Arrivals(broadcast::Receiver<(Bytes, SystemTime)>);

impl Receiver {
    pub(crate) async fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (url, arrivals) = (format!("http://{}/", listener.local_addr()?), broadcast::Sender::new(256));
        let sender = arrivals.clone();
        let receive = async move |body: Bytes| match sender.send((body, SystemTime::now())) {
            Ok(_) => StatusCode::NO_CONTENT,
            Err(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let task = tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
        Ok(Self { url, arrivals, task: task.abort_handle() })
    }

    /// Its entry in `everthread.toml`.
    pub(crate) fn settings(&self) -> String {
        format!("[[webhooks]]\nurl = '{}'\nsecret = 'whsec_{}'\n", self.url, rig::secret())
    }

    pub(crate) fn listen(&self) -> Arrivals {
        Arrivals(self.arrivals.subscribe())
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Arrivals {
    /// The next event, which must be that a run has completed, and when it arrived.
    pub(crate) async fn completed_run(&mut self) -> Result<(Value, SystemTime)> {
        let (body, arrived) = timeout(PATIENCE, self.0.recv()).await.map_err(|_| "no event was delivered")??;
        let event: Value = serde_json::from_slice(&body)?;
        if event["type"] == "run.completed" { Ok((event, arrived)) } else { Err(format!("an event is {event}").into()) }
    }
}
