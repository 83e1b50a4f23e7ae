//! Numbers what a client is told of a run, so that it can come back on any replica and miss nothing.
//!
//! A position is a place in the conversation, and no count of frames: a stored message, and after it an offset in the
//! reply that is being written. So it does not depend on how deltas were split or merged.

use std::fmt;

use serde::Serialize;

use super::{Activity, CallEnd, Ending, MessageRef, MessageSource, RunEnd};
use crate::{id::Seq, message::Channel};

const CHECK_BITS: u32 = 8;
const INDEX_BITS: u32 = 22;
const STAGE_BITS: u32 = 2;
/// The indexes that a stage keeps for the frames before its first byte.
const OPENING: u64 = 16;
/// The index of the first frame after a message's checkpoint, which not every playback has.
const AFTER_CHECKPOINT: u64 = 1 << 20;
/// A fixed piece ends after a space, or once it has this many bytes.
const PIECE_BYTES: usize = 12;

/// A number that rises along a stream. From the highest bits down, it holds a stored message's `seq`, a stage, an index
/// within that, and a checksum of the text up to there. JavaScript holds it exactly for two million entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Position(pub u64);

/// What follows a stored message, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Stored,
    Reasoning,
    Text,
}

/// Gives positions to the activities of the root's conversation.
///
/// It leaves out what has no fixed place: the messages of other lanes, the parts of calls, whose arguments come whole
/// with [`Activity::CallStarted`], and reasoning that comes after text.
pub struct Positions {
    /// The last one that the client has.
    seen: Option<Position>,
    after: Seq,
    stage: Stage,
    /// How many frames of this stage have been counted.
    frames: u64,
    /// How many bytes of this stage have been told, and their checksum.
    text: (usize, u32),
    /// The client has part of this reply's text, and the text so far has not shown that it is the same.
    is_in_doubt: bool,
    latest: Position,
    /// The text that waits for the end of its piece. `None` unless pieces are fixed.
    held: Option<String>,
}

/// The positions for the frames of one activity.
pub struct Marks<'a> {
    positions: &'a mut Positions,
    /// Set if all the activity's frames share one.
    fixed: Option<Option<Position>>,
}

impl Position {
    /// Before all of a stream that has no earlier messages to go by.
    pub const FIRST: Self = Self::new(Seq(1), Stage::Stored, 0);

    /// The last position before all that the entries after `seq` cause.
    pub fn after_entry(seq: Seq) -> Self {
        Self(Self::new(seq.next(), Stage::Stored, 0).0 - 1)
    }

    /// The stored entry that it follows.
    pub fn entry(self) -> Seq {
        Seq((self.0 >> (STAGE_BITS + INDEX_BITS + CHECK_BITS)).cast_signed())
    }

    const fn new(after: Seq, stage: Stage, index: u64) -> Self {
        let index = if index >> INDEX_BITS == 0 { index } else { (1 << INDEX_BITS) - 1 };
        Self(((after.0.cast_unsigned() << STAGE_BITS | stage as u64) << INDEX_BITS | index) << CHECK_BITS)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Marks<'_> {
    /// The position of the activity's next frame. `None` if the client has that frame.
    ///
    /// An encoder must ask equally often for an activity whether that is live or replayed. All frames of one delta
    /// share a position, and what is never replayed repeats the latest.
    pub fn take(&mut self) -> Option<Position> {
        self.fixed.unwrap_or_else(|| self.positions.count())
    }

    /// At the end of a reply: whether the client holds the beginning of another text under its id. That was lost in a
    /// crash, and no delta of the new one has had a position, so the client needs the whole message.
    pub fn is_rewritten(&self) -> bool {
        self.positions.is_in_doubt
    }
}

impl Positions {
    /// For a client that has all up to `seen`. It must be given the activities from the same start as the first time.
    pub fn after(seen: Option<Position>) -> Self {
        let (stage, latest) = (Stage::Stored, seen.unwrap_or(Position::FIRST));
        Self { seen, after: Seq(1), stage, frames: 0, text: (0, 0), is_in_doubt: false, latest, held: None }
    }

    /// Cuts text into pieces that depend on the text alone, for clients that replay a stream and skip the positions
    /// that they know. The end of a word then waits for the space after it.
    #[must_use]
    pub fn in_fixed_pieces(self) -> Self {
        Self { held: Some(String::new()), ..self }
    }

    /// Goes on from the entry at `seq`. A stream of several runs does so at the start of each.
    pub fn restart(&mut self, seq: Seq) {
        self.enter(seq, Stage::Stored);
    }

