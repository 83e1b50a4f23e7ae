//! Everthread's client protocols. Each file says how a turn is asked for over one of them, and how it is understood.

mod a2a;
mod agent;
mod ai_sdk;
mod langgraph;
mod mcp;
mod openai;
mod wire;

use std::fmt;

use tokio::sync::OnceCell;

use self::wire::Wire;
use super::Server;
use crate::{Result, script::Script};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Protocol {
    Agent,
    AiSdk,
    ChatCompletions,
    Responses,
    LangGraphRuns,
    /// With this many turns on each pair of streams.
    LangGraphEvents(u32),
    McpWithSession,
    McpStateless,
    A2a,
}

impl Protocol {
    /// The first is the one that the others are compared with.
    pub(crate) const ALL: [Self; 10] = [
        Self::Agent,
        Self::AiSdk,
        Self::ChatCompletions,
        Self::Responses,
        Self::LangGraphRuns,
        Self::LangGraphEvents(1),
        Self::LangGraphEvents(5),
        Self::McpWithSession,
        Self::McpStateless,
        Self::A2a,
    ];

    pub(crate) fn turns_per_thread(self) -> u32 {
        if let Self::LangGraphEvents(turns) = self { turns } else { 1 }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent => f.write_str("Agent Protocol"),
            Self::AiSdk => f.write_str("AI SDK"),
            Self::ChatCompletions => f.write_str("OpenAI chat completions"),
            Self::Responses => f.write_str("OpenAI responses"),
            Self::LangGraphRuns => f.write_str("LangGraph runs"),
            Self::LangGraphEvents(turns) => write!(f, "LangGraph events, {turns} to a page"),
            Self::McpWithSession => write!(f, "MCP {}", mcp::WITH_SESSION),
            Self::McpStateless => write!(f, "MCP {}", mcp::STATELESS),
            Self::A2a => f.write_str("A2A"),
        }
    }
}

/// Takes turns with one agent over one protocol, any number at a time.
pub(crate) struct Client<'a> {
    protocol: Protocol,
    wire: Wire<'a>,
    /// Opened by the first turn that needs it, and shared by all.
    mcp_session: OnceCell<mcp::Session>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(server: &'a Server, protocol: Protocol, script: Script) -> Self {
        Self { protocol, wire: Wire::new(server, script), mcp_session: OnceCell::new() }
    }

    /// Takes the turns of one new thread. Fails unless each answer is exactly the model's text, and reports success.
    pub(crate) async fn converse(&self) -> Result {
        let wire = &self.wire;
        match self.protocol {
            Protocol::Agent => agent::turn(wire).await,
            Protocol::AiSdk => ai_sdk::turn(wire).await,
            Protocol::ChatCompletions => openai::chat_completion(wire).await,
            Protocol::Responses => openai::response(wire).await,
            Protocol::LangGraphRuns => langgraph::turn_over_runs(wire).await,
            Protocol::LangGraphEvents(turns) => langgraph::turns_over_events(wire, turns).await,
            Protocol::McpWithSession => {
                self.mcp_session.get_or_try_init(|| mcp::Session::open(wire)).await?.turn(wire).await
            }
            Protocol::McpStateless => mcp::stateless_turn(wire).await,
            Protocol::A2a => a2a::turn(wire).await,
        }
    }

    /// In the bodies of all responses so far.
    pub(crate) fn bytes_received(&self) -> usize {
        self.wire.bytes_received()
    }
}
