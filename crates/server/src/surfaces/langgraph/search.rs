//! Lists the caller's threads, by their agent, status and metadata.

use axum::{Json, extract::State};
use everthread_core::{
    id::{RouteKey, ThreadId},
    json::Object,
    message::{Message, Role},
    thread::Thread,
};
use everthread_engine::{Catalog, Engine, ThreadFilter};
use serde::Deserialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};
use utoipa::ToSchema;

use super::{
    PAGE_BYTES, Result, is_given, read_body,
    states::Contents,
    threads::{AGENT_KEYS, Status, ThreadView},
    unsupported,
    values::{ThreadValues, Values},
};
use crate::{
    auth::Caller,
    http::Fault,
    transfer::{Upload, crunch},
    wire::agents,
};

const MAX_PAGE: usize = 1_000;

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphThreadSearch)]
struct Search {
    /// `graph_id` and `assistant_id` select by agent.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    #[schema(value_type = Option<Vec<String>>)]
    ids: Option<Vec<ThreadId>>,
    status: Option<Status>,
    limit: Option<usize>,
    offset: Option<usize>,
    /// Without `values` and `interrupts` among these, no messages are read.
    select: Option<Vec<String>>,
    /// Only `updated_at`.
    sort_by: Option<String>,
    /// Only `desc`.
    sort_order: Option<String>,
    #[serde(default)]
    values: Value,
    #[serde(default)]
    extract: Value,
}

/// List the caller's threads, most recently active first.
#[utoipa::path(post, path = "/langgraph/threads/search", operation_id = "langGraphSearchThreads", request_body = Search,
    responses((status = OK, body = Vec<Object>)))]
pub(super) async fn search(
    caller: Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Json<Vec<Box<RawValue>>>> {
    let (mut search, catalog): (Search, _) = (read_body(&mut upload).await?, engine.catalog());
    search.refuse_unsupported()?;
    let mut metadata = search.metadata.take().unwrap_or_default();
    let named = Vec::from_iter(AGENT_KEYS.iter().filter_map(|key| metadata.remove(*key)));
    let is_wanted = |thread: &Thread| {
        let agent = thread.route.as_ref().map(|route| agents::name(&catalog, route));
        thread.parent.is_none()
            && named.iter().all(|name| name.as_str() == agent)
            && search.ids.as_ref().is_none_or(|ids| ids.contains(&thread.id))
            && search.status.is_none_or(|status| status == Status::of(thread))
    };
    let filter = ThreadFilter {
        agent: named.first().and_then(Value::as_str).map(|name| RouteKey::from(name).agent_id().into()),
        limit: search.limit.unwrap_or(10).min(MAX_PAGE),
        offset: search.offset.unwrap_or(0),
        ..ThreadFilter::default()
    };
    let has_values =
        search.select.as_ref().is_none_or(|fields| fields.iter().any(|it| it == "values" || it == "interrupts"));
    let (mut listed, mut room) = (Vec::new(), PAGE_BYTES);
    for (thread, metadata) in engine.find_threads(&caller, &filter, is_wanted, &metadata).await? {
        let bytes = thread.head().extent.bytes;
        let view = match room.checked_sub(bytes) {
            _ if !has_values => to_raw_value(&ThreadView::new(&catalog, thread.head(), metadata)),
            None => opening_only(&catalog, thread.head(), metadata),
            Some(left) => {
                let contents = Contents::read(thread).await?;
                room = left;
                crunch(bytes, || ThreadView::whole(&catalog, &contents, metadata).map(|view| to_raw_value(&view)))?
            }
        };
        listed.push(view.map_err(|_| Fault::Bug)?);
    }
    Ok(Json(listed))
}

/// For a thread that its page has no room for. Front ends name a thread by its first message.
fn opening_only(catalog: &Catalog, thread: &Thread, metadata: Object) -> serde_json::Result<Box<RawValue>> {
    let opening = thread.opening.as_ref().map(|preview| Message::from_text(Role::User, &*preview.text));
    let no_state = Object::new();
    let mut values = Values::new(&[], &no_state, &[]);
    values.messages.extend(opening.as_ref().map(Into::into));
    let mut view = ThreadView::new(catalog, thread, metadata);
    (view.values, view.values_truncated) = (Some(ThreadValues::Agent(values)), true);
    to_raw_value(&view)
}

impl Search {
    fn refuse_unsupported(&self) -> Result<()> {
        let order = "threads are listed by `updated_at`, in `desc` order";
        if self.sort_by.as_ref().is_some_and(|key| key != "updated_at") {
            Err(unsupported("sort_by", order))
        } else if self.sort_order.as_ref().is_some_and(|order| order != "desc") {
            Err(unsupported("sort_order", order))
        } else if is_given(&self.values) {
            Err(unsupported("values", "search by `metadata`, or for words with GET /api/threads?search="))
        } else if is_given(&self.extract) {
            Err(unsupported("extract", "read the threads' `values`"))
        } else {
            Ok(())
        }
    }
}
