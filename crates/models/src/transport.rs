//! Sends one request, and turns a refusal or a network fault into a [`Failure`].

use std::{error::Error as _, iter, time::Duration};

use reqwest::{Response, header::LOCATION};

use crate::{ErrorKind, adapter::Adapter, endpoint::Endpoint, failure::Failure, pools::Pools, retry};

/// How much of a refusal is read.
const MAX_REFUSAL_BYTES: usize = 64 << 10;

/// How long a body is given to end once we know the outcome.
const LINGER: Duration = Duration::from_secs(2);

pub(crate) async fn post(pools: &Pools, endpoint: &Endpoint, body: Vec<u8>) -> Result<Response, Failure> {
    let network = |error| network_failure(endpoint, error);
    let pool = pools.get(endpoint.pool).map_err(network)?;
    pool.post(endpoint.url.clone()).headers(endpoint.headers.clone()).body(body).send().await.map_err(network)
}

/// Why a response is not a success.
pub(crate) async fn refusal(adapter: &dyn Adapter, mut response: Response) -> Failure {
    let status = response.status();
    if status.is_redirection() {
        let target = response.headers().get(LOCATION).and_then(|it| it.to_str().ok()).unwrap_or("another address");
        // The query may be our own, handed back with a key in it.
        let target = target.split('?').next().unwrap_or_default();
        let words = format!("the service redirects to {target}; redirects are not followed, so change base_url");
        return Failure::new(ErrorKind::BadRequest, words);
    }
    let mut failure = adapter.refusal(status.as_u16(), &read_rest(&mut response).await);
    failure.retry_after = retry::retry_after(response.headers()).or(failure.retry_after);
    if failure.words.trim().is_empty() {
        failure.words = format!("HTTP {status}");
    }
    failure
}

/// As much of the body as comes soon and fits.
pub(crate) async fn read_rest(response: &mut Response) -> Vec<u8> {
    let mut body = Vec::new();
    let reading = async {
        while body.len() < MAX_REFUSAL_BYTES
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    let _ = tokio::time::timeout(LINGER, reading).await;
    body
}

pub(crate) fn network_failure(endpoint: &Endpoint, error: reqwest::Error) -> Failure {
    let (address, error) = (endpoint.address(), error.without_url());
    // The outer layers only say that a request failed.
    let cause = iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error);
    Failure::outage(if error.is_connect() && error.is_timeout() {
        format!("no connection to {address} within {:?}", endpoint.pool.connect_timeout)
    } else if error.is_connect() || error.is_builder() {
        format!("cannot connect to {address}: {cause}")
    } else {
        format!("the connection to {address} broke: {cause}")
    })
}
