//! Ready-made callers.

use crate::{AppBuilder, Client};

/// Each user's name, and what their token grants.
const USERS: [(&str, &str); 4] = [("alice", ""), ("bob", ""), ("sam", "roles = ['staff']"), ("root", "admin = true")];

const TENANTS: [&str; 2] = ["acme", "zeta"];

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

    /// Like [`Self::with_users`], with the same four in each of two tenants too, as `acme/alice` or `zeta/root`.
    #[must_use]
    pub fn with_tenants(self) -> Self {
        let members = TENANTS.iter().flat_map(|tenant| USERS.map(|user| (tenant, user)));
        members.fold(self.with_users(), |app, (tenant, (user, grants))| {
            let token = token(&format!("{tenant}/{user}"));
            app.config(&format!("[[auth.tokens]]\nuser = '{user}'\ntenant = '{tenant}'\ntoken = '{token}'\n{grants}"))
        })
    }
}

impl Client {
    #[must_use]
    pub fn bearer(&self, credential: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {credential}"))
    }

    /// Signs in as one of the users of [`AppBuilder::with_tenants`].
    #[must_use]
    pub fn user(&self, name: &str) -> Self {
        self.bearer(&token(name))
    }
}
