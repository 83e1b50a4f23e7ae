//! The protocols of other people's clients, on the wire. The clients themselves are driven from `clients/sdks`.

pub(crate) mod a2a;
mod across;
mod ai_sdk;
mod any;
mod gates;
mod langgraph;
mod late;
mod mcp;
mod openai;
