//! The tools that the server provides: those that an agent lists, and those that come with its other parts.

/// A tool that the server provides, to agents that list it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    ReadFile,
    WriteFile,
    EditFile,
    ListDir,
    RunBash,
    WriteTodos,
    AskUser,
}

impl Builtin {
    pub const ALL: [Self; 7] = [
        Self::ReadFile,
        Self::WriteFile,
        Self::EditFile,
        Self::ListDir,
        Self::RunBash,
        Self::WriteTodos,
        Self::AskUser,
    ];

    /// What the model calls it, and what an agent lists.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadFile => "readFile",
            Self::WriteFile => "writeFile",
            Self::EditFile => "editFile",
            Self::ListDir => "listDir",
            Self::RunBash => "runBash",
            Self::WriteTodos => "writeTodos",
            Self::AskUser => "askUser",
        }
    }

    /// Whether an app may have a tool of this name in its place. Apps could take the name before the server did.
    pub(crate) fn gives_way(self) -> bool {
        self == Self::AskUser
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}

/// A built-in tool that is never listed.
#[derive(Clone, Copy)]
pub(crate) enum Implied {
    Task,
    ReadSkill,
    Remember,
    Recall,
    Forget,
    ReadResult,
    HandOver,
}

impl Implied {
    pub(crate) const ALL: [Self; 7] =
        [Self::Task, Self::ReadSkill, Self::Remember, Self::Recall, Self::Forget, Self::ReadResult, Self::HandOver];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::ReadSkill => everthread_core::message::Call::READ_SKILL,
            Self::Remember => "remember",
            Self::Recall => "recall",
            Self::Forget => "forget",
            Self::HandOver => "handOver",
            Self::ReadResult => everthread_core::message::Call::READ_RESULT,
        }
    }

    /// What gives an agent this tool.
    pub(crate) fn origin(self) -> &'static str {
        match self {
            Self::Task => "a `subagents/NAME/agent.md` in its folder",
            Self::ReadSkill => "a `skills/NAME/SKILL.md` in its folder",
            Self::Remember | Self::Forget => "`memory: true`, unless its `writes` is `off`",
            Self::Recall => "`memory: true`",
            Self::HandOver => "`handover: [ROLE]`",
            Self::ReadResult => "any result that is too long to show whole",
        }
    }
}
