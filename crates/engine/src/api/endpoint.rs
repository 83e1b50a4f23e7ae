//! Routes that the app defines beneath a thread.

use everthread_core::json::Object;
use everthread_workers::Kind;
use serde_json::Value;

use super::handle::{ForRead, ForUpdate, ThreadHandle};
use crate::{
    access::{Access, request_of},
    ctx::Ctx,
    error::{Error, Result},
    work::WorkContext,
};

impl ThreadHandle<ForRead> {
    /// Runs the `GET` endpoint for the path's `segments`. What the app's code then does is the app's own decision.
    pub async fn get_endpoint(&self, segments: &[String], request: Object) -> Result<Option<Value>> {
        if self.is_guest() {
            self.engine.check_access(&self.caller, Some(&self.thread), Access::Query).await?;
        }
        self.run_endpoint("GET", segments, request).await
    }
}

impl ThreadHandle<ForUpdate> {
    pub async fn call_endpoint(&self, method: &str, segments: &[String], request: Object) -> Result<Option<Value>> {
        self.run_endpoint(method, segments, request).await
    }
}

impl<For> ThreadHandle<For> {
    /// Returns the endpoint's response as the worker gives it, or `None` if there is no such endpoint. `request` holds
    /// what the code is shown of the request.
    async fn run_endpoint(&self, method: &str, segments: &[String], mut request: Object) -> Result<Option<Value>> {
        let work = WorkContext::new(&self.engine.replica, self.thread.clone(), None);
        let Some((file, params)) = work.catalog.app.endpoints.find(method, segments) else { return Ok(None) };
        request.extend(request_of(&self.caller.user.clone().into(), [("params", params.into())]));
        let agent = self.thread.route.as_ref().and_then(|route| work.catalog.agent(route).ok());
        let ctx = Ctx { work: &work, agent: agent.map(|agent| &**agent) };
        ctx.run(Kind::Endpoint, file, &request.into()).await.map(Some).map_err(|error| Error::Code(error.to_string()))
    }
}
