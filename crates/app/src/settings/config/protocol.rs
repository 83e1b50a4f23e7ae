//! The client protocols that `[server] protocols` chooses among.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    AiSdk,
    OpenAi,
    LangGraph,
    Mcp,
    A2a,
}

impl Protocol {
    pub const ALL: [Self; 5] = [Self::AiSdk, Self::OpenAi, Self::LangGraph, Self::Mcp, Self::A2a];

    /// As users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::AiSdk => "ai-sdk",
            Self::OpenAi => "openai",
            Self::LangGraph => "langgraph",
            Self::Mcp => "mcp",
            Self::A2a => "a2a",
        }
    }

    /// Its paths are this one and those beneath it.
    pub const fn mount(self) -> &'static str {
        match self {
            Self::AiSdk => "/ai-sdk",
            Self::OpenAi => "/v1",
            Self::LangGraph => "/langgraph",
            Self::Mcp => "/mcp",
            Self::A2a => "/a2a",
        }
    }
}
