//! The people and programs that call the server.

use serde::{Deserialize, Serialize};

use crate::id::UserId;

/// Who is calling, or on whose behalf a run acts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub admin: bool,
}

impl User {
    /// The one caller of a server without sign-in.
    pub fn local() -> Self {
        Self { id: "local".into(), roles: Vec::new(), admin: true }
    }

    /// An administrator has every role.
    pub fn has_any_role(&self, roles: &[String]) -> bool {
        self.admin || roles.iter().any(|role| self.roles.contains(role))
    }
}
