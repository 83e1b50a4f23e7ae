//! Routes that the app defines beneath a thread.

use everthread_core::json::Object;
use everthread_workers::Kind;
use serde_json::Value;

use super::threads::ThreadHandle;
use crate::{
    access::request_of,
    ctx::Ctx,
    error::{Error, Result},
    work::WorkContext,
};

impl ThreadHandle {
    /// Runs the endpoint for `method` and the path's `segments`, and returns its response as the worker gives it.
    /// `None` if there is no such endpoint. `request` holds what the code is shown of the request.
    pub async fn call_endpoint(&self, method: &str, segments: &[String], mut request: Object) -> Result<Option<Value>> {
        let work = WorkContext::new(&self.engine.replica, self.thread.clone(), None);
        let Some((file, params)) = work.catalog.endpoints.find(method, segments) else { return Ok(None) };
        request.extend(request_of(&self.caller.user.clone().into(), [("params", params.into())]));
        let agent = self.thread.route.as_ref().and_then(|route| work.catalog.agent(route).ok());
        let ctx = Ctx { work: &work, agent: agent.map(|agent| &**agent) };
        ctx.run(Kind::Endpoint, file, &request.into()).await.map(Some).map_err(Error::Code)
    }
}
