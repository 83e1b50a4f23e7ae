//! Follows activities as a strict client does, and panics at the first that it could not accept.

use std::collections::{BTreeMap, BTreeSet};

use everthread_core::{
    activity::*,
    id::MessageId,
    message::{Channel, Lane},
};

#[derive(Default)]
pub(super) struct Audit {
    pub(super) open: BTreeSet<String>,
    /// The text of each part of each stored message, by the position of its first byte.
    pub(super) texts: BTreeMap<String, (usize, String)>,
    /// All that does not depend on how deltas arrived.
    pub(super) outline: Vec<String>,
}

fn part(message: &MessageId, channel: &Channel) -> String {
    format!("part of {message}: {channel:?}")
}

impl Audit {
    pub(super) fn take(&mut self, activity: Activity<'_>) {
        match activity {
            Activity::RunStarted(_) => self.start("run".into()),
            Activity::RunEnded(end) => {
                self.end("run");
                assert_eq!(self.open, BTreeSet::new(), "all ends before its run does");
                self.outline.push(format!("end with {} interrupts, {:?}", end.interrupts.len(), end.usage));
            }
            Activity::MessageStarted(message) => {
                self.expect_lane(message.lane);
                self.start(format!("message {}", message.id));
            }
            Activity::PartStarted { message, channel, .. } => {
                self.expect(&format!("message {}", message.id));
                self.start(part(message.id, channel));
            }
            Activity::PartDelta { message, channel, offset, text } => {
                self.expect(&part(message.id, channel));
                let (first, so_far) = self.texts.entry(part(message.id, channel)).or_insert((offset, String::new()));
                assert!(!text.is_empty() && offset == *first + so_far.len(), "a delta follows the one before");
                so_far.push_str(text);
            }
            Activity::PartEnded { message, channel } => self.end(&part(message.id, channel)),
            Activity::MessageEnded(message) => {
                self.expect_lane(message.lane);
                self.end(&format!("message {}", message.id));
                let is_own = |name: &String| name.starts_with(&format!("part of {}", message.id));
                assert!(!self.open.iter().any(is_own), "a part ends before its message does");
                match message.source {
                    MessageSource::Writing(_) => self.texts.retain(|name, _| !is_own(name)),
                    MessageSource::Stored(entry, _) => self.outline.push(format!("message at {}", entry.seq)),
                }
            }
            Activity::CallStarted(call) => {
                self.expect_lane(&call.lane);
                self.start(format!("call {}", call.call.id));
                self.outline.push(format!("call {} {}", call.call.id, call.resumed));
            }
            Activity::CallRunning { call, .. } | Activity::PlanChanged { call, .. } => {
                self.expect(&format!("call {}", call.call.id))
            }
            Activity::CallEnded { call, .. } => {
                self.expect_lane(&call.lane);
                assert!(!self.open.contains(&format!("subagent {}", call.call.id)), "a subagent ends before its call");
                self.end(&format!("call {}", call.call.id));
                self.outline.push(format!("end of call {}", call.call.id));
            }
            Activity::SubagentStarted(subagent) => {
                self.expect(&format!("call {}", subagent.branch.call));
                self.start(format!("subagent {}", subagent.branch.call));
            }
            Activity::SubagentEnded { subagent, .. } => self.end(&format!("subagent {}", subagent.branch.call)),
            // An interrupt opens nothing, and must be shown even to a viewer who never saw its call.
            Activity::InterruptRaised { .. }
            | Activity::InterruptAnswered { .. }
            | Activity::MessageQueued(_)
            | Activity::MessageUpdated(_)
            | Activity::MessageDeleted(_)
            | Activity::StateChanged(_)
            | Activity::StatusChanged(_)
            | Activity::GraphPart(_)
            | Activity::Custom(_)
            | Activity::Checkpoint(_) => {}
        }
    }

    fn start(&mut self, name: String) {
        assert!(self.open.insert(name.clone()), "{name} starts twice");
    }

    fn end(&mut self, name: &str) {
        assert!(self.open.remove(name), "{name} ends, and was not open");
    }

    fn expect(&self, name: &str) {
        assert!(self.open.contains(name), "{name} is referred to, and is not open");
    }

    fn expect_lane(&self, lane: &Lane) {
        lane.task().into_iter().for_each(|task| self.expect(&format!("subagent {}", task.call)));
    }
}
