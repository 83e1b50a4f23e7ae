//! The ids that clients see, and the way back from them.

use everthread_core::id::{MessageId, RunId, SegmentId};
use everthread_engine::Error;

const RESPONSE: &str = "resp_";
const MESSAGE: &str = "msg_";

/// An item that a client answers. Its id names its run, so that a client which sends its whole transcript, and no
/// response's id, still continues the run that asked.
#[derive(Clone, Copy)]
pub(super) enum Asked {
    Call,
    Approval,
}

pub(super) fn response(segment: &SegmentId) -> String {
    format!("{RESPONSE}{segment}")
}

pub(super) fn segment_of(response: &str) -> Result<SegmentId, Error> {
    let segment = response.strip_prefix(RESPONSE).filter(|segment| is_plain(segment));
    segment.map(Into::into).ok_or(Error::RunNotFound)
}

pub(super) fn message(source: impl std::fmt::Display) -> String {
    format!("{MESSAGE}{source}")
}

pub(super) fn message_of(item: &str) -> Option<MessageId> {
    item.strip_prefix(MESSAGE).map(Into::into)
}

impl Asked {
    pub(super) fn id(self, run: &RunId, own: &str) -> String {
        format!("{}{run}_{own}", self.prefix())
    }

    /// The run, and the call's or the interrupt's own id. An id that was made elsewhere has no run.
    pub(super) fn split(self, id: &str) -> (Option<RunId>, &str) {
        let parts = id.strip_prefix(self.prefix()).and_then(|rest| rest.split_once('_'));
        parts.filter(|(run, _)| is_plain(run)).map_or((None, id), |(run, own)| (Some(run.into()), own))
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Call => "fc_",
            Self::Approval => "mcpr_",
        }
    }
}

/// Whether it could be a run's or a segment's id.
fn is_plain(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}
