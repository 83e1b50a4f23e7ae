//! Which of a graph's nodes ran when, as its checkpoints tell.

use std::collections::BTreeSet;

use super::log::{Checkpoint, Log};
use crate::{history::DamagedLog, time::Micros};

/// A channel with this prefix has a value while the node that it names is due.
const DUE: &str = "branch:to:";
/// The channel of the tasks that `Send` has made.
const SENT: &str = "__pregel_tasks";

/// The nodes of the root graph that run side by side between two checkpoints.
#[derive(Debug, PartialEq, Eq)]
pub struct Superstep {
    pub nodes: Vec<String>,
    pub started_at: Micros,
    /// `None` unless they have all finished.
    pub ended_at: Option<Micros>,
}

impl Log {
    /// Oldest first.
    pub fn supersteps(&self) -> Result<Vec<Superstep>, DamagedLog> {
        let (mut supersteps, mut checkpoints) = (Vec::new(), self.root_checkpoints().peekable());
        while let Some(from) = checkpoints.next() {
            let follows = |to: &&Checkpoint| to.parent.as_ref() == Some(&from.id) && to.metadata["source"] == "loop";
            let to = checkpoints.peek().copied().filter(follows);
            let sent = from.values.get(SENT).map(|packed| self.view_of(packed)).transpose()?.unwrap_or_default();
            let sent = sent.as_array().into_iter().flatten().filter_map(|task| task["node"].as_str());
            let due = from.values.keys().filter_map(|channel| channel.strip_prefix(DUE));
            // A node that waits for several others shows only afterwards, by what it has seen.
            let seen = to.and_then(|to| to.checkpoint["versions_seen"].as_object()).into_iter().flatten();
            let ran = seen.filter(|(node, seen)| from.checkpoint["versions_seen"][*node] != **seen);
            let nodes = BTreeSet::from_iter(sent.chain(due).chain(ran.map(|(node, _)| node.as_str())));
            let nodes = Vec::from_iter(nodes.into_iter().filter(|node| !node.starts_with("__")).map(String::from));
            if let Some(started_at) = time_of(from).filter(|_| !nodes.is_empty()) {
                supersteps.push(Superstep { nodes, started_at, ended_at: to.and_then(time_of) });
            }
        }
        Ok(supersteps)
    }
}

fn time_of(checkpoint: &Checkpoint) -> Option<Micros> {
    Micros::from_iso(checkpoint.checkpoint["ts"].as_str()?)
}
