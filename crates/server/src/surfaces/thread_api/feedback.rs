//! Rating a reply, and listing the ratings.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{
    id::{MessageId, ThreadId},
    message::Feedback,
};
use everthread_engine::{Engine, FeedbackFilter};
use everthread_views::{ListedFeedback, Message};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Result, read_fields, routed, typed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, NO_STORE, Query, cursor},
    transfer::Upload,
};

const DEFAULT_PAGE: usize = 100;

#[derive(Deserialize, ToSchema)]
struct Rating {
    /// 1 or -1.
    score: i8,
    comment: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct FeedbackPage<'a> {
    feedback: Vec<ListedFeedback<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// Rate an assistant message, in the place of any rating that it has.
#[utoipa::path(put, path = "/api/threads/{thread_id}/messages/{message_id}/feedback", operation_id = "giveFeedback",
    params(("thread_id" = String, Path), ("message_id" = String, Path)), request_body = Rating,
    responses((status = OK, body = Message)))]
pub(super) async fn give(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
    query: Query,
    mut upload: Upload,
) -> Result<Response> {
    let thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    query.only(&[])?;
    let body = read_fields(&mut upload, &["score", "comment"], "feedback").await?;
    if body["score"] != 1 && body["score"] != -1 {
        return Err(Fault::invalid("`score` must be 1 or -1").into());
    }
    let Rating { score, comment } = typed(body)?;
    let comment = comment.as_deref().filter(|comment| !comment.trim().is_empty());
    if comment.is_some_and(|comment| comment.chars().count() > Feedback::MAX_COMMENT_CHARS) {
        return Err(Fault::invalid(format!("`comment` may have {} characters", Feedback::MAX_COMMENT_CHARS)).into());
    }
    Ok(Json(Message::of(&*thread.rate(&message, score, comment).await?)).into_response())
}

/// List feedback, newest first: on the caller's own threads, or for an administrator on their tenant's.
#[utoipa::path(get, path = "/api/feedback", operation_id = "listFeedback",
    params(
        ("thread_id" = Option<String>, Query), ("agent_id" = Option<String>, Query),
        ("score" = Option<i8>, Query, description = "1 or -1"),
        ("user_id" = Option<String>, Query), ("tenant" = Option<String>, Query),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = FeedbackPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["thread_id", "agent_id", "score", "user_id", "tenant", "limit", "cursor"])?;
    let (limit, after) = query.page_after(DEFAULT_PAGE)?;
    let filter = FeedbackFilter {
        thread: query.get("thread_id").map(Into::into),
        agent: query.get("agent_id").map(Into::into),
        score: query.choice("score", &[("1", 1), ("-1", -1)])?,
        after,
        limit,
    };
    let page = engine.list_feedback(&caller, &query.owners()?, filter).await?;
    let feedback = page.items.iter().map(|it| ListedFeedback::new(&it.thread, &it.message, &it.feedback)).collect();
    Ok((NO_STORE, Json(FeedbackPage { feedback, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}
