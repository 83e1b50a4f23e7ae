//! Activities as the runs API's events. Each has its position as its id.

use everthread_core::{
    activity::{Activity, CallEnd, Ending, Marks, MessageRef, MessageSource, Position, Positions, RunEnd},
    event::Detached,
    history::Entry,
    id::{SegmentId, ThreadId},
    json::Object,
    message::Channel,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::RunError;
use crate::{
    http::sse::{Encoder, Frames},
    surfaces::langgraph::{
        MODEL_NODE,
        graphs::GraphEvents,
        interrupts::Ask,
        messages::{Chunk, Flat},
        modes::{Mode, Modes},
        values::{Values, follow_state},
    },
    wire::chat::is_answer,
};

pub(super) struct RunEncoder {
    positions: Positions,
    follows_thread: bool,
    events: Events,
    /// Set while the run is a graph's.
    graph: Option<GraphEvents>,
}

struct Events {
    thread: ThreadId,
    segment: Option<SegmentId>,
    modes: Modes,
    state: Object,
    /// Whether `values` has been sent since the run started.
    has_values: bool,
    /// The text and the reasoning of the reply so far, for the mode that sends them whole each time.
    partial: (String, String),
}

/// Where one activity's events go.
struct Out<'a, 'm> {
    marks: &'a mut Marks<'m>,
    frames: &'a mut Frames,
}

#[derive(Serialize)]
struct Origin<'a> {
    langgraph_node: &'static str,
    run_id: Option<&'a SegmentId>,
    thread_id: &'a ThreadId,
}

impl RunEncoder {
    /// For one segment, or with `None` for all that the thread has, after the last position that the client has `seen`.
    pub(super) fn new(
        thread: ThreadId,
        segment: Option<SegmentId>,
        modes: Modes,
        state: Object,
        seen: Option<Position>,
    ) -> Self {
        let follows_thread = segment.is_none();
        let events = Events { thread, segment, modes, state, has_values: false, partial: Default::default() };
        Self { positions: Positions::after(seen), follows_thread, events, graph: None }
    }

    /// For a graph's run. `found` is its state, if the client has not followed it from its start.
    pub(super) fn of_graph(self, found: Option<Value>) -> Self {
        Self { graph: Some(GraphEvents::after(found)), ..self }
    }
}

impl Encoder for RunEncoder {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        if let (Activity::RunStarted(Some(entry)), true) = (activity, self.follows_thread) {
            self.positions.restart(entry.seq);
            self.events.segment = entry.segment_start().map(|start| start.segment.clone());
            self.graph = entry.segment_start().filter(|start| start.route.is_graph()).map(|_| GraphEvents::default());
        }
        match &mut self.graph {
            Some(graph) => self.events.tell_of_graph(graph, activity, frames),
            None => {
                self.positions.place(activity, &mut |activity, marks| self.events.tell(activity, Out { marks, frames }))
            }
        }
    }

    fn close(&mut self, frames: &mut Frames) {
        if self.follows_thread {
            frames.break_off();
        }
    }
}

impl Out<'_, '_> {
    /// Takes a position whether or not the event `is_wanted`, so that positions are the same in all modes.
    fn send<T: Serialize>(&mut self, is_wanted: bool, name: &str, data: impl FnOnce() -> T) {
        if let Some(position) = self.marks.take().filter(|_| is_wanted) {
            self.frames.id(position);
            self.frames.event(name, &data());
        }
    }
}

impl Events {
    fn tell(&mut self, activity: Activity<'_>, mut out: Out<'_, '_>) {
        follow_state(&mut self.state, activity);
        let has = |mode| self.modes.has(mode);
        match activity {
            Activity::RunStarted(_) => {
                self.has_values = false;
                out.send(true, "metadata", || json!({ "run_id": self.segment, "attempt": 1 }));
            }
            Activity::MessageStarted(message) if is_streamed(message) => {
                let origin = || json!({ message.id.as_str(): { "metadata": self.origin(MODEL_NODE) } });
                out.send(has(Mode::Messages), "messages/metadata", origin);
                self.partial = Default::default();
            }
            Activity::PartDelta { message, channel, text, .. } if is_streamed(message) => {
                self.delta(message, channel, text, out);
            }
            Activity::MessageEnded(message @ MessageRef { source: MessageSource::Stored(entry, _), .. }) if is_answer(message) => {
                self.message(entry, out);
            }
            Activity::CallRunning { call, .. } if call.lane.is_root() => out.send(has(Mode::Tools), "tools", || {
                json!({ "event": "on_tool_start", "toolCallId": call.call.id, "name": call.call.name, "input": call.args() })
            }),
            Activity::CallEnded { call, end: CallEnd::Answered { entry, message, result } } if call.lane.is_root() => {
                let (event, key) = if result.status.is_error() { ("on_tool_error", "error") } else { ("on_tool_end", "output") };
                out.send(has(Mode::Tools), "tools", || {
                    json!({ "event": event, "toolCallId": result.call, "name": result.tool, key: message.text() })
                });
                self.message(entry, out);
            }
            Activity::Checkpoint(history) => {
                out.send(has(Mode::Values), "values", || Values::new(history.entries(), &self.state, &[]));
                self.has_values = true;
            }
            Activity::Custom(emitted) => {
                out.send(has(Mode::Custom), "custom", || json!({ "name": emitted.name, "payload": emitted.data }));
            }
            Activity::RunEnded(end) => self.end(&end, out),
            _ => {}
        }
    }

