//! Reads Chat Completions chunks into a draft.

use std::mem;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{
    chunk::{CallPiece, Change, Chunk, Content, Counts, Function},
    replay::Collector,
};
use crate::{
    ErrorKind, Sink,
    adapter::{Reader, parse},
    ending::Ending,
    failure::Failure,
    fragment::Fragment,
    reply_builder::{DraftCall, ReplyBuilder},
    sse::Event,
};

#[derive(Default)]
pub(super) struct ChatReader {
    /// The `index` that each of the draft's calls came with.
    indexes: Vec<Option<i64>>,
    replay: Collector,
}

impl Reader for ChatReader {
    fn event(&mut self, event: Event<'_>, builder: &mut ReplyBuilder<'_>, sink: &mut dyn Sink) -> Result<(), Failure> {
        match event {
            Event { name: b"error", data } => Err(Failure::reported(None, data)),
            Event { data: b"[DONE]", .. } => {
                builder.done = true;
                Ok(())
            }
            Event { name: b"ping" | b"keepalive" | b"heartbeat", .. } => Ok(()),
            Event { data, .. } => self.chunk(&parse(data)?, data, builder, sink),
        }
    }

    fn whole(&mut self, body: &[u8], builder: &mut ReplyBuilder<'_>, sink: &mut dyn Sink) -> Result<(), Failure> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
        let chunk: Chunk<'_> = parse(body)?;
        if chunk.choices.is_none() {
            return Err(Failure::reported(None, body));
        }
        builder.done = true;
        self.chunk(&chunk, body, builder, sink)
    }

    fn close(&mut self, builder: &mut ReplyBuilder<'_>) {
        builder.replay.extend(mem::take(&mut self.replay).into_value(self.indexes.len()));
    }
}

impl ChatReader {
    fn chunk(
        &mut self,
        chunk: &Chunk<'_>,
        data: &[u8],
        builder: &mut ReplyBuilder<'_>,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        if error(chunk.error).is_some() || chunk.object.as_ref().is_some_and(|object| *object.0 == *b"error") {
            return Err(Failure::reported(None, data));
        }
        if let Some(counts) = chunk.usage.as_ref().or_else(|| chunk.x_groq.as_ref()?.usage.as_ref()) {
            record(counts, builder);
        }
        // Further choices are other answers to the same request.
        for choice in chunk.choices.iter().flatten().filter(|choice| choice.index.unwrap_or(0) == 0) {
            if let Some(error) = error(choice.error) {
                return Err(Failure::reported(None, error.as_bytes()));
            }
            match (&choice.delta, &choice.message) {
                (Some(delta), _) => self.change(delta, Calls::InPieces, builder, sink)?,
                // After deltas, a message only repeats them.
                (None, Some(message)) if builder.len() == 0 => self.change(message, Calls::Whole, builder, sink)?,
                (None, _) => {}
            }
            if let Some(reason) = choice.finish_reason.as_ref().filter(|reason| !reason.is_empty()) {
                builder.ending = Some(ending(reason.to_text())?);
            }
        }
        Ok(())
    }

    fn change(
        &mut self,
        change: &Change<'_>,
        calls: Calls,
        builder: &mut ReplyBuilder<'_>,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        if let Some(thought) =
            [&change.reasoning_content, &change.reasoning].into_iter().flatten().find(|it| !it.is_empty())
        {
            builder.reasoning(thought, sink)?;
        }
        // These mirror `reasoning`, so they are kept and not shown.
        if let Some(details) = change.reasoning_details {
            builder.count(self.replay.details(details)?)?;
        }
        if let Some(content) = &change.content {
            write(content, ReplyBuilder::text, builder, sink)?;
        }
        if let Some(refusal) = &change.refusal {
            builder.text(refusal, sink)?;
        }
        for piece in change.tool_calls.iter().flatten() {
            self.call_piece(piece, calls, builder, sink)?;
        }
        change.extra_content.map_or(Ok(()), |extra| builder.count(self.replay.extra_content(0, extra)))
    }

    fn call_piece(
        &mut self,
        piece: &CallPiece<'_>,
        calls: Calls,
        builder: &mut ReplyBuilder<'_>,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        let text = |fragment: Option<&Fragment<'_>>| fragment.map(Fragment::to_text).unwrap_or_default();
        let function = piece.function.as_ref();
        let (id, name) = (text(piece.id.as_ref()), text(function.and_then(|function| function.name.as_ref())));
        let arguments = function.map(Function::arguments).unwrap_or_default();
        let seen = Piece { index: piece.index, id: &id, name: &name, arguments: &arguments.0 };
        if id.is_empty() && name.is_empty() && arguments.is_empty() && piece.extra_content.is_none() {
            return Ok(());
        }

        let continued = if calls == Calls::InPieces { self.continued(&seen, builder.calls()) } else { None };
        let at = match continued {
            Some(at) => at,
            None => {
                self.indexes.push(piece.index);
                builder.open_call()?
            }
        };
        // Some servers repeat the name with every piece.
        builder.label_call(at, &id, if builder.calls()[at].name == name { "" } else { &name })?;
        if let Some(extra) = piece.extra_content {
            builder.count(self.replay.extra_content(at, extra))?;
        }
        builder.arguments(at, &arguments, sink)
    }

    /// The position of the call that `piece` goes on with, unless it begins one.
    fn continued(&self, piece: &Piece<'_>, calls: &[DraftCall]) -> Option<usize> {
        let at_index = |at: &usize| piece.index.is_none() || self.indexes[*at].is_none_or(|it| Some(it) == piece.index);
        let mut candidates = (0..calls.len()).rev().filter(at_index);
        if let Some(same_id) = candidates.clone().find(|&at| !piece.id.is_empty() && calls[at].id == piece.id) {
            return Some(same_id);
        }
        candidates.next().filter(|&at| piece.continues(&calls[at]))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Calls {
    InPieces,
    Whole,
}

struct Piece<'a> {
    index: Option<i64>,
    id: &'a str,
    name: &'a str,
    arguments: &'a [u8],
}

