//! langgraph
