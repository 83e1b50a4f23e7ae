//! The kinds of tool and their names, which both an agent's `tools` key and the MCP settings are checked against.

mod builtin;
pub(crate) mod tool;

pub(crate) use self::builtin::Implied;
pub use self::{
    builtin::Builtin,
    tool::{CodeTool, Tool},
};
