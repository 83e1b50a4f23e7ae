//! The OpenAPI document. It is made from the router, so there is no second list of routes to forget.

use std::sync::{Arc, LazyLock};

use axum::{Json, Router, routing::get};
use everthread_views::{EventView, InterruptView, schema::InterruptTopic};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        AllOfBuilder, ContentBuilder, HttpMethod, Info, OpenApi, PathItem, PathsBuilder, Ref, RefOr, ResponseBuilder,
        Schema, Server, Type,
        path::{Operation, OperationBuilder},
        request_body::RequestBodyBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::AppState;
use crate::http::Prefix;

/// Schemas by name.
pub(crate) type Schemas = Vec<(String, RefOr<Schema>)>;

/// Serves the document. `errors_at` gives the schemas of a path's error body, that body's own first.
pub(crate) fn document_routes(describe: fn() -> OpenApi, errors_at: fn(&str) -> Schemas) -> Router<AppState> {
    // It takes megabytes, and most servers are never asked for it.
    let document = Arc::new(LazyLock::new(move || complete(describe(), errors_at)));
    let read = async move |Prefix(prefix): Prefix| {
        let mut document = OpenApi::clone(&document);
        document.servers = (!prefix.is_empty()).then(|| vec![Server::new(prefix)]);
        Json(document)
    };
    Router::new().route("/openapi.json", get(read))
}

/// Adds what is the same for every route: the credential, and each surface's error body.
fn complete(mut document: OpenApi, errors_at: fn(&str) -> Schemas) -> OpenApi {
    document.info = Info::new("Everthread", env!("CARGO_PKG_VERSION"));
    document.security = Some(vec![SecurityRequirement::new("bearer", [""; 0])]);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));

    components.schemas.extend(schemas_of::<EventView<'_>>());
    // An interrupt's `kind` decides the shape of its `detail`.
    let interrupt = AllOfBuilder::new().item(InterruptView::schema()).item(InterruptTopic::schema());
    components.schemas.insert(InterruptView::name().into_owned(), interrupt.into());
    document.webhooks = Some(PathsBuilder::new().path("event", PathItem::new(HttpMethod::Post, delivery())).build());
    // The router's mark for "the rest of the path" means nothing to OpenAPI.
    let paths = std::mem::take(&mut document.paths.paths);
    document.paths.paths = paths.into_iter().map(|(path, item)| (path.replace("{*", "{"), item)).collect();
    for (path, item) in &mut document.paths.paths {
        let schemas = errors_at(path);
        let content = ContentBuilder::new().schema(Some(Ref::from_schema_name(&schemas[0].0))).build();
        let is_text = matches!(&schemas[0].1, RefOr::T(Schema::Object(it)) if it.schema_type == Type::String.into());
        let media_type = if is_text { "text/plain" } else { "application/json" };
        components.schemas.extend(schemas);
        let refusal = ResponseBuilder::new().description("A refusal or a failure").content(media_type, content).build();
        for operation in
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    document
}

/// The request that the server makes to one of the app's webhooks.
fn delivery() -> Operation {
    let event = ContentBuilder::new().schema(Some(Ref::from_schema_name(EventView::name()))).build();
    OperationBuilder::new()
        .operation_id(Some("receiveEvent"))
        .summary(Some("Take an event, signed as Standard Webhooks. It may come more than once."))
        .securities(Some([]))
        .request_body(Some(RequestBodyBuilder::new().content("application/json", event).build()))
        .response("2XX", ResponseBuilder::new().description("Delivered. After any other answer it is sent again"))
        .build()
}

/// The schema of `T`, and then those that it refers to.
pub(crate) fn schemas_of<T: ToSchema>() -> Schemas {
    let mut schemas = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut schemas);
    schemas
}
