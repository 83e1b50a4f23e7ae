//! The `[permissions]` table.

use everthread_core::interrupt::Rule;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permissions {
    pub mode: Mode,
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub sandbox: Sandbox,
    /// Whether sandboxed commands may use the network.
    pub network: bool,
}

/// What happens to a subject that no rule covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The run parks and asks.
    #[default]
    Interactive,
    NonInteractive,
    /// Everything is allowed, whatever the rules say.
    Bypass,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sandbox {
    /// Landlock, where the system has it.
    #[default]
    Auto,
    None,
}
