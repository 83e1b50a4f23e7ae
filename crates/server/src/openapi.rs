//! The OpenAPI document. It is made from the router, so there is no second list of routes to forget.

use utoipa::{
    ToSchema,
    openapi::{
        ContentBuilder, Info, OpenApi, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use crate::{refusal::ErrorEnvelope, thread_api};

/// Adds what is the same for every route: the credential, and each surface's error body.
pub(crate) fn complete(mut document: OpenApi) -> OpenApi {
    document.info = Info::new("Everthread", env!("CARGO_PKG_VERSION"));
    document.security = Some(vec![SecurityRequirement::new("bearer", [""; 0])]);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.extend(with_parts::<ErrorEnvelope>().chain(with_parts::<thread_api::ErrorBody>()));

    // The router's mark for "the rest of the path" means nothing to OpenAPI.
    let paths = std::mem::take(&mut document.paths.paths);
    document.paths.paths = paths.into_iter().map(|(path, item)| (path.replace("{*", "{"), item)).collect();
    for (path, item) in &mut document.paths.paths {
        let body = if thread_api::owns(path) { thread_api::ErrorBody::name() } else { ErrorEnvelope::name() };
        let content = ContentBuilder::new().schema(Some(Ref::from_schema_name(body))).build();
        let refusal =
            ResponseBuilder::new().description("A refusal or a failure").content("application/json", content).build();
        for operation in [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    document
}

fn with_parts<T: ToSchema>() -> impl Iterator<Item = (String, utoipa::openapi::RefOr<utoipa::openapi::Schema>)> {
    let mut schemas = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut schemas);
    schemas.into_iter()
}
