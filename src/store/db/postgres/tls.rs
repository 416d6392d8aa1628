//! Checks a server's certificate as far as `sslmode` asks.

use std::{fmt::Display, path::Path, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto,
    crypto::WebPkiSupportedAlgorithms,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use x509_cert::der::Encode;

use super::{
    certificate,
    url::{SslMode, Url},
};
use crate::base::error::{Error, Result};

pub(super) fn configure(url: &Url) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and builds far more easily")]
    let provider = crypto::ring::default_provider();
    let trusted = match &url.root_certificates {
        _ if url.ssl_mode < SslMode::VerifyCa => Vec::new(),
        Some(path) => certificates("sslrootcert", path)?,
        // Anyone can get a certificate from a public authority, so only the name would prove anything.
        None if url.ssl_mode == SslMode::VerifyCa => {
            return Err(Error::invalid(
                "sslmode=verify-ca needs sslrootcert=FILE: add it, or use verify-full",
            ));
        }
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier {
        checks_issuer: url.ssl_mode >= SslMode::VerifyCa,
        checks_name: url.ssl_mode == SslMode::VerifyFull,
        trusted,
        roots,
        algorithms: provider.signature_verification_algorithms,
    };
    let keys = provider.key_provider;
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|cause| Error::unavailable(format!("TLS cannot be set up: {cause}")))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match url.certificate.as_ref().zip(url.key.as_ref()) {
        Some((certificate, path)) => {
            let key = PrivateKeyDer::from_pem_file(path).map_err(|cause| unusable("sslkey", path, cause))?;
            let key = keys.load_private_key(key).map_err(|cause| unusable("sslkey", path, cause))?;
            // The usual way reads the certificate, and would refuse one of version 1.
            let own = CertifiedKey::new(certificates("sslcert", certificate)?, key);
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own)))
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(config)
}

fn certificates(parameter: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unusable(parameter, path, "it holds no certificate")),
        found => found.map_err(|cause| unusable(parameter, path, cause)),
    }
}

fn unusable(parameter: &str, path: &Path, cause: impl Display) -> Error {
    let path = path.display();
    Error::unavailable(format!("{parameter} {path} cannot be used ({cause})"))
        .with_hint("give the full path of a PEM file")
}

#[derive(Debug)]
struct Verifier {
    checks_issuer: bool,
    checks_name: bool,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A self-signed certificate that the user named is its own authority.
        if self.checks_issuer && !self.trusted.contains(presented) {
            let all = self.algorithms.all;
            if let Some(old) = certificate::of_version_1(presented) {
                certificate::check_issuer(&old, &self.trusted, now, all)?;
            } else {
                let parsed = ParsedCertificate::try_from(presented)?;
                verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, all)?;
            }
        }
        if self.checks_name && !certificate::has_subject(presented, name) {
            let parsed =
                ParsedCertificate::try_from(presented).map_err(|_| CertificateError::NotValidForName)?;
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(old) = certificate::of_version_1(presented) else {
            return crypto::verify_tls12_signature(message, presented, signature, &self.algorithms);
        };
        let mut named = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signature.scheme);
        match named.any(|(_, by)| certificate::has_signed(&old, message, signature.signature(), by)) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    /// By the bare key, because rustls cannot read the version 1 certificates that `openssl x509` makes.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(old) = certificate::of_version_1(presented) else {
            return crypto::verify_tls13_signature(message, presented, signature, &self.algorithms);
        };
        let key = old.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
