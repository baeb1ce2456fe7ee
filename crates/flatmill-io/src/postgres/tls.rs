//! What `sslmode` and `sslrootcert` ask for, with libpq's meanings.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::url::Url;

pub(super) struct Tls {
    /// How to connect at the first attempt.
    pub first: SslMode,
    /// What to try if the server refuses the first.
    pub second: Option<SslMode>,
    pub connector: MakeRustlsConnect,
}

impl Tls {
    pub(super) fn new(url: &Url) -> Result<Tls, String> {
        let named = url.get("sslrootcert");
        let system = named.as_deref() == Some("system");
        let mode = url.get("sslmode").unwrap_or_else(|| if system { "verify-full" } else { "prefer" }.into());
        let (first, second) = match mode.as_str() {
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, None),
            _ => return Err("`sslmode` is disable, allow, prefer, require, verify-ca or verify-full".into()),
        };
        let roots = root_certificates(&mode, named)?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is slow to build")]
        let provider = ring::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .expect("ring supports them")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(CertificateVerifier {
                roots,
                checks_host_name: mode == "verify-full",
                algorithms,
            }))
            .with_no_client_auth();
        Ok(Tls { first, second, connector: MakeRustlsConnect::new(config) })
    }
}

/// The authorities that may sign the server's certificate. Gives `None` if any certificate is accepted.
fn root_certificates(mode: &str, named: Option<String>) -> Result<Option<RootCertStore>, String> {
    let system = named.as_deref() == Some("system");
    let usual = || Some(settings_folder()?.join("root.crt")).filter(|file| file.exists());
    let file = named.map(PathBuf::from).or_else(usual).filter(|_| !system);
    let roots = match (mode, file) {
        ("verify-full", None) => Some(rustls_native_certs::load_native_certs().certs),
        // Anyone can have a certificate from a public authority, so it proves nothing without the name.
        _ if system => return Err("`sslrootcert=system` needs `sslmode=verify-full`".into()),
        ("verify-ca", None) => return Err("`sslmode=verify-ca` needs a file as `sslrootcert`".into()),
        ("disable", _) | (_, None) => None,
        (_, Some(file)) => {
            let read = CertificateDer::pem_file_iter(&file).and_then(Iterator::collect);
            Some(read.map_err(|error| format!("cannot read the root certificate {file:?}: {error}"))?)
        }
    };
    let roots = roots.map(|certificates: Vec<_>| {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates);
        store
    });
    if roots.as_ref().is_some_and(RootCertStore::is_empty) {
        return Err("no root certificate was found; name a PEM file as `sslrootcert`".into());
    }
    Ok(roots)
}

/// Checks the chain only if there are roots, and the host's name only if asked.
#[derive(Debug)]
struct CertificateVerifier {
    roots: Option<RootCertStore>,
    checks_host_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type SignatureCheck = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for CertificateVerifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&own, roots, chain, now, self.algorithms.all)?;
            if self.checks_host_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> SignatureCheck {
        verify_tls12_signature(text, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> SignatureCheck {
        verify_tls13_signature(text, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Where PostgreSQL's own clients keep a user's certificates.
fn settings_folder() -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql"));
    }
    Some(std::env::home_dir()?.join(".postgresql"))
}
