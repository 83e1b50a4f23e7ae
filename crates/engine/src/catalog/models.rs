//! The models that an agent, or the app's titles, may call.

use std::sync::Arc;

use everthread_app as app;
use everthread_models::{Completion, Error, Model};

pub(crate) struct Models {
    /// In the order in which they are tried. Never empty.
    pub(crate) listed: Vec<app::Model>,
    /// Tries them.
    pub(crate) client: Arc<dyn Model>,
}

impl Models {
    pub(crate) fn first(&self) -> &app::Model {
        &self.listed[0]
    }

    /// The one that had the last word in a call.
    pub(crate) fn behind(&self, result: &Result<Completion, Error>) -> &app::Model {
        let (Ok(Completion { provider, model, .. }) | Err(Error { provider, model, .. })) = result;
        self.listed.iter().find(|it| it.provider.name == *provider && it.name == *model).unwrap_or(self.first())
    }
}
