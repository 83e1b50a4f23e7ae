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
    LangGraphEvents,
    McpWithSession,
    McpStateless,
    A2a,
}

impl Protocol {
    /// The first is the one that the others are compared with.
    pub(crate) const ALL: [Self; 9] = [
        Self::Agent,
        Self::AiSdk,
        Self::ChatCompletions,
        Self::Responses,
        Self::LangGraphRuns,
        Self::LangGraphEvents,
        Self::McpWithSession,
        Self::McpStateless,
        Self::A2a,
    ];
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent => f.write_str("Agent Protocol"),
            Self::AiSdk => f.write_str("AI SDK"),
            Self::ChatCompletions => f.write_str("OpenAI chat completions"),
            Self::Responses => f.write_str("OpenAI responses"),
            Self::LangGraphRuns => f.write_str("LangGraph runs"),
            Self::LangGraphEvents => f.write_str("LangGraph events"),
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

    /// Takes a turn on a new thread. Fails unless the answer is exactly the model's text, and reports success.
    pub(crate) async fn turn(&self) -> Result {
        let wire = &self.wire;
        match self.protocol {
            Protocol::Agent => agent::turn(wire).await,
            Protocol::AiSdk => ai_sdk::turn(wire).await,
            Protocol::ChatCompletions => openai::chat_completion(wire).await,
            Protocol::Responses => openai::response(wire).await,
            Protocol::LangGraphRuns => langgraph::turn_over_runs(wire).await,
            Protocol::LangGraphEvents => langgraph::turn_over_events(wire).await,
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
