//! Messages as LangChain serialises them, which is how this protocol shows them.

use std::borrow::Cow;

use everthread_core::{
    history::Entry,
    id::{CallId, MessageId},
    json::Object,
    message::{Call, CallResult, CallStatus, Media, Message, Part, Reply, Role, Usage},
};
use everthread_views::{DisplayView, choice_name};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    lc: u8,
    r#type: &'static str,
    id: [&'static str; 3],
    kwargs: Kwargs<'a>,
}

#[derive(Serialize)]
struct Kwargs<'a> {
    id: &'a MessageId,
    content: Content<'a>,
    additional_kwargs: Additional<'a>,
    response_metadata: ResponseMetadata<'a>,
    #[serde(flatten)]
    further: Option<Further<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Further<'a> {
    Ai {
        name: &'static str,
        tool_calls: Vec<ToolCall<'a, Object>>,
        invalid_tool_calls: Vec<ToolCall<'a, &'a str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        usage_metadata: Option<UsageMetadata>,
    },
    Tool {
        tool_call_id: &'a CallId,
        name: &'a str,
        status: &'static str,
    },
}

#[derive(Serialize)]
struct ToolCall<'a, Args> {
    id: &'a CallId,
    name: &'a str,
    args: Args,
    r#type: &'static str,
}

#[derive(Serialize)]
struct Additional<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    b4_step: Option<Step<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    b4_subagent: Option<Subagent<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Subagent<'a> {
    name: &'a str,
    route_id: &'a str,
    depth: u32,
    checkpoint_ns: &'a CallId,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Step<'a> {
    status: &'static str,
    started_at: String,
    settled_at: String,
    #[serde(flatten)]
    display: DisplayView<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
}

#[derive(Serialize)]
struct ResponseMetadata<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model_provider: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_name: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct UsageMetadata {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
}

/// A string where that tells all, and blocks otherwise.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Content<'a> {
    Text(Cow<'a, str>),
    Blocks(Vec<Block<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Block<'a> {
    Text { text: &'a str },
    Reasoning { reasoning: &'a str },
    ImageUrl { image_url: Link<'a> },
    File { file: File<'a> },
}

#[derive(Serialize)]
pub(super) struct Link<'a> {
    url: Cow<'a, str>,
}

#[derive(Serialize)]
pub(super) struct File<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<&'a str>,
    file_data: Cow<'a, str>,
}

impl<'a> Envelope<'a> {
    /// `None` unless the entry is a message of the conversation.
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        let message = entry.message().filter(|message| !message.is_fragment())?;
        let (class, further) = match message.role {
            Role::System => ("SystemMessage", None),
            Role::User => ("HumanMessage", None),
            Role::Assistant => ("AIMessage", Some(Further::ai(message))),
            Role::Tool => ("ToolMessage", message.result.as_ref().map(Further::tool)),
        };
        let reply = message.reply.as_ref();
        let kwargs = Kwargs {
            id: &message.id,
            content: Content::of(message),
            additional_kwargs: Additional {
                b4_step: message.result.as_ref().map(|result| Step::of(result, entry)),
                b4_subagent: Subagent::of(message),
            },
            response_metadata: ResponseMetadata {
                model_provider: reply.map(|reply| &*reply.provider),
                model_name: reply.map(|reply| &*reply.model),
            },
            further,
        };
        Some(Self { lc: 1, r#type: "constructor", id: ["langchain_core", "messages", class], kwargs })
    }
}

impl<'a> Further<'a> {
    fn ai(message: &'a Message) -> Self {
        let (mut tool_calls, mut invalid_tool_calls) = (Vec::new(), Vec::new());
        for call @ Call { id, name, arguments } in message.calls() {
            match call.args() {
                Ok(args) => tool_calls.push(ToolCall { id, name, args, r#type: "tool_call" }),
                Err(_) => {
                    invalid_tool_calls.push(ToolCall { id, name, args: &**arguments, r#type: "invalid_tool_call" })
                }
            }
        }
        let usage_metadata = message.reply.as_ref().and_then(|Reply { usage, .. }| usage.map(UsageMetadata::from));
        Self::Ai { name: "model", tool_calls, invalid_tool_calls, usage_metadata }
    }

    fn tool(result: &'a CallResult) -> Self {
        let status = if result.status.is_error() { "error" } else { "success" };
        Self::Tool { tool_call_id: &result.call, name: &result.tool, status }
    }
}

impl<'a> Step<'a> {
    fn of(CallResult { status, notes, .. }: &'a CallResult, entry: &Entry) -> Self {
        Self {
            status: match status {
                CallStatus::Completed => "completed",
                CallStatus::Denied | CallStatus::Declined => "denied",
                CallStatus::Failed | CallStatus::Unknown | CallStatus::Cancelled => "failed",
            },
            started_at: notes.started_at.unwrap_or(entry.at).iso(),
            settled_at: entry.at.iso(),
            display: notes.display.as_ref().map(DisplayView::from).unwrap_or_default(),
            decision: notes.decisions.last().map(|decision| choice_name(decision.answer.choice)),
        }
    }
}

impl<'a> Subagent<'a> {
    fn of(message: &'a Message) -> Option<Self> {
        let result = message.result.as_ref()?;
        let delegation = result.notes.delegation.as_ref()?;
        let (branch, failed) = (delegation.lane.branch()?, result.status.is_error());
        Some(Self {
            name: &branch.subagent,
            route_id: &branch.route_id,
            depth: branch.depth,
            checkpoint_ns: &branch.call,
            outcome: if failed { "failed" } else { "done" },
            description: delegation.description.as_deref(),
            error: failed.then(|| message.text()),
        })
    }
}

impl From<Usage> for UsageMetadata {
    fn from(usage: Usage) -> Self {
        Self { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.total() }
    }
}

impl<'a> Content<'a> {
    pub(super) fn of(message: &'a Message) -> Self {
        let blocks: Vec<_> = message.parts.iter().filter_map(Block::of).collect();
        match blocks[..] {
            [] | [Block::Text { .. }] => Self::Text(message.text()),
            _ => Self::Blocks(blocks),
        }
    }
}

impl<'a> Block<'a> {
    fn of(part: &'a Part) -> Option<Self> {
        match part {
            Part::Text(text) => Some(Self::Text { text }),
            Part::Reasoning(reasoning) => Some(Self::Reasoning { reasoning }),
            Part::Media(media) if media.is_image() => Some(Self::ImageUrl { image_url: Link { url: media.url() } }),
            Part::Media(media @ Media { name, .. }) => {
                Some(Self::File { file: File { filename: name.as_deref(), file_data: media.url() } })
            }
            Part::Call(_) | Part::Replay(_) => None,
        }
    }
}
