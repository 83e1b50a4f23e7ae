//! What a client brings to a turn, and the calls that a turn leaves for it to carry out.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Call, CallId, CallStatus, Draft, History, Item, Lane, Message, MessageId, Micros, Object, OpenCall, Part, ToolSpec,
};

const NO_RESULT: &str = "The client did not return a result for this tool call.";

/// There is one, under the empty key. It counts while [`Thread::has_client`](crate::Thread::has_client).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClientSide {
    /// Under the names that the model sees.
    pub tools: Vec<ToolSpec>,
    /// What the client's application knows, by description.
    pub context: Object,
}

impl Item for ClientSide {
    const SHELF: &'static str = "client";
}

/// The calls whose results a parked turn awaits from its client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientCalls {
    pub calls: Vec<CallId>,
    pub expires_at: Micros,
}

/// What a client says came of one of its calls.
#[derive(Clone, Debug)]
pub struct ClientResult {
    pub id: MessageId,
    pub call: CallId,
    pub parts: Vec<Part>,
    pub failed: bool,
}

impl ClientSide {
    /// Keeps a client's tools from passing for the app's.
    pub const PREFIX: &str = "client_";

    pub fn offers(&self, call: &Call) -> bool {
        self.tools.iter().any(|tool| tool.name == call.name)
    }
}

impl ClientCalls {
    const PATIENCE: Duration = Duration::from_secs(600);

    /// Of the calls that are open at a park: those that neither a prompt nor a subagent holds up.
    pub(crate) fn among(open: &[OpenCall], now: Micros) -> Option<Self> {
        let awaited = open.iter().filter(|open| open.lane.is_root() && open.started.is_none() && open.prompt.is_none());
        let calls: Vec<_> = awaited.map(|open| open.call.id.clone()).collect();
        (!calls.is_empty()).then(|| Self { calls, expires_at: now + Self::PATIENCE })
    }
}

impl Draft {
    pub fn set_client(&mut self, client: &ClientSide) {
        self.thread.has_client = *client != ClientSide::default();
        if self.thread.has_client {
            self.put("", client);
        }
    }

    /// Stores the results that the thread awaits, and ignores the others.
    pub fn take_client_results(&mut self, results: &[ClientResult], history: &History) {
        for open in self.projected(history).open_calls() {
            let Some(given) = results.iter().rfind(|given| given.call == open.call.id) else { continue };
            if self.thread.awaits_client_for(&given.call) {
                let status = if given.failed { CallStatus::Failed } else { CallStatus::Completed };
                let result = Message::result_of(&open.call, status, "");
                self.say(&Lane::ROOT, Message { parts: given.parts.clone(), id: given.id.clone(), ..result });
                self.keep_client_calls(|call| *call != given.call);
            }
        }
    }

    /// Closes the calls that the client has not answered.
    pub fn give_up_on_client(&mut self, history: &History) {
        let Some(awaited) = self.thread.client_calls.take() else { return };
        for open in self.projected(history).open_calls().iter().filter(|open| awaited.calls.contains(&open.call.id)) {
            self.say(&Lane::ROOT, Message::result_of(&open.call, CallStatus::Failed, NO_RESULT));
        }
    }

    pub(crate) fn keep_client_calls(&mut self, keep: impl Fn(&CallId) -> bool) {
        self.thread.client_calls.take_if(|awaited| {
            awaited.calls.retain(keep);
            awaited.calls.is_empty()
        });
    }
}
