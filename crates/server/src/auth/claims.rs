//! Reads the caller from a verified token's claims.

use everthread_app::JwtConfig;
use everthread_core::{
    id::{TenantId, UserId},
    json::Object,
    time::Micros,
    user::User,
};
use serde_json::Value;

use super::refusal;
use crate::http::Fault;

pub(super) fn user(claims: &Object, config: &JwtConfig) -> Result<User, Fault> {
    let id: UserId = match find(claims, &config.user_claim) {
        Some(Value::String(id)) if !id.trim().is_empty() => id.as_str().into(),
        Some(Value::Number(id)) if !id.is_f64() => id.to_string().into(),
        _ => return Err(unusable(&config.user_claim)),
    };
    // Whoever registered that name with the issuer would own the threads from before the app had sign-in.
    if id == User::local().id {
        return Err(refusal(format!("The user id `{id}` is reserved")));
    }
    let roles: Vec<String> = match find(claims, &config.roles_claim) {
        Some(Value::String(roles)) => roles.split_whitespace().map(Into::into).collect(),
        Some(Value::Array(roles)) => roles.iter().filter_map(Value::as_str).map(Into::into).collect(),
        _ => Vec::new(),
    };
    let admin = config.admin_claim.as_ref().is_some_and(|claim| find(claims, claim) == Some(&Value::Bool(true)))
        || config.admin_role.as_ref().is_some_and(|role| roles.contains(role));
    let tenant_in = |claim: &String| find(claims, claim).and_then(TenantId::from_json).ok_or_else(|| unusable(claim));
    Ok(User { id, tenant: config.tenant_claim.as_ref().map(tenant_in).transpose()?, roles, admin })
}

/// Whether the token is meant for this app, and was issued to one of its clients.
pub(super) fn check_recipient(claims: &Object, config: &JwtConfig) -> Result<(), Fault> {
    let JwtConfig { audience, authorized_parties, .. } = config;
    let first = |names: &[&str]| names.iter().find_map(|name| claims.get(*name).filter(|value| !value.is_null()));
    let is_among = |given: &Value, known: &[String]| {
        let mut names = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter();
        names.any(|name| known.iter().any(|known| name == known))
    };
    // Cognito's access tokens have no `aud`. Keycloak's have one that names none of the app's own.
    let is_meant = match (audience.is_empty(), first(&["aud"])) {
        (true, named) => named.is_none() || !authorized_parties.is_empty(),
        (false, named) => is_among(named.or(first(&["client_id"])).ok_or_else(|| unusable("aud"))?, audience),
    };
    // `appid` is the name in Entra's first version, and `client_id` in Cognito's and in RFC 9068.
    let party = || first(&["azp", "appid", "client_id"]).ok_or_else(|| unusable("azp"));
    if !is_meant {
        Err(refusal("The token is for another audience"))
    } else if !authorized_parties.is_empty() && !is_among(party()?, authorized_parties) {
        Err(refusal("The token was issued to another client"))
    } else {
        Ok(())
    }
}

pub(super) fn expiry(claims: &Object) -> Result<Micros, Fault> {
    let seconds = claims.get("exp").and_then(Value::as_f64).ok_or_else(|| unusable("exp"))?;
    Ok(Micros((seconds * 1e6) as i64))
}

pub(super) fn unusable(claim: &str) -> Fault {
    refusal(format!("The token has no usable `{claim}` claim"))
}

/// A name may have dots of its own, as `https://app.example/roles` does, so each dot is only tried as a step down.
fn find<'a>(claims: &'a Object, path: &str) -> Option<&'a Value> {
    let below = |(dot, _)| find(claims.get(&path[..dot])?.as_object()?, &path[dot + 1..]);
    claims.get(path).or_else(|| path.match_indices('.').find_map(below))
}
