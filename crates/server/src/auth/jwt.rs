//! Verifies a JSON Web Token.

use everthread_app::{JwtConfig, JwtKeys};
use everthread_core::json::Object;
use everthread_engine::{Digest, Proof, ProofSource};
use everthread_network::Network;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Validation, errors::ErrorKind};

use super::{claims, jwks, refusal};
use crate::http::Fault;

/// How far the issuer's clock may be from ours, in seconds.
const LEEWAY: u64 = 5;

pub(super) fn has_form(bearer: &str) -> bool {
    bearer.split('.').count() == 3
}

pub(super) async fn verify(
    token: &str,
    config: &JwtConfig,
    cache: &jwks::Cache,
    network: &Network,
) -> Result<Proof, Fault> {
    let header = jsonwebtoken::decode_header(token)
        .map_err(|_| refusal("The token's header is malformed, or names an algorithm that is not accepted"))?;
    // The token only picks among the algorithms that suit the configured keys: a public key is never an HMAC secret.
    let keys = match (&config.keys, header.alg.family() == AlgorithmFamily::Hmac) {
        (JwtKeys::Secret(secret), true) => DecodingKey::from_secret(secret.expose().as_bytes()).into_iter().collect(),
        (JwtKeys::Jwks(source), false) => cache.keys_for(&header, source, network).await?,
        _ => return Err(refusal("The token's algorithm does not suit the configured keys")),
    };

    let validation = validation(header.alg, config);
    let mut fault = refusal("The token was not signed with one of the issuer's keys");
    for key in &keys {
        match jsonwebtoken::decode::<Object>(token, key, &validation) {
            Ok(verified) => {
                claims::check_recipient(&verified.claims, config)?;
                let proof = Proof::new(claims::user(&verified.claims, config)?, ProofSource::Jwt(signer(config)));
                let proof = proof.until(claims::expiry(&verified.claims)?);
                return Ok(Proof { claims: verified.claims.into(), ..proof });
            }
            Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature) => {}
            Err(error) => fault = explain(error.kind()),
        }
    }
    Err(fault)
}

/// Stands for the keys that the app trusts. It changes when the app names another secret or address.
pub(super) fn signer(config: &JwtConfig) -> Digest {
    Digest::of(match &config.keys {
        JwtKeys::Secret(secret) => secret.expose(),
        JwtKeys::Jwks(source) => source.url.as_str(),
    })
}

fn validation(algorithm: Algorithm, config: &JwtConfig) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.leeway = LEEWAY;
    validation.validate_nbf = true;
    // A claim that is not required is compared only if the token has it.
    let mut required = vec!["exp"];
    if let Some(issuer) = &config.issuer {
        validation.set_issuer(&[issuer]);
        required.push("iss");
    }
    // Issuers differ in where they name a token's recipient, so `claims` checks that.
    validation.validate_aud = false;
    validation.set_required_spec_claims(&required);
    validation
}

/// In our own words, since the library's may quote the token.
fn explain(error: &ErrorKind) -> Fault {
    match error {
        ErrorKind::ExpiredSignature => refusal("The token has expired"),
        ErrorKind::ImmatureSignature => refusal("The token is not valid yet"),
        ErrorKind::InvalidIssuer => refusal("The token is from another issuer"),
        ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => claims::unusable(claim),
        _ => refusal("The token is malformed"),
    }
}
