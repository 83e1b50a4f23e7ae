//! What differs from one wire format to the next. All else about a remote model is shared.

use everthread_app::Model;
use everthread_core::message::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Request, Sink, endpoint::Route, failure::Failure, names::ToolNames, output::Format, reply_builder::ReplyBuilder,
    retry::Amendments, sse::Event,
};

/// About how much JSON stands around each text of a request.
const FRAMING_BYTES: usize = 128;

pub(crate) trait Adapter: Send + Sync {
    fn route(&self, model: &Model) -> Route;

    /// The value that asks for `format` in this API's own mode, if that can express it.
    fn format(&self, format: Format<'_>) -> Option<Value>;

    fn body(&self, model_input: &ModelInput<'_>) -> sonic_rs::Result<Vec<u8>>;

    fn reader(&self) -> Box<dyn Reader>;

    /// Whether a 409 is worth another try, as it is to the clients of OpenAI and Anthropic.
    fn retries_conflicts(&self) -> bool {
        true
    }

    /// Reads a response whose status is not 2xx.
    fn refusal(&self, status: u16, body: &[u8]) -> Failure {
        Failure::reported(Some(status), body)
    }
}

/// Reads one successful response into a [`ReplyBuilder`].
pub(crate) trait Reader: Send {
    fn event(&mut self, event: Event<'_>, builder: &mut ReplyBuilder<'_>, sink: &mut dyn Sink) -> Result<(), Failure>;

    /// Reads a body that was not a stream.
    fn whole(&mut self, body: &[u8], builder: &mut ReplyBuilder<'_>, sink: &mut dyn Sink) -> Result<(), Failure>;

    /// Hands over what was held back until the end, such as replay data.
    fn close(&mut self, builder: &mut ReplyBuilder<'_>);
}

/// Reads an event's object. An unreadable one fails the reply: to skip it would lose words unnoticed.
pub(crate) fn parse<'a, T: Deserialize<'a>>(data: &'a [u8]) -> Result<T, Failure> {
    if !data.trim_ascii_start().starts_with(b"{") {
        return Err(Failure::reported(None, data));
    }
    serde_json::from_slice(data).map_err(|error| Failure::outage(format!("the reply is not readable: {error}")))
}

/// Everything that one attempt's request is made from.
pub(crate) struct ModelInput<'a> {
    pub(crate) model: &'a Model,
    pub(crate) request: &'a Request<'a>,
    pub(crate) names: ToolNames<'a>,
    /// From [`Adapter::format`].
    pub(crate) format: Option<Value>,
    pub(crate) amendments: Amendments,
}

impl<'a> ModelInput<'a> {
    pub(crate) fn new(model: &'a Model, request: &'a Request<'a>, adapter: &dyn Adapter) -> Self {
        let format = Format::of(model, request).and_then(|format| adapter.format(format));
        Self { model, request, names: ToolNames::new(request.tools), format, amendments: Amendments::default() }
    }

    /// `body` as JSON. Most of it is the conversation's text, so room for that is taken at once.
    ///
    /// Each step of a run sends all that text again, and `sonic_rs` escapes it five times as fast as `serde_json`.
    pub(crate) fn encode(&self, body: &impl Serialize) -> sonic_rs::Result<Vec<u8>> {
        let text = self.request.texts().map(|text| text.len() + text.len() / 8 + FRAMING_BYTES).sum();
        let mut json = Vec::with_capacity(text);
        sonic_rs::to_writer(&mut json, body).map(|()| json)
    }

    /// The format to send, unless the service has refused it.
    pub(crate) fn format(&self) -> Option<Value> {
        self.format.clone().filter(|_| !self.amendments.no_format)
    }

    /// Whether the model being asked wrote `message`. No other may see its reasoning and signatures, not even one of
    /// the same provider, which may be a router. A change of API is safe because each adapter stores its replay data
    /// under keys of its own.
    pub(crate) fn issued(&self, message: &Message) -> bool {
        message
            .reply
            .as_ref()
            .is_some_and(|reply| reply.provider == self.model.provider.name && reply.model == self.model.name)
    }
}
