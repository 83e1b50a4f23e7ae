//! Types that only describe fields in the OpenAPI document, where the view holds a plain string or a type of the core.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum MessageRole {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum MessageStatus {
    Pending,
    Completed,
    Failed,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum FinishReason {
    Stop,
    Length,
    ContentFilter,
    Cancelled,
    Error,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum StepStatus {
    Completed,
    Failed,
    Unknown,
    Cancelled,
    Denied,
}

#[derive(ToSchema)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum DecisionKind {
    Once,
    Always,
    Deny,
    Answered,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum ThreadActivity {
    Idle,
    Running,
    Failed,
}

/// What an interrupt asks about.
#[derive(Serialize, ToSchema)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum InterruptTopic {
    Question {
        question: String,
        /// Without it, the answer is text.
        #[schema(value_type = Option<Object>)]
        schema: Option<Value>,
        /// What a graph has given to `interrupt`.
        value: Option<Value>,
    },
    #[serde(rename_all = "camelCase")]
    Command { command: String, suggested_pattern: Option<String> },
    #[serde(rename_all = "camelCase")]
    Path { operation: String, path: String, suggested_pattern: Option<String> },
    #[serde(rename_all = "camelCase")]
    Tool { tool_name: String, args_preview: String, suggested_pattern: Option<String> },
    #[serde(rename_all = "camelCase")]
    Subagent {
        parent_route_id: String,
        subagent_name: String,
        subagent_route_id: String,
        input_preview: String,
        suggested_pattern: Option<String>,
    },
    #[serde(rename_all = "camelCase")]
    Memory {
        namespace: String,
        identity: String,
        old_id: String,
        old_content: String,
        new_content: String,
        suggested_pattern: Option<String>,
    },
}
