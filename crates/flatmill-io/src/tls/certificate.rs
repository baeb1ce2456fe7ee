//! Reads what rustls does not tell of a certificate, or tells only of one that an authority issued for a server.

use rustls::CertificateError;
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::{Certificate, TbsCertificate};

fn contents(certificate: &CertificateDer<'_>) -> Result<TbsCertificate, CertificateError> {
    Certificate::from_der(certificate).map(|parsed| parsed.tbs_certificate).map_err(|_| CertificateError::BadEncoding)
}

/// The key of a certificate of any version. rustls reads only version 3, but is the more lenient with that one.
pub(crate) fn public_key(certificate: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, rustls::Error> {
    if let Ok(parsed) = ParsedCertificate::try_from(certificate) {
        return Ok(parsed.subject_public_key_info());
    }
    let key = contents(certificate)?.subject_public_key_info.to_der();
    Ok(key.map_err(|_| CertificateError::BadEncoding)?.into())
}

pub(super) fn is_self_issued(certificate: &CertificateDer<'_>) -> bool {
    contents(certificate).is_ok_and(|contents| contents.subject == contents.issuer)
}

pub(super) fn check_dates(certificate: &CertificateDer<'_>, time: UnixTime) -> Result<(), CertificateError> {
    let validity = contents(certificate)?.validity;
    let not_before = UnixTime::since_unix_epoch(validity.not_before.to_unix_duration());
    let not_after = UnixTime::since_unix_epoch(validity.not_after.to_unix_duration());
    if time < not_before {
        return Err(CertificateError::NotValidYetContext { time, not_before });
    }
    if time > not_after {
        return Err(CertificateError::ExpiredContext { time, not_after });
    }
    Ok(())
}

/// Checks that the host is among the certificate's alternative names.
pub(super) fn check_alternative_names(
    certificate: &CertificateDer<'_>,
    host: &ServerName<'_>,
) -> Result<(), rustls::Error> {
    let parsed = ParsedCertificate::try_from(certificate).map_err(|_| CertificateError::NotValidForName)?;
    verify_server_name(&parsed, host)
}

/// Whether the common name is the host's. As in libpq, it counts only if no alternative name is of the host's kind.
pub(super) fn has_common_name(certificate: &CertificateDer<'_>, host: &ServerName<'_>) -> bool {
    let Ok(contents) = contents(certificate) else { return false };
    let Ok(alternatives) = contents.get::<SubjectAltName>() else { return false };
    let is_address = matches!(host, ServerName::IpAddress(_));
    let is_of_its_kind = |name: &GeneralName| match name {
        GeneralName::IpAddress(_) => is_address,
        GeneralName::DnsName(_) => !is_address,
        _ => false,
    };
    if alternatives.is_some_and(|(_, names)| names.0.iter().any(is_of_its_kind)) {
        return false;
    }
    let mut attributes = contents.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(common) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else { return false };
    let common = String::from_utf8_lossy(common.value.value());
    let host = host.to_str();
    match common.strip_prefix("*.").filter(|_| !is_address) {
        Some(domain) => host.split_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(domain)),
        None => common.eq_ignore_ascii_case(&host),
    }
}
