//! Activities as the events API's frames.
//!
//! The JavaScript client takes the whole replay whenever it connects, and drops the ids that it has had, on any of its
//! streams. So an id stands for the same event whatever the channels, and text is cut into fixed pieces.

use everthread_core::{
    activity::{
        Activity, CallEnd, Ending, Marks, MessageRef, MessageSource, Position, Positions, ProjectedCall, RunEnd,
    },
    graph::{INTERRUPT, Part},
    history::{Entry, History},
    json::Object,
    message::{Channel, Message},
    run::Outcome,
    time::Micros,
};

use super::frames::{Block, Channels, Data, Delta, Frame, MessageEvent, Said, ToolEvent};
use crate::{
    http::sse::{Encoder, Frames},
    surfaces::langgraph::{
        checkpoints::Checkpoint,
        interrupts::Ask,
        messages::Flat,
        values::{Values, follow_state},
    },
    wire::{chat::is_answer, langchain::UsageMetadata},
};

pub(super) struct EventEncoder {
    positions: Positions,
    channels: Channels,
    events: Events,
}

struct Events {
    state: Object,
    /// Whether the run is a real graph's, which has values and updates of its own.
    is_graph: bool,
    /// The index of the message's next or present block.
    block: usize,
    /// What that block holds so far, since its last event repeats all of it.
    text: String,
}

/// Where one activity's events go.
struct Out<'a, 'm> {
    marks: &'a mut Marks<'m>,
    channels: &'a Channels,
    frames: &'a mut Frames,
    now: Micros,
}

impl EventEncoder {
    pub(super) fn new(channels: Channels, state: Object, since: Option<Position>) -> Self {
        let events = Events { state, is_graph: false, block: 0, text: String::new() };
        Self { positions: Positions::after(since).in_fixed_pieces(), channels, events }
    }
}

impl Encoder for EventEncoder {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        let Self { positions, channels, events } = self;
        match activity {
            Activity::RunStarted(Some(entry)) => positions.restart(entry.seq),
            // A delta's position moves no other, so a stream without messages need not cut it up.
            Activity::PartDelta { .. } if !channels.have("messages") => return,
            _ => {}
        }
        let now = Micros::now();
        positions
            .place(activity, &mut |activity, marks| events.tell(activity, &mut Out { marks, channels, frames, now }));
    }

    /// The stream has no end of its own. Only after a broken connection do all clients come back.
    fn close(&mut self, frames: &mut Frames) {
        frames.break_off();
    }
}

impl Out<'_, '_> {
    fn send(&mut self, data: Data<'_>) {
        if let Some(position) = self.marks.take().filter(|_| self.channels.carry(&data)) {
            self.frames.data(&Frame::new(position, self.now.millis(), data));
        }
    }

    fn message(&mut self, event: MessageEvent<'_>) {
        self.send(Data::Message(event));
    }
}

impl Events {
    fn tell(&mut self, activity: Activity<'_>, out: &mut Out<'_, '_>) {
        follow_state(&mut self.state, activity);
        match activity {
            Activity::RunStarted(entry) => {
                self.is_graph =
                    entry.and_then(Entry::segment_start).map_or(self.is_graph, |start| start.route.is_graph());
                out.send(Data::Lifecycle { event: "running", error: None });
            }
            Activity::GraphPart(part) if part.ns.is_empty() => graph_part(part, out),
            Activity::MessageStarted(message) if is_answer(message) => self.start_message(message.id.as_str(), out),
            Activity::PartStarted { message, channel, .. } if is_answer(message) => self.start_block(channel, out),
            Activity::PartDelta { message, channel, text, .. } if is_answer(message) => self.write(channel, text, out),
            Activity::PartEnded { message, channel } if is_answer(message) && !is_lost(message, channel) => {
                self.finish_block(channel, out);
            }
            Activity::MessageEnded(message @ MessageRef { source: MessageSource::Stored(entry, stored), .. })
                if is_answer(message) =>
            {
                self.finish_message(stored, out);
                self.update(entry, out);
            }
            Activity::CallRunning { call, .. } if call.lane.is_root() => start_tool(call, out),
            Activity::CallEnded { call, end: CallEnd::Answered { entry, message, result } } if call.lane.is_root() => {
                // A graph does not say when a call starts.
                if self.is_graph {
                    start_tool(call, out);
                }
                let (tool_call_id, cause) = (&result.call, message.cause());
                out.send(Data::Tool(match result.status.is_error() {
                    true => ToolEvent::Failed { tool_call_id, message: &cause },
                    false => ToolEvent::Finished { tool_call_id, output: message.into() },
                }));
                self.update(entry, out);
            }
            Activity::Checkpoint(history) if !self.is_graph => self.checkpoint(history, out),
            Activity::InterruptAnswered { decision, .. } => {
                let graphs = decision.topic.graph_ask().and_then(|ask| ask.id.as_deref()).map(Into::into);
                out.send(Data::Answered { interrupt_ids: [graphs.as_ref().unwrap_or(&decision.answer.interrupt)] });
            }
            Activity::Custom(emitted) => out.send(Data::Custom { name: &emitted.name, payload: &emitted.data }),
            Activity::RunEnded(end) => self.end(&end, out),
            _ => {}
        }
    }

