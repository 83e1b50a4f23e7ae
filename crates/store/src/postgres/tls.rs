//! What `sslmode` and `sslrootcert` ask of a connection.

use std::{path::PathBuf, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Tls {
    pub(super) mode: SslMode,
    /// Without roots, any certificate is accepted.
    roots: Option<Roots>,
    checks_name: bool,
}

#[derive(Clone)]
pub(super) enum Roots {
    System,
    File(PathBuf),
}

impl Tls {
    pub(super) fn new(mode: Option<&str>, roots: Option<Roots>) -> Result<Self, &'static str> {
        let (mode, checks_name, roots) = match (mode, roots) {
            (Some("disable"), _) => (SslMode::Disable, false, None),
            (Some("verify-full"), roots) | (None, roots @ Some(Roots::System)) => {
                (SslMode::Require, true, roots.or(Some(Roots::System)))
            }
            // Anybody can get some certificate from a public authority.
            (_, Some(Roots::System)) => return Err("`sslrootcert=system` needs `sslmode=verify-full`"),
            (Some("verify-ca"), None) => return Err("`sslmode=verify-ca` needs `sslrootcert`"),
            (Some("require" | "verify-ca"), roots) => (SslMode::Require, false, roots),
            (None | Some("allow" | "prefer"), roots) => (SslMode::Prefer, false, roots),
            (Some(_), _) => return Err("it has an unknown `sslmode`"),
        };
        Ok(Self { mode, roots, checks_name })
    }

    pub(super) fn connector(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = Verifier {
            trusted: self.roots.as_ref().map(Roots::load).transpose()?,
            checks_name: self.checks_name,
            algorithms: provider.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Refused(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        Ok(MakeRustlsConnect::new(config))
    }
}

impl Roots {
    fn load(&self) -> Result<Trusted> {
        let (certificates, source) = match self {
            Self::System => (rustls_native_certs::load_native_certs().certs, "this system".into()),
            Self::File(path) => {
                let unreadable = |error| Error::Refused(format!("cannot read {}: {error}", path.display()));
                let certificates = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
                (certificates.map_err(unreadable)?, path.display().to_string())
            }
        };
        let mut anchors = RootCertStore::empty();
        match anchors.add_parsable_certificates(certificates.iter().cloned()) {
            (0, _) => {
                Err(Error::Refused(format!("{source} has no root certificate; name a PEM file in `sslrootcert`")))
            }
            _ => Ok(Trusted { certificates, anchors }),
        }
    }
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
}

/// Checks as much as the mode asks for. The verifier of rustls knows only `verify-full`.
#[derive(Debug)]
struct Verifier {
    trusted: Option<Trusted>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(Trusted { certificates, anchors }) = &self.trusted {
            let parsed = ParsedCertificate::try_from(certificate)?;
            // A self-signed certificate may be its own root, which a chain does not allow.
            if !certificates.contains(certificate) {
                verify_server_cert_signed_by_trust_anchor(&parsed, anchors, intermediates, now, self.algorithms.all)?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