    /// Passes the activity on, also if the client has it. A delta may be passed on in pieces.
    pub fn place(&mut self, activity: Activity<'_>, out: &mut dyn FnMut(Activity<'_>, &mut Marks<'_>)) {
        let (message, channel) = match activity {
            Activity::MessageStarted(message) | Activity::MessageEnded(message) => (message, None),
            Activity::PartStarted { message, channel, .. }
            | Activity::PartDelta { message, channel, .. }
            | Activity::PartEnded { message, channel } => (message, Some(channel)),
            _ => return self.place_other(activity, out),
        };
        let is_late = channel == Some(&Channel::Reasoning) && self.stage != Stage::Reasoning;
        if !message.lane.is_root() || is_late || matches!(channel, Some(Channel::Arguments { .. })) {
            return;
        }
        match (activity, message.source) {
            (Activity::MessageStarted(_), MessageSource::Stored(entry, _)) if !message.is_reply() => {
                self.restart(entry.seq);
            }
            _ if !message.is_reply() => {}
            (Activity::MessageStarted(_), _) => self.enter(self.after, Stage::Reasoning),
            (Activity::PartStarted { channel: Channel::Text, .. }, _) => self.enter(self.after, Stage::Text),
            (Activity::PartStarted { .. }, _) => {}
            (Activity::PartDelta { channel, text, .. }, _) => return self.write(message, channel, text, out),
            (Activity::PartEnded { channel: channel @ Channel::Reasoning, .. }, _) => {
                self.release(message, channel, out);
                self.enter(self.after, Stage::Text);
            }
            (_, MessageSource::Stored(entry, _)) => {
                self.release(message, &Channel::Text, out);
                self.enter(entry.seq, Stage::Stored);
            }
            (_, MessageSource::Writing(_)) => {
                // The reply is lost, and its next attempt begins afresh.
                self.held.iter_mut().for_each(String::clear);
                return out(activity, &mut self.repeating());
            }
        }
        out(activity, &mut Marks { positions: self, fixed: None });
    }

    fn place_other(&mut self, activity: Activity<'_>, out: &mut dyn FnMut(Activity<'_>, &mut Marks<'_>)) {
        match activity {
            Activity::CallEnded { end: CallEnd::Answered { entry, .. }, .. } if entry.lane.is_root() => {
                self.restart(entry.seq);
            }
            Activity::RunEnded(RunEnd { ending: Ending::Detached(_), .. })
            | Activity::MessageQueued(_)
            | Activity::MessageUpdated(_)
            | Activity::MessageDeleted(_)
            | Activity::StateChanged(_)
            | Activity::StatusChanged(_)
            | Activity::GraphPart(_)
            | Activity::Custom(_) => return out(activity, &mut self.repeating()),
            Activity::RunEnded(end) => self.restart(end.last.max(self.after)),
            Activity::CallRunning { .. } | Activity::InterruptAnswered { .. } if self.stage == Stage::Stored => {
                self.frames = self.frames.max(AFTER_CHECKPOINT);
            }
            _ => {}
        }
        out(activity, &mut Marks { positions: self, fixed: None });
    }

    fn enter(&mut self, after: Seq, stage: Stage) {
        if (after, stage) != (self.after, self.stage) {
            (self.after, self.stage, self.frames, self.text) = (after, stage, 0, (0, 0));
            if stage != Stage::Stored {
                self.is_in_doubt = self.bytes_seen().is_some();
            }
        }
    }

    /// How much of this stage's text the client has, if its position lies within that.
    fn bytes_seen(&self) -> Option<usize> {
        let index = self.seen?.0.checked_sub(Position::new(self.after, self.stage, 0).0)? >> CHECK_BITS;
        (OPENING + 1..1 << INDEX_BITS).contains(&index).then(|| (index - OPENING) as usize)
    }

    fn count(&mut self) -> Option<Position> {
        self.frames += 1;
        self.if_new(Position::new(self.after, self.stage, self.frames - 1))
    }

    fn if_new(&mut self, position: Position) -> Option<Position> {
        self.latest = self.latest.max(position);
        Some(position).filter(|_| self.seen < Some(position))
    }

    fn repeating(&mut self) -> Marks<'_> {
        Marks { fixed: Some(Some(self.latest)), positions: self }
    }

    fn write(
        &mut self,
        message: MessageRef<'_>,
        channel: &Channel,
        text: &str,
        out: &mut dyn FnMut(Activity<'_>, &mut Marks<'_>),
    ) {
        let Some(mut held) = self.held.take() else { return self.tell(message, channel, text, out) };
        for character in text.chars() {
            held.push(character);
            if character.is_whitespace() || held.len() >= PIECE_BYTES {
                self.tell(message, channel, &held, out);
                held.clear();
            }
        }
        self.held = Some(held);
    }

    /// Tells the text that is held, now that no more follows it.
    fn release(
        &mut self,
        message: MessageRef<'_>,
        channel: &Channel,
        out: &mut dyn FnMut(Activity<'_>, &mut Marks<'_>),
    ) {
        if let Some(rest) = self.held.as_mut().map(std::mem::take).filter(|rest| !rest.is_empty()) {
            self.tell(message, channel, &rest, out);
        }
    }

    fn tell(
        &mut self,
        message: MessageRef<'_>,
        channel: &Channel,
        text: &str,
        out: &mut dyn FnMut(Activity<'_>, &mut Marks<'_>),
    ) {
        let (offset, checksum) = self.text;
        let known =
            self.bytes_seen().and_then(|seen| seen.checked_sub(offset)).filter(|it| (1..text.len()).contains(it));
        if let Some((old, new)) = known.and_then(|known| text.split_at_checked(known)) {
            self.tell(message, channel, old, out);
            return self.tell(message, channel, new, out);
        }
        let checksum = text.bytes().fold(checksum, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x9e37_79b1));
        self.text = (offset + text.len(), checksum);
        let end = Position::new(self.after, self.stage, OPENING + self.text.0 as u64);
        let position = Position(end.0 | u64::from(checksum >> (u32::BITS - CHECK_BITS)));
        self.is_in_doubt &= self.seen != Some(position);
        let fixed = Some(if self.is_in_doubt { None } else { self.if_new(position) });
        out(Activity::PartDelta { message, channel, offset, text }, &mut Marks { positions: self, fixed });
    }
}
