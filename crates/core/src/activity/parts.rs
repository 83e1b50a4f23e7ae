//! The parts of one message, and how much of each has been told.

use super::{Activity, MessageRef};
use crate::message::{Channel, Message};

#[derive(Default)]
pub(super) struct Parts(Vec<PartState>);

struct PartState {
    channel: Channel,
    /// The offset at which the next new text begins.
    end: usize,
    is_open: bool,
}

impl Parts {
    /// Tells what is new in `text`, which begins at `offset`. Text that would leave a gap is held back, since the
    /// stored message brings all of it.
    pub(super) fn write(
        &mut self,
        message: MessageRef<'_>,
        channel: &Channel,
        offset: usize,
        text: &str,
        out: &mut dyn FnMut(Activity<'_>),
    ) {
        let known = self.0.iter().position(|part| part.channel == *channel);
        let end = known.map_or(offset, |index| self.0[index].end);
        let Some(text) = end.checked_sub(offset).and_then(|old| text.get(old..)).filter(|new| !new.is_empty()) else {
            return;
        };
        self.open(known, message, channel, false, out).end = end + text.len();
        out(Activity::PartDelta { message, channel, offset: end, text });
    }

    /// Tells all of a stored message that deltas have not.
    pub(super) fn complete(&mut self, message: MessageRef<'_>, stored: &Message, out: &mut dyn FnMut(Activity<'_>)) {
        // Only a model's message was ever in pieces.
        if stored.reply.is_none() {
            self.write(message, &Channel::Text, 0, &stored.text(), out);
        }
        for (channel, offset, text) in stored.pieces() {
            match channel {
                Channel::Text | Channel::Reasoning if stored.reply.is_none() => {}
                Channel::Arguments { .. } if text.is_empty() && self.0.iter().all(|part| part.channel != channel) => {
                    self.open(None, message, &channel, true, out);
                }
                _ => self.write(message, &channel, offset, text, out),
            }
        }
    }

    /// Ends the open parts: reasoning, then text, then each call's arguments.
    pub(super) fn close(mut self, message: MessageRef<'_>, out: &mut dyn FnMut(Activity<'_>)) {
        self.0.sort_by_key(|part| (part.channel != Channel::Reasoning, part.channel != Channel::Text));
        for part in self.0.iter().filter(|part| part.is_open) {
            out(Activity::PartEnded { message, channel: &part.channel });
        }
    }

    /// Makes sure that the part at `known`, or else a new one, is open, and that no other reasoning is.
    fn open(
        &mut self,
        known: Option<usize>,
        message: MessageRef<'_>,
        channel: &Channel,
        is_empty: bool,
        out: &mut dyn FnMut(Activity<'_>),
    ) -> &mut PartState {
        if *channel != Channel::Reasoning
            && let Some(reasoning) = self.0.iter_mut().find(|part| part.is_open && part.channel == Channel::Reasoning)
        {
            reasoning.is_open = false;
            out(Activity::PartEnded { message, channel: &Channel::Reasoning });
        }
        let index = known.unwrap_or_else(|| {
            self.0.push(PartState { channel: channel.clone(), end: 0, is_open: false });
            self.0.len() - 1
        });
        let part = &mut self.0[index];
        if !std::mem::replace(&mut part.is_open, true) {
            out(Activity::PartStarted { message, channel, is_empty });
        }
        part
    }
}
