//! A response chunk, borrowed from the bytes it came in. Some service omits or nulls each field, so all are optional.
//!
//! A chunk is moved several times while it is parsed, once for each token, so fields are boxed to keep each type within
//! the 128 bytes that are moved without a call.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use crate::fragment::Fragment;

/// One event of a stream, or the whole of an unstreamed response.
#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub(super) choices: Option<Vec<Choice<'a>>>,
    pub(super) usage: Option<Box<Counts>>,
    pub(super) x_groq: Option<Groq>,
    pub(super) error: Option<&'a RawValue>,
    /// `"error"` where the error's fields are the chunk's own.
    pub(super) object: Option<Fragment<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Groq {
    pub(super) usage: Option<Box<Counts>>,
}

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    pub(super) index: Option<i64>,
    #[serde(borrow)]
    pub(super) delta: Option<Box<Change<'a>>>,
    pub(super) message: Option<Box<Change<'a>>>,
    pub(super) finish_reason: Option<Fragment<'a>>,
    pub(super) error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Change<'a> {
    #[serde(borrow)]
    pub(super) content: Option<Content<'a>>,
    pub(super) refusal: Option<Box<Fragment<'a>>>,
    // Two fields and not an alias, because some servers send both.
    pub(super) reasoning_content: Option<Box<Fragment<'a>>>,
    pub(super) reasoning: Option<Box<Fragment<'a>>>,
    pub(super) reasoning_details: Option<&'a RawValue>,
    pub(super) tool_calls: Option<Vec<CallPiece<'a>>>,
    pub(super) extra_content: Option<&'a RawValue>,
}

pub(super) enum Content<'a> {
    Text(Fragment<'a>),
    Blocks(Vec<Block<'a>>),
}

#[derive(Deserialize)]
pub(super) struct Block<'a> {
    #[serde(borrow)]
    pub(super) text: Option<Fragment<'a>>,
    pub(super) thinking: Option<Content<'a>>,
}

#[derive(Deserialize)]
pub(super) struct CallPiece<'a> {
    pub(super) index: Option<i64>,
    #[serde(borrow)]
    pub(super) id: Option<Fragment<'a>>,
    pub(super) function: Option<Function<'a>>,
    pub(super) extra_content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Function<'a> {
    #[serde(borrow)]
    pub(super) name: Option<Fragment<'a>>,
    arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Counts {
    pub(super) prompt_tokens: Option<u64>,
    pub(super) completion_tokens: Option<u64>,
    pub(super) total_tokens: Option<u64>,
    pub(super) prompt_cache_hit_tokens: Option<u64>,
    pub(super) prompt_tokens_details: Option<PromptDetails>,
    pub(super) completion_tokens_details: Option<CompletionDetails>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct PromptDetails {
    pub(super) cached_tokens: Option<u64>,
    pub(super) cache_write_tokens: Option<u64>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct CompletionDetails {
    pub(super) reasoning_tokens: Option<u64>,
}

impl<'a> Function<'a> {
    /// The text of the arguments, which some servers send as an object and not inside a string.
    pub(super) fn arguments(&self) -> Fragment<'a> {
        let text = |raw: &'a str| serde_json::from_str(raw).unwrap_or(Fragment(raw.as_bytes().into()));
        self.arguments.map(|raw| text(raw.get())).unwrap_or_default()
    }
}

// By hand, because an untagged enum would copy every token and refuse half a character.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Content<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of content blocks")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Fragment(Cow::Borrowed(bytes))))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Fragment(Cow::Owned(bytes.into()))))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
            }
        }

        deserializer.deserialize_bytes(Visitor)
    }
}
