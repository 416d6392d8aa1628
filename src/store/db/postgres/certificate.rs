//! What libpq accepts and rustls does not: certificates of version 1, which PostgreSQL's own recipe
//! makes, and a host that is named only as the subject.

use rustls::{
    CertificateError,
    pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime},
};
use x509_cert::{
    Certificate, Version,
    der::{
        Decode, Encode,
        asn1::AnyRef,
        oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_CE_SUBJECT_ALT_NAME},
    },
    spki::AlgorithmIdentifierOwned,
};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub(super) fn of_version_1(presented: &[u8]) -> Option<Certificate> {
    Certificate::from_der(presented).ok().filter(|it| it.tbs_certificate.version == Version::V1)
}

/// One of the trusted certificates must have signed it, with none in between.
pub(super) fn check_issuer(
    certificate: &Certificate,
    trusted: &[CertificateDer<'_>],
    now: UnixTime,
    algorithms: &[Algorithm],
) -> Result<(), CertificateError> {
    let body = &certificate.tbs_certificate;
    let message = body.to_der().map_err(|_| CertificateError::BadEncoding)?;
    let named = algorithms.iter().filter(|it| is(&certificate.signature_algorithm, &it.signature_alg_id()));
    let named = Vec::from_iter(named.copied());
    let is_signed = trusted.iter().filter_map(|it| Certificate::from_der(it).ok()).any(|issuer| {
        issuer.tbs_certificate.subject == body.issuer
            && has_signed(&issuer, &message, certificate.signature.raw_bytes(), &named)
    });
    match now.as_secs() {
        _ if !is_signed => Err(CertificateError::UnknownIssuer),
        now if now < body.validity.not_before.to_unix_duration().as_secs() => {
            Err(CertificateError::NotValidYet)
        }
        now if now > body.validity.not_after.to_unix_duration().as_secs() => Err(CertificateError::Expired),
        _ => Ok(()),
    }
}

pub(super) fn has_signed(signer: &Certificate, message: &[u8], signature: &[u8], by: &[Algorithm]) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    by.iter().any(|algorithm| {
        is(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
    })
}

/// The subject counts only in a certificate that lists no other names.
pub(super) fn has_subject(presented: &[u8], name: &ServerName<'_>) -> bool {
    let Ok(Certificate { tbs_certificate: body, .. }) = Certificate::from_der(presented) else {
        return false;
    };
    let mut parts = body.subject.0.iter().flat_map(|part| part.0.iter());
    !body.extensions.iter().flatten().any(|extension| extension.extn_id == ID_CE_SUBJECT_ALT_NAME)
        && (parts.find(|part| part.oid == COMMON_NAME))
            .is_some_and(|part| part.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()))
}

/// rustls gives an algorithm's identifier without its outer header.
fn is(algorithm: &AlgorithmIdentifierOwned, id: &[u8]) -> bool {
    algorithm.to_der().is_ok_and(|der| AnyRef::from_der(&der).is_ok_and(|it| it.value() == id))
}
