//! One agent: its `agent.md` and the files beside it.
