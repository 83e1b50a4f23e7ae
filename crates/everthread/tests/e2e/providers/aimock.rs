//! `@copilotkit/aimock`, which speaks every API, and which others wrote from the providers' documentation.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Bytes,
    http::{Method, StatusCode, Uri},
};
use everthread_testkit::*;
use tokio::{net::TcpListener, process::Command};

pub(super) struct Aimock {
    /// Of a relay, which keeps each request as it was sent. The mock's own journal has only translations.
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
    _process: Process,
    _folder: Folder,
}

impl Aimock {
    /// `None` if it is not installed.
    pub(super) async fn start(fixtures: Value) -> Option<Self> {
        let program = repository().join("node_modules/@copilotkit/aimock/dist/cli.js");
        if !have("node") || !(program.is_file() || skip("aimock is not installed")) {
            return None;
        }
        let folder = Folder::default();
        folder.write("fixtures.json", json!({ "fixtures": fixtures }).to_string());
        let mut node = Command::new("node");
        node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).arg(program);
        node.args(["--host", "127.0.0.1", "--port", "0", "--strict", "--chunk-size", "3", "--fixtures", folder.arg()]);
        let process = Process::spawn(&mut node);
        process.printed("listening on ", 1).await;
        let mock = Client::new(process.output().split("listening on ").nth(1)?.split_whitespace().next()?);

        let requests = Arc::<Mutex<Vec<String>>>::default();
        let kept = Arc::clone(&requests);
        let relay = move |uri: Uri, body: Bytes| async move {
            kept.lock().unwrap().push(String::from_utf8(body.to_vec()).unwrap());
            let request = mock.request(Method::POST, &uri.to_string()).header("content-type", "application/json");
            let reply = Reply::to(request.body(body)).await;
            (StatusCode::from_u16(reply.status).unwrap(), reply.bytes)
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(relay)).into_future());
        Some(Self { url, requests, _process: process, _folder: folder })
    }

    /// The bodies of the requests since the last call.
    pub(super) fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}
