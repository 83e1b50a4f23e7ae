//! A response event, borrowed from the bytes it came in.
//!
//! Each struct has the fields of all its kinds, because a tagged enum would copy every token and refuse half a
//! character.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::fragment::Fragment;

#[derive(Deserialize)]
pub(super) struct StreamEvent<'a> {
    #[serde(rename = "type", borrow)]
    pub(super) kind: Option<Fragment<'a>>,
    pub(super) index: Option<u64>,
    pub(super) message: Option<&'a RawValue>,
    pub(super) content_block: Option<Piece<'a>>,
    pub(super) delta: Option<Piece<'a>>,
    pub(super) usage: Option<Counts>,
    pub(super) error: Option<&'a RawValue>,
}

/// The whole of an unstreamed response, or the empty message with which a stream starts.
#[derive(Deserialize)]
pub(super) struct WholeMessage<'a> {
    #[serde(borrow)]
    pub(super) content: Option<Vec<Piece<'a>>>,
    pub(super) stop_reason: Option<String>,
    pub(super) stop_details: Option<StopDetails>,
    pub(super) usage: Option<Counts>,
}

/// A content block, or a change to one or to the message.
#[derive(Default, Deserialize)]
pub(super) struct Piece<'a> {
    #[serde(rename = "type", borrow)]
    pub(super) kind: Option<Fragment<'a>>,
    pub(super) text: Option<Fragment<'a>>,
    pub(super) thinking: Option<Fragment<'a>>,
    pub(super) signature: Option<String>,
    pub(super) data: Option<String>,
    pub(super) id: Option<String>,
    pub(super) name: Option<String>,
    pub(super) input: Option<&'a RawValue>,
    pub(super) partial_json: Option<Fragment<'a>>,
    pub(super) stop_reason: Option<String>,
    pub(super) stop_details: Option<StopDetails>,
}

#[derive(Deserialize)]
pub(super) struct StopDetails {
    pub(super) explanation: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Counts {
    /// Without the tokens read from the cache or written to it.
    pub(super) input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
    pub(super) cache_read_input_tokens: Option<u64>,
    pub(super) cache_creation_input_tokens: Option<u64>,
    pub(super) output_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize)]
pub(super) struct OutputDetails {
    pub(super) thinking_tokens: Option<u64>,
}
