//! The `[auth]` table.

use std::time::Duration;

use everthread_core::user::User;
use url::Url;

use crate::secret::Secret;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuthConfig {
    /// No two have one secret.
    pub tokens: Vec<Token>,
    pub jwt: Option<JwtConfig>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub user: User,
    pub secret: Secret,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JwtConfig {
    pub keys: JwtKeys,
    pub issuer: Option<String>,
    /// A token must name one of these. If there are none and no `authorized_parties`, it must name no audience.
    pub audience: Vec<String>,
    /// If there are any, a token must have been issued to one of these clients.
    pub authorized_parties: Vec<String>,
    /// Like the other claims, a claim's name or a dotted path to it.
    pub user_claim: String,
    pub roles_claim: String,
    /// If there is one, a token must have it.
    pub tenant_claim: Option<String>,
    /// Without this or `admin_role`, no token makes an administrator.
    pub admin_claim: Option<String>,
    pub admin_role: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JwtKeys {
    Secret(Secret),
    Jwks(JwksConfig),
}

/// Where an issuer publishes its keys, and how often to ask.
#[derive(Clone, Debug, PartialEq)]
pub struct JwksConfig {
    /// HTTPS, or HTTP on loopback.
    pub url: Url,
    pub max_age: Duration,
    /// The least time between two fetches.
    pub cooldown: Duration,
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
