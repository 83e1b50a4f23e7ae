//! Ready-made callers.

use crate::{AppBuilder, Client};

/// Each user's name, and what their token grants.
const USERS: [(&str, &str); 4] = [("alice", ""), ("bob", ""), ("sam", "roles = ['staff']"), ("root", "admin = true")];

fn token(user: &str) -> String {
    format!("the-test-token-that-signs-in-{user}")
}

impl AppBuilder {
    /// Requires sign-in. `alice` and `bob` have no role, `sam` has the role `staff`, and `root` is an administrator.
    #[must_use]
    pub fn with_users(self) -> Self {
        USERS.iter().fold(self, |app, (user, grants)| {
            app.config(&format!("[[auth.tokens]]\nuser = '{user}'\ntoken = '{}'\n{grants}", token(user)))
        })
    }
}

impl Client {
    #[must_use]
    pub fn bearer(&self, credential: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {credential}"))
    }

    /// Signs in as one of the users of [`AppBuilder::with_users`].
    #[must_use]
    pub fn user(&self, name: &str) -> Self {
        self.bearer(&token(name))
    }
}