    fn tell_of_graph(&self, graph: &mut GraphEvents, activity: Activity<'_>, frames: &mut Frames) {
        match activity {
            Activity::RunStarted(_) => {
                frames.event("metadata", &json!({ "run_id": self.segment, "attempt": 1 }));
                graph.start(&self.modes, frames);
            }
            Activity::GraphPart(part) => graph.tell(part, &self.modes, frames),
            Activity::RunEnded(end) => match end.ending {
                Ending::Detached(Detached::Moved | Detached::Overflow) => frames.break_off(),
                Ending::Detached(Detached::Withdrawn) => {}
                ending => {
                    graph.end(&Ask::at_end(&end), &self.modes, frames);
                    RunError::of(ending).into_iter().for_each(|error| frames.event("error", &error));
                }
            },
            _ => {}
        }
    }

    fn delta(&mut self, message: MessageRef<'_>, channel: &Channel, text: &str, mut out: Out<'_, '_>) {
        if self.modes.has(Mode::Messages) {
            let (said, thought) = &mut self.partial;
            if *channel == Channel::Reasoning { &mut *thought } else { &mut *said }.push_str(text);
            let so_far = [Flat::ai(message.id.as_str(), &**said, &**thought)];
            // Both events have one position, so only the last may carry it.
            match self.modes.has(Mode::MessagesTuple) {
                true => out.frames.event("messages/partial", &so_far),
                false => out.send(true, "messages/partial", || so_far),
            }
        }
        let chunk = || (Chunk::delta(message.id, channel, text), self.origin(MODEL_NODE));
        out.send(self.modes.has(Mode::MessagesTuple), "messages", chunk);
    }

    /// Tells what the deltas have not of a step's message.
    fn message(&self, entry: &Entry, mut out: Out<'_, '_>) {
        let Some(flat) = Flat::of(entry) else { return };
        let (origin, is_tuple) = (self.origin(flat.node()), self.modes.has(Mode::MessagesTuple));
        match entry.message().filter(|message| message.reply.is_some()) {
            Some(reply) if !out.marks.is_rewritten() => out.send(is_tuple, "messages", || (Chunk::last(reply), origin)),
            Some(_) => {
                // This is how LangGraph has its clients drop what a lost attempt has streamed.
                out.frames.event("metadata", &json!({ "run_id": self.segment, "attempt": 2 }));
                out.send(is_tuple, "messages", || (&flat, origin));
            }
            None => out.send(is_tuple, "messages", || (&flat, origin)),
        }
        out.send(self.modes.has(Mode::Messages), "messages/complete", || [&flat]);
        out.send(self.modes.has(Mode::Updates), "updates", || json!({ flat.node(): { "messages": [&flat] } }));
    }

    fn end(&self, end: &RunEnd<'_>, mut out: Out<'_, '_>) {
        match end.ending {
            // The SDKs come back after a broken connection, whatever has become of the run.
            Ending::Detached(Detached::Moved | Detached::Overflow) => return out.frames.break_off(),
            Ending::Detached(Detached::Withdrawn) => return,
            Ending::Detached(_) => {}
            Ending::Settled { output, history, .. } => {
                let returned = history.entries().iter().rfind(|entry| entry.segment_end().is_some());
                if let Some(entry) = returned.filter(|_| output.is_some()) {
                    self.message(entry, Out { marks: out.marks, frames: out.frames });
                }
                let asks = Ask::at_end(end);
                out.send(
                    self.modes.has(Mode::Updates) && !asks.is_empty(),
                    "updates",
                    || json!({ "__interrupt__": asks }),
                );
                let is_news = !self.has_values || output.is_some() || !asks.is_empty();
                let values = || Values::new(history.entries(), &self.state, &asks);
                out.send(self.modes.has(Mode::Values) && is_news && !history.entries().is_empty(), "values", values);
            }
        }
        if let Some(error) = RunError::of(end.ending) {
            out.send(true, "error", || error);
        }
    }

    fn origin(&self, langgraph_node: &'static str) -> Origin<'_> {
        Origin { langgraph_node, run_id: self.segment.as_ref(), thread_id: &self.thread }
    }
}

fn is_streamed(message: MessageRef<'_>) -> bool {
    is_answer(message) && message.is_reply()
}
