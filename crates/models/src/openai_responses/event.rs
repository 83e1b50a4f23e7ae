//! The events of a response, borrowed from the bytes they came in. Compatible services omit much, so all is optional.

use everthread_core::message::Usage;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::fragment::Fragment;

/// Read first, since an event of an unknown type may give any field any shape.
#[derive(Deserialize)]
pub(super) struct Head<'a> {
    #[serde(borrow, rename = "type")]
    pub(super) kind: Option<Fragment<'a>>,
    pub(super) error: Option<&'a RawValue>,
}

/// An event about one output item.
#[derive(Deserialize)]
pub(super) struct Change<'a> {
    pub(super) output_index: Option<usize>,
    pub(super) item_id: Option<String>,
    pub(super) summary_index: Option<usize>,
    #[serde(borrow)]
    pub(super) delta: Option<Fragment<'a>>,
    pub(super) arguments: Option<Fragment<'a>>,
    pub(super) item: Option<&'a RawValue>,
}

/// The last event.
#[derive(Deserialize)]
pub(super) struct End<'a> {
    #[serde(borrow)]
    pub(super) response: Option<Response<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Response<'a> {
    pub(super) status: Option<String>,
    #[serde(borrow)]
    pub(super) output: Option<Vec<&'a RawValue>>,
    pub(super) error: Option<&'a RawValue>,
    pub(super) incomplete_details: Option<Incomplete>,
    pub(super) usage: Option<Counts>,
}

#[derive(Deserialize)]
pub(super) struct Incomplete {
    pub(super) reason: Option<String>,
}

/// A message, some reasoning, or a function call.
#[derive(Deserialize)]
pub(super) struct Item<'a> {
    pub(super) id: Option<String>,
    pub(super) phase: Option<String>,
    #[serde(borrow)]
    pub(super) content: Option<Vec<Text<'a>>>,
    pub(super) summary: Option<Vec<Text<'a>>>,
    pub(super) encrypted_content: Option<String>,
    pub(super) call_id: Option<String>,
    pub(super) name: Option<String>,
    pub(super) arguments: Option<Fragment<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Text<'a> {
    #[serde(borrow)]
    text: Option<Fragment<'a>>,
    refusal: Option<Fragment<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<Details>,
    output_tokens_details: Option<Details>,
}

#[derive(Default, Deserialize)]
struct Details {
    #[serde(rename = "cached_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "cache_write_tokens")]
    cache_write: Option<u64>,
    #[serde(rename = "reasoning_tokens")]
    reasoning: Option<u64>,
}

/// The words of each part.
pub(super) fn texts<'a>(parts: Option<&'a [Text<'a>]>) -> impl Iterator<Item = &'a Fragment<'a>> {
    parts.into_iter().flatten().filter_map(|part| part.text.as_ref().or(part.refusal.as_ref()))
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let input = counts.input_tokens_details.unwrap_or_default();
        Self {
            input: counts.input_tokens.unwrap_or(0),
            output: counts.output_tokens.unwrap_or(0),
            cache_read: input.cache_read.unwrap_or(0),
            cache_write: input.cache_write.unwrap_or(0),
            reasoning: counts.output_tokens_details.and_then(|details| details.reasoning).unwrap_or(0),
        }
    }
}