    fn start_message(&mut self, id: &str, out: &mut Out<'_, '_>) {
        self.block = 0;
        out.message(MessageEvent::MessageStart { role: "ai", id });
    }

    fn start_block(&mut self, channel: &Channel, out: &mut Out<'_, '_>) {
        self.text.clear();
        out.message(MessageEvent::ContentBlockStart { index: self.block, content: block(channel, "") });
    }

    fn write(&mut self, channel: &Channel, text: &str, out: &mut Out<'_, '_>) {
        self.text.push_str(text);
        let delta =
            if *channel == Channel::Reasoning { Delta::Reasoning { reasoning: text } } else { Delta::Text { text } };
        out.message(MessageEvent::ContentBlockDelta { index: self.block, delta });
    }

    fn finish_block(&mut self, channel: &Channel, out: &mut Out<'_, '_>) {
        let text = std::mem::take(&mut self.text);
        out.message(MessageEvent::ContentBlockFinish { index: self.block, content: block(channel, &text) });
        self.block += 1;
    }

    /// Each call is a block that comes whole.
    fn finish_message(&self, message: &Message, out: &mut Out<'_, '_>) {
        for (index, call) in (self.block..).zip(message.calls()) {
            let (id, name, args) = (&call.id, &*call.name, call.args().unwrap_or_default());
            let content = Block::ToolCallChunk { id, name, args: &call.arguments };
            out.message(MessageEvent::ContentBlockStart { index, content });
            out.message(MessageEvent::ContentBlockFinish { index, content: Block::ToolCall { id, name, args } });
        }
        out.message(MessageEvent::MessageFinish { usage: UsageMetadata::of(message) });
    }

    fn update(&self, entry: &Entry, out: &mut Out<'_, '_>) {
        if let Some(message) = Flat::of(entry).filter(|_| !self.is_graph) {
            out.send(Data::Update { node: message.node(), values: Said { messages: [message] } });
        }
    }

    fn checkpoint(&self, history: &History, out: &mut Out<'_, '_>) {
        let mut newest = Checkpoint::all(history).rev();
        let (Some(own), parent) = (newest.next(), newest.next()) else {
            // A stream that keeps no history must number what follows as the others do.
            out.marks.take();
            out.marks.take();
            return;
        };
        let (id, parent_id) = (own.id(), parent.map(Checkpoint::id));
        out.send(Data::Checkpoint { id, parent_id, step: id.step(), source: own.source() });
        out.send(Data::Values(Values::new(history.entries(), &self.state, &[])));
    }

    fn end(&mut self, end: &RunEnd<'_>, out: &mut Out<'_, '_>) {
        let Ending::Settled { outcome, output, history } = end.ending else { return };
        if output.is_some() {
            self.checkpoint(history, out);
        }
        let asks = Ask::at_end(end);
        asks.iter().for_each(|Ask { id, value }| out.send(Data::Requested { interrupt_id: id, payload: value, value }));
        let event = match outcome {
            Outcome::Parked(_) | Outcome::Cancelled => "interrupted",
            _ if outcome.error().is_some() => "failed",
            _ => "completed",
        };
        out.send(Data::Lifecycle { event, error: outcome.error() });
    }
}

fn start_tool(call: &ProjectedCall, out: &mut Out<'_, '_>) {
    let (tool_call_id, tool_name) = (&call.call.id, &call.call.name);
    out.send(Data::Tool(ToolEvent::Started { tool_call_id, tool_name, input: call.args() }));
}

/// Its messages and its interrupts are told as any run's are.
fn graph_part(Part { mode, data, .. }: &Part, out: &mut Out<'_, '_>) {
    match mode.as_str() {
        Part::VALUES if data.get(INTERRUPT).is_none() => out.send(Data::GraphValues(data)),
        Part::UPDATES => {
            let nodes = data.as_object().into_iter().flatten().filter(|(node, _)| !node.starts_with("__"));
            nodes.for_each(|(node, values)| out.send(Data::GraphUpdate { node, values }));
        }
        Part::CUSTOM => out.send(Data::GraphCustom { payload: data }),
        _ => {}
    }
}

fn block<'a>(channel: &Channel, text: &'a str) -> Block<'a> {
    if *channel == Channel::Reasoning { Block::Reasoning { reasoning: text } } else { Block::Text { text } }
}

/// Whether a part ends because its reply was lost. Reasoning also ends while a reply goes on.
fn is_lost(message: MessageRef<'_>, channel: &Channel) -> bool {
    *channel == Channel::Text && matches!(message.source, MessageSource::Writing(_))
}
