//! What `sslmode` and the other parameters of TLS ask for, with libpq's meanings.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::SupportedProtocolVersion;
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::settings::Settings;
use super::{client_certificate, user_files};
use crate::tls::{NameCheck, Trust, client_builder, read_pem};

pub(super) struct Tls {
    /// How to connect at the first attempt.
    pub first: SslMode,
    /// What to try if the server refuses the first.
    pub second: Option<SslMode>,
    pub connector: MakeRustlsConnect,
}

impl Tls {
    /// No file is read if TLS will not be used, as when all hosts are Unix sockets.
    pub(super) fn new(settings: &Settings, has_only_sockets: bool) -> Result<Tls, String> {
        let mode = mode(settings)?;
        let (first, second) = match mode {
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        };
        if settings.get("sslnegotiation") == Some("direct") && first != SslMode::Require {
            return Err("`sslnegotiation=direct` needs an `sslmode` of require, verify-ca or verify-full".into());
        }
        let (trust, certificate) = match mode == "disable" || has_only_sockets {
            true => (None, None),
            false => (trust(settings, mode)?, client_certificate::read(settings)?),
        };
        let builder = client_builder(trust, versions(settings)?)?;
        let mut config = match certificate {
            Some(certificate) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certificate))),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = settings.get("sslsni") != Some("0");
        // A server takes a direct handshake only with this.
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(Tls { first, second, connector: MakeRustlsConnect::new(config) })
    }
}

fn mode(settings: &Settings) -> Result<&str, String> {
    let trusts_system = settings.get("sslrootcert") == Some("system");
    let is_required = settings.get("requiressl") == Some("1");
    match settings.get("sslmode") {
        Some("verify-full") | None if trusts_system => Ok("verify-full"),
        // Anyone can have a certificate from a public authority, so it proves nothing without the name.
        _ if trusts_system => Err("`sslrootcert=system` needs `sslmode=verify-full`".into()),
        Some("disable" | "allow" | "prefer") if is_required => {
            Err(settings.refusal("requiressl", "asks for TLS, but `sslmode` does not"))
        }
        Some(mode) => Ok(mode),
        None if is_required => Ok("require"),
        None => Ok("prefer"),
    }
}

/// Gives `None` if any certificate is accepted.
fn trust(settings: &Settings, mode: &str) -> Result<Option<Trust>, String> {
    let file = match settings.get("sslrootcert") {
        Some("system") => None,
        named => named.map(PathBuf::from).or_else(|| user_files::for_tls("root.crt")),
    };
    let mut lists = named_revocation_lists(settings)?;
    if lists.is_empty() && file.is_some() {
        lists.extend(user_files::for_tls("root.crl"));
    }
    let mut trust = match (mode, file) {
        ("verify-full", None) => Trust::system(),
        ("verify-full", Some(file)) => Trust::file(&file, NameCheck::All)?,
        (_, Some(file)) => Trust::file(&file, NameCheck::None)?,
        ("verify-ca", None) => return Err("`sslmode=verify-ca` needs a file as `sslrootcert`".into()),
        (_, None) if lists.is_empty() => return Ok(None),
        (_, None) => return Err("a revocation list needs a file as `sslrootcert`".into()),
    };
    if trust.certificates.is_empty() {
        return Err("no root certificate was found; name a PEM file as `sslrootcert`".into());
    }
    for file in lists {
        trust.revocation_lists.extend(read_pem(&file, "revocation list")?);
    }
    Ok(Some(trust))
}

/// The file `sslcrl`, and those in `sslcrldir` that `openssl rehash` has named `HASH.r0`, `HASH.r1` and so on.
fn named_revocation_lists(settings: &Settings) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    if let Some(folder) = settings.get("sslcrldir") {
        let pattern = format!("{}/*.r[0-9]*", glob::Pattern::escape(folder));
        files.extend(glob::glob(&pattern).into_iter().flatten().flatten());
        if files.is_empty() {
            return Err(settings.refusal("sslcrldir", "has no revocation list that `openssl rehash` has named"));
        }
    }
    files.extend(settings.file("sslcrl"));
    Ok(files)
}

fn versions(settings: &Settings) -> Result<&'static [&'static SupportedProtocolVersion], String> {
    static NEWEST_FIRST: [&SupportedProtocolVersion; 2] = [&TLS13, &TLS12];
    let is = |name, version: &str| settings.get(name).is_some_and(|own| own.eq_ignore_ascii_case(version));
    match (is("ssl_min_protocol_version", "TLSv1.3"), is("ssl_max_protocol_version", "TLSv1.2")) {
        (true, true) => Err("`ssl_min_protocol_version` is above `ssl_max_protocol_version`".into()),
        (true, false) => Ok(&NEWEST_FIRST[..1]),
        (false, true) => Ok(&NEWEST_FIRST[1..]),
        (false, false) => Ok(&NEWEST_FIRST),
    }
}
