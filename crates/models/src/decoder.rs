//! From the bytes of a successful response to deltas and a completion. There is no I/O here.

use everthread_app::Model;

use crate::{
    Completion, Error, Request, Sink,
    adapter::{Adapter, Reader},
    anthropic::Anthropic,
    failure::Failure,
    gemini::Gemini,
    openai_chat::OpenAiChat,
    openai_responses::OpenAiResponses,
    reply_builder::ReplyBuilder,
    sse::{self, Framer},
};

/// Reads one response body, however it is cut into pieces.
pub struct Decoder<'a> {
    model: &'a Model,
    framer: Framer,
    reader: Box<dyn Reader>,
    builder: ReplyBuilder<'a>,
    /// The body so far, until an event shows it to be a stream. Content types are not to be trusted for this.
    unframed: Option<Vec<u8>>,
}

impl<'a> Decoder<'a> {
    /// A decoder for a Messages response to `request`.
    pub fn anthropic(model: &'a Model, request: &Request<'a>) -> Self {
        Self::new(&Anthropic, model, request)
    }

    /// A decoder for a Chat Completions response to `request`.
    pub fn openai_chat(model: &'a Model, request: &Request<'a>) -> Self {
        Self::new(&OpenAiChat, model, request)
    }

    /// A decoder for a Responses API response to `request`.
    pub fn openai_responses(model: &'a Model, request: &Request<'a>) -> Self {
        Self::new(&OpenAiResponses, model, request)
    }

    /// A decoder for a Gemini response to `request`.
    pub fn gemini(model: &'a Model, request: &Request<'a>) -> Self {
        Self::new(&Gemini, model, request)
    }

    /// Reads a recorded body just as if `pieces` came from the network one by one.
    pub fn replay<'b>(
        mut self,
        pieces: impl IntoIterator<Item = &'b [u8]>,
        sink: &mut dyn Sink,
    ) -> Result<Completion, Error> {
        let model = self.model;
        let fed = pieces.into_iter().try_for_each(|piece| self.feed(piece, sink));
        fed.and_then(|()| self.finish(sink)).map_err(|failure| failure.to_error(model))
    }

    pub(crate) fn new(adapter: &dyn Adapter, model: &'a Model, request: &Request<'a>) -> Self {
        let (reader, builder) = (adapter.reader(), ReplyBuilder::new(model, request));
        Self { model, framer: Framer::default(), reader, builder, unframed: Some(Vec::new()) }
    }

    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut dyn Sink) -> Result<(), Failure> {
        self.framer.feed(bytes, |event| {
            self.unframed = None;
            if self.builder.done { Ok(()) } else { self.reader.event(event, &mut self.builder, sink) }
        })?;
        match &mut self.unframed {
            Some(body) if body.len() + bytes.len() > sse::MAX_EVENT_BYTES => return Err(sse::too_large()),
            Some(body) => body.extend_from_slice(bytes),
            None => {}
        }
        Ok(())
    }

    /// Whether the stream has said that nothing follows.
    pub(crate) fn is_done(&self) -> bool {
        self.builder.done
    }

    /// Whether the model has said why it stopped.
    pub(crate) fn has_ending(&self) -> bool {
        self.builder.ending.is_some()
    }

    /// Grows with output, and not with keep-alives or empty chunks.
    pub(crate) fn output_len(&self) -> usize {
        self.builder.len()
    }

    /// Ends an attempt that has failed, and tells the sink what the provider had counted by then.
    pub(crate) fn fail(mut self, failure: Failure, sink: &mut dyn Sink) -> Failure {
        self.reader.close(&mut self.builder);
        self.builder.usage.into_iter().for_each(|usage| sink.wasted(self.model, usage));
        failure
    }

    pub(crate) fn finish(mut self, sink: &mut dyn Sink) -> Result<Completion, Failure> {
        if let Err(failure) = self.read_last(sink) {
            return Err(self.fail(failure, sink));
        }
        let (model, usage) = (self.model, self.builder.usage);
        self.builder
            .complete(model, sink)
            .inspect_err(|_| usage.into_iter().for_each(|usage| sink.wasted(model, usage)))
    }

    fn read_last(&mut self, sink: &mut dyn Sink) -> Result<(), Failure> {
        // The last event may lack its blank line, or be cut short. After an ending, that costs only token counts.
        let ended = self.has_ending();
        if let (Err(failure), false) = (self.feed(b"\n\n", sink), ended) {
            return Err(failure);
        }
        // A stream of nothing but comments is no body either.
        if let Some(body) = self.unframed.take().filter(|body| !matches!(body.trim_ascii(), [] | [b':', ..])) {
            self.reader.whole(&body, &mut self.builder, sink)?;
        }
        self.reader.close(&mut self.builder);
        Ok(())
    }
}
