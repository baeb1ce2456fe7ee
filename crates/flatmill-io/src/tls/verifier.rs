//! Checks a server's certificate. It is trusted if it is one of the trusted certificates itself, or leads to one.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WantsClientCert, WebPkiServerVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    SupportedProtocolVersion,
};
use webpki::RawPublicKeyEntity;

use super::certificate::{check_alternative_names, check_dates, has_common_name, is_self_issued, public_key};

/// What a server's certificate is checked against.
#[derive(Debug)]
pub(crate) struct Trust {
    pub certificates: Vec<CertificateDer<'static>>,
    /// With any of these, each certificate of the server's chain needs a current list from its issuer.
    pub revocation_lists: Vec<CertificateRevocationListDer<'static>>,
    pub name_check: NameCheck,
    /// The system's authorities must give alternative names, since only those are held to an issuer's constraints.
    is_the_systems: bool,
}

/// Which certificates must name the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameCheck {
    All,
    /// All but one that is itself among the trusted.
    Issued,
    None,
}

impl Trust {
    /// The system's certificates, or else those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    pub(crate) fn system() -> Trust {
        let certificates = rustls_native_certs::load_native_certs().certs;
        Trust { certificates, revocation_lists: Vec::new(), name_check: NameCheck::All, is_the_systems: true }
    }

    pub(crate) fn file(file: &Path, name_check: NameCheck) -> Result<Trust, String> {
        let certificates = read_pem(file, "certificate")?;
        Ok(Trust { certificates, revocation_lists: Vec::new(), name_check, is_the_systems: false })
    }
}

/// The things of one kind in a PEM file, of which there must be at least one.
pub(crate) fn read_pem<T: PemObject>(file: &Path, kind: &str) -> Result<Vec<T>, String> {
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read the {kind} {}: {error}", file.display()))?;
    // The library's error may quote a line, and the file may hold a private key too.
    let found = T::pem_slice_iter(&bytes).collect::<Result<Vec<_>, _>>().ok();
    found.filter(|found| !found.is_empty()).ok_or_else(|| format!("{} holds no {kind} in PEM form", file.display()))
}

/// The start of a client's configuration. With no `trust`, any certificate is accepted.
pub(crate) fn client_builder(
    trust: Option<Trust>,
    versions: &[&'static SupportedProtocolVersion],
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, String> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is slow to build")]
    let provider = Arc::new(ring::default_provider());
    let chains = trust.as_ref().map(|trust| chain_verifier(trust, &provider)).transpose()?.flatten();
    let verifier = Verifier { trust, chains, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_protocol_versions(versions);
    Ok(builder.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}

/// Gives `None` if no trusted certificate can be an issuer.
fn chain_verifier(trust: &Trust, provider: &Arc<CryptoProvider>) -> Result<Option<Arc<WebPkiServerVerifier>>, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trust.certificates.iter().cloned());
    if roots.is_empty() {
        return Ok(None);
    }
    let builder = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), Arc::clone(provider));
    let built = builder.with_crls(trust.revocation_lists.iter().cloned()).enforce_revocation_expiration().build();
    built.map(Some).map_err(|error| format!("cannot use a revocation list, which must be of version 2: {error}"))
}

#[derive(Debug)]
struct Verifier {
    trust: Option<Trust>,
    chains: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Checks all but the name of a certificate that is not itself among the trusted.
    fn check_chain(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), rustls::Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext, UnknownIssuer};
        match self.chains.as_ref().ok_or(UnknownIssuer)?.verify_server_cert(own, chain, host, &[], now) {
            // The library looks at the name last, once the chain has passed.
            Ok(_) | Err(rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => Ok(()),
            // The library would object to its form, though it only needs to be named.
            Err(_) if is_self_issued(own) => Err(UnknownIssuer.into()),
            Err(error) => Err(error),
        }
    }
}

type SignatureCheck = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        // Only the check of a chain consults revocation lists.
        let is_listed = trust.revocation_lists.is_empty() && trust.certificates.iter().any(|trusted| trusted == own);
        if is_listed {
            check_dates(own, now)?;
        } else {
            self.check_chain(own, chain, host, now)?;
        }
        let needs_name = trust.name_check == NameCheck::All || trust.name_check == NameCheck::Issued && !is_listed;
        let is_named_commonly = (is_listed || !trust.is_the_systems) && has_common_name(own, host);
        if needs_name && !is_named_commonly {
            check_alternative_names(own, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    /// rustls has no check by the bare key for this version. A scheme may stand for several algorithms here.
    fn verify_tls12_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> SignatureCheck {
        let key = public_key(own)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;
        let of_scheme = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| algorithms.iter());
        match algorithms.any(|algorithm| key.verify_signature(*algorithm, text, signed.signature()).is_ok()) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> SignatureCheck {
        verify_tls13_signature_with_raw_key(text, &public_key(own)?, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
