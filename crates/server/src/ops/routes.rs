//! A table of routes, from which both the router and the OpenAPI document are made.

use axum::{
    Router,
    handler::Handler,
    routing::{MethodRouter, on},
};
use utoipa::openapi::OpenApi;
use utoipa_axum::{
    PathItemExt,
    router::{OpenApiRouter, UtoipaMethodRouter},
};

use super::AppState;

/// Lists handlers that have a `#[utoipa::path]`, each as `module::handler`.
macro_rules! routes {
    ($($module:ident::$handler:ident),+ $(,)?) => {
        $crate::ops::Routes::default()$(.with(
            pastey::paste!($module::[<__path_ $handler>]),
            $module::$handler,
            || utoipa_axum::routes!($module::$handler),
        ))+
    };
}
pub(crate) use routes;

type Describe = fn() -> UtoipaMethodRouter<AppState>;

/// An [`OpenApiRouter`] would build every schema as the server starts, which is much of a start's time and memory.
#[derive(Default)]
pub(crate) struct Routes {
    served: Vec<(String, MethodRouter<AppState>)>,
    described: Vec<Describe>,
}

impl Routes {
    pub(crate) fn with<P: utoipa::Path, T: 'static>(
        mut self,
        _: P,
        handler: impl Handler<T, AppState>,
        describe: Describe,
    ) -> Self {
        for method in P::methods() {
            self.served.push((P::path(), on(method.to_method_filter(), handler.clone())));
        }
        self.described.push(describe);
        self
    }

    /// Adds a route that the document leaves out.
    pub(crate) fn with_alias(mut self, path: &str, handlers: MethodRouter<AppState>) -> Self {
        self.served.push((path.into(), handlers));
        self
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.served.extend(other.served);
        self.described.extend(other.described);
        self
    }

    pub(crate) fn into_router(self) -> Router<AppState> {
        self.served.into_iter().fold(Router::new(), |router, (path, handlers)| router.route(&path, handlers))
    }

    pub(crate) fn into_document(self) -> OpenApi {
        self.described.iter().fold(OpenApiRouter::new(), |router, describe| router.routes(describe())).into_openapi()
    }
}
