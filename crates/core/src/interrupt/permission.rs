//! What a call may need consent for, and the rules that give or refuse it beforehand.

use serde::{Deserialize, Serialize};

/// Something that a call would do only with consent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Command {
        command: String,
    },
    /// A path outside the agent's workspace: absolute, with links resolved.
    Path {
        operation: PathOperation,
        path: String,
    },
    Tool {
        name: String,
        args_preview: String,
    },
    Subagent {
        parent_route_id: String,
        name: String,
        route_id: String,
        input_preview: String,
    },
    /// Replacing a remembered fact with another.
    Memory {
        namespace: String,
        identity: String,
        old_id: String,
        old_content: String,
        new_content: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathOperation {
    Read,
    Write,
    List,
}

/// Which kind of subject a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleKey {
    Bash,
    ReadFile,
    WriteFile,
    ListDir,
    Tool,
    Subagent,
    Memory,
}

/// An entry of an allow or deny list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    pub key: RuleKey,
    pub pattern: String,
}

impl Rule {
    /// What clients know it by.
    pub fn id(&self) -> String {
        format!("rule_{}", crate::text::fingerprint(&self.name()))
    }

    /// Its name among those that one user has allowed for good.
    pub fn name(&self) -> String {
        format!("{} {}", self.key.name(), self.pattern)
    }
}

impl PathOperation {
    pub fn rule_key(self) -> RuleKey {
        match self {
            Self::Read => RuleKey::ReadFile,
            Self::Write => RuleKey::WriteFile,
            Self::List => RuleKey::ListDir,
        }
    }
}

impl RuleKey {
    pub const ALL: [Self; 7] =
        [Self::Bash, Self::ReadFile, Self::WriteFile, Self::ListDir, Self::Tool, Self::Subagent, Self::Memory];

    /// As users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::ReadFile => "readFile",
            Self::WriteFile => "writeFile",
            Self::ListDir => "listDir",
            Self::Tool => "tool",
            Self::Subagent => "subagent",
            Self::Memory => "memory",
        }
    }
}
