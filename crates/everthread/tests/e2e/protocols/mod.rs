//! The protocols of other people's clients, on the wire. The clients themselves are driven from `clients/sdks`.

pub(crate) mod a2a;
mod ai_sdk;
mod langgraph;
mod mcp;
mod openai;
