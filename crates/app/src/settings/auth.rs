//! Reads the `[auth]` table. All its fields are secret, so no problem shows one of its values.

use std::time::Duration;

use everthread_core::{id::TenantId, user::User};
use url::Url;

use super::{AuthConfig, JwksConfig, JwtConfig, JwtKeys, Token, config::is_loopback};
use crate::{
    files::{Field, Table},
    secret::Secret,
};

const MIN_TOKEN: usize = 16;
/// RFC 7518 §3.2: as long as the hash.
const MIN_JWT_SECRET: usize = 32;
const MAX_AGE: Duration = Duration::from_mins(10);
const COOLDOWN: Duration = Duration::from_secs(5);
const MAKE_ONE: &str = "`openssl rand -hex 32` makes a good one";

pub(super) fn read(table: &mut Table<'_>) -> AuthConfig {
    AuthConfig { tokens: table.read("tokens", tokens).unwrap_or_default(), jwt: table.section("jwt", jwt).flatten() }
}

fn tokens(field: Field<'_>) -> Option<Vec<Token>> {
    // Its keys might be the tokens themselves, which "unknown key" would show.
    if field.is_table() {
        return field.must_be("a list of tables", "start each with `[[auth.tokens]]`, then `user` and `token`");
    }
    let mut seen = Vec::new();
    field.list(|item| item.table(|table| token(table, &mut seen)).flatten())
}

/// `seen` has the tokens so far, each with its line.
fn token(table: &mut Table<'_>, seen: &mut Vec<(Secret, usize)>) -> Option<Token> {
    table.require("user", r#"say whose token this is, such as `user = "alice"`"#);
    table.require("token", r#"add `token = "${NAME}"`, and set the variable in .env"#);
    let id = table.read("user", |field| field.filled("say whose token this is"));
    let secret = table.read("token", |field| {
        let secret = secret(field, MIN_TOKEN)?;
        if !secret.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return field.must_be("ASCII with no spaces, to fit in a header", MAKE_ONE);
        }
        if let Some((_, line)) = seen.iter().find(|(other, _)| *other == secret) {
            return field.reject(format!("this is the same token as on line {line}"), "give each entry its own");
        }
        seen.push((secret.clone(), field.line()));
        Some(secret)
    });
    let roles = table.read("roles", |field| field.list(|item| item.filled("name a role"))).unwrap_or_default();
    let admin = table.read("admin", Field::flag).unwrap_or_default();
    let tenant = table.read("tenant", tenant);
    Some(Token { user: User { id: id?.into(), tenant, roles, admin }, secret: secret? })
}

pub(crate) fn tenant(field: Field<'_>) -> Option<TenantId> {
    let help = r#"name it, such as "acme""#;
    TenantId::parse(field.text()?.trim()).or_else(|| field.must_be(TenantId::FORM, help))
}

fn jwt(table: &mut Table<'_>) -> Option<JwtConfig> {
    let claim = |field: Field<'_>| field.filled("write a claim's name, or a dotted path to it");
    let audience = |item: Field<'_>| item.filled("write what the tokens have in `aud`");
    let issuer = table.read("issuer", |field| field.filled("write what the tokens have in `iss`"));
    let audience = table.read("audience", |field| field.filled_list("name one, or remove the key", audience));
    let user_claim = table.read("user_claim", claim).unwrap_or_else(|| "sub".into());
    let roles_claim = table.read("roles_claim", claim).unwrap_or_else(|| "roles".into());
    let tenant_claim = table.read("tenant_claim", claim);
    let admin_claim = table.read("admin_claim", claim);
    let admin_role = table.read("admin_role", |field| field.filled("name the role of administrators"));
    let party = |item: Field<'_>| item.filled("write what the tokens have in `azp`");
    let parties = table.read("authorized_parties", |field| field.filled_list("name one, or remove the key", party));
    Some(JwtConfig {
        keys: keys(table)?,
        issuer,
        audience: audience.unwrap_or_default(),
        authorized_parties: parties.unwrap_or_default(),
        user_claim,
        roles_claim,
        tenant_claim,
        admin_claim,
        admin_role,
    })
}

fn keys(table: &mut Table<'_>) -> Option<JwtKeys> {
    let max_age = table.read("jwks_max_age", Field::duration).unwrap_or(MAX_AGE);
    let cooldown = table.read("jwks_cooldown", Field::duration).unwrap_or(COOLDOWN);
    match (table.get("secret"), table.get("jwks_url")) {
        (Some(field), None) => secret(field, MIN_JWT_SECRET).map(JwtKeys::Secret),
        (None, Some(field)) => Some(JwtKeys::Jwks(JwksConfig { url: jwks_url(field)?, max_age, cooldown })),
        (Some(_), Some(field)) => field.reject_key("`secret` and `jwks_url` exclude each other", "keep one of the two"),
        (None, None) => {
            if !table.may_have_lost("secret") {
                table.require("jwks_url", "add the address of the issuer's keys, or a shared `secret`");
            }
            None
        }
    }
}

fn secret(field: Field<'_>, min_length: usize) -> Option<Secret> {
    match field.filled(MAKE_ONE)? {
        text if text.len() < min_length => field.must_be(format_args!("at least {min_length} characters"), MAKE_ONE),
        text => Some(Secret::new(text)),
    }
}

fn jwks_url(field: Field<'_>) -> Option<Url> {
    match Url::parse(field.text()?.trim()) {
        Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => Some(url),
        _ => field.must_be("an https URL, or an http one on loopback", "whoever could alter the keys could sign in"),
    }
}