impl Piece<'_> {
    /// Whether this belongs to `call`, the latest at its index, although no id says so.
    fn continues(&self, call: &DraftCall) -> bool {
        if !self.id.is_empty() && !call.id.is_empty() {
            return false;
        }
        if self.name.is_empty() || call.name.is_empty() {
            return true;
        }
        // A name begins a call, unless it shares an index with one and is a repeat or the rest of that one's name.
        let shares_index = self.index.is_some() && self.id.is_empty();
        let is_whole = |text: &str| text.ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok();
        if self.name == call.name {
            shares_index && !(self.arguments.starts_with(b"{") && is_whole(call.arguments().trim_end()))
        } else {
            shares_index && call.arguments().is_empty()
        }
    }
}

type Write<'a> = fn(&mut ReplyBuilder<'a>, &Fragment<'_>, &mut dyn Sink) -> Result<(), Failure>;

fn write<'a>(
    content: &Content<'_>,
    to: Write<'a>,
    builder: &mut ReplyBuilder<'a>,
    sink: &mut dyn Sink,
) -> Result<(), Failure> {
    match content {
        Content::Text(text) => to(builder, text, sink),
        Content::Blocks(blocks) => blocks.iter().try_for_each(|block| match (&block.thinking, &block.text) {
            (Some(thinking), _) => write(thinking, ReplyBuilder::reasoning, builder, sink),
            (None, Some(text)) => to(builder, text, sink),
            (None, None) => Ok(()),
        }),
    }
}

/// The text of an `error` field, unless it only says that there is none.
fn error(field: Option<&RawValue>) -> Option<&str> {
    field.map(RawValue::get).filter(|text| !matches!(*text, "false" | "\"\"" | "{}"))
}

/// Finish reasons are an open set, and a few of them are failures.
fn ending(reason: String) -> Result<Ending, Failure> {
    let failure = |kind| Err(Failure::new(kind, format!("the model stopped with the reason `{reason}`")));
    match reason.to_ascii_lowercase().as_str() {
        "stop" | "end_turn" | "eos" | "eos_token" | "stop_sequence" => Ok(Ending::Stop),
        "tool_calls" | "function_call" | "tool_use" => Ok(Ending::Calls),
        "error" | "abort" | "network_error" | "insufficient_system_resource" => failure(ErrorKind::Outage),
        other if other.contains("malformed_function_call") => failure(ErrorKind::MalformedCall),
        _ => Ok(Ending::unusual(&reason, reason.clone())),
    }
}

/// Counts are running totals, so the latest of each is kept and none are added up.
fn record(counts: &Counts, builder: &mut ReplyBuilder<'_>) {
    let usage = builder.usage.get_or_insert_default();
    let model_input = counts.prompt_tokens_details.unwrap_or_default();
    // Gemini and xAI leave reasoning out of `completion_tokens`, but not out of the total.
    let beyond_prompt = counts.total_tokens.zip(counts.prompt_tokens).and_then(|(all, input)| all.checked_sub(input));
    let latest = [
        (&mut usage.input, counts.prompt_tokens),
        (&mut usage.output, counts.completion_tokens.max(beyond_prompt)),
        (&mut usage.cache_read, model_input.cached_tokens.or(counts.prompt_cache_hit_tokens)),
        (&mut usage.cache_write, model_input.cache_write_tokens),
        (&mut usage.reasoning, counts.completion_tokens_details.and_then(|details| details.reasoning_tokens)),
    ];
    for (count, latest) in latest {
        *count = latest.unwrap_or(*count);
    }
}
