//! The certificate and the key with which the client proves who it is.

use std::path::Path;

use pkcs8::{EncryptedPrivateKeyInfoRef, SecretDocument};
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::sign::CertifiedKey;

use super::settings::Settings;
use super::user_files;
use crate::tls::{public_key, read_pem};

const ENCRYPTED_START: &str = "-----BEGIN ENCRYPTED PRIVATE KEY-----";
const ENCRYPTED_END: &str = "-----END ENCRYPTED PRIVATE KEY-----";
const CONVERT: &str = "convert it with `openssl pkcs8 -topk8 -v2 aes256`";

/// Gives `None` if the user has no certificate.
pub(super) fn read(settings: &Settings) -> Result<Option<CertifiedKey>, String> {
    let file = settings.file("sslcert").or_else(|| user_files::for_tls("postgresql.crt"));
    let Some(file) = file.filter(|_| settings.get("sslcertmode") != Some("disable")) else { return Ok(None) };
    let chain: Vec<CertificateDer<'static>> = read_pem(&file, "certificate")?;
    let key_file = settings.file("sslkey").or_else(|| user_files::for_tls("postgresql.key"));
    let key_file = key_file.ok_or_else(|| format!("{} has no key; name its file as `sslkey`", file.display()))?;
    let key = any_supported_type(&read_key(&key_file, settings.get("sslpassword"))?).map_err(|_| {
        format!("the key {} is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519", key_file.display())
    })?;
    // The library's own comparison refuses a certificate of version 1, which `openssl x509 -req` may make.
    if key.public_key() != public_key(&chain[0]).ok() {
        return Err(format!("{} is not the key of the certificate {}", key_file.display(), file.display()));
    }
    Ok(Some(CertifiedKey::new(chain, key)))
}

fn read_key(file: &Path, password: Option<&str>) -> Result<PrivateKeyDer<'static>, String> {
    let bytes = user_files::read_private(file, true)?;
    let text = String::from_utf8_lossy(&bytes);
    let encrypted = text.find(ENCRYPTED_START).and_then(|start| text[start..].split_inclusive(ENCRYPTED_END).next());
    let key = match (encrypted, password) {
        (Some(pem), Some(password)) => decrypt(pem, password),
        (Some(_), None) => Err("is encrypted; give its passphrase as `sslpassword=${NAME}`".into()),
        _ if text.contains("Proc-Type: 4,ENCRYPTED") => Err(format!("is encrypted in an old form; {CONVERT}")),
        _ => {
            let as_der = || PrivateKeyDer::try_from(bytes.clone()).ok();
            PrivateKeyDer::from_pem_slice(&bytes).ok().or_else(as_der).ok_or("holds no private key".into())
        }
    };
    key.map_err(|why: String| format!("the key file {} {why}", file.display()))
}

fn decrypt(pem: &str, password: &str) -> Result<PrivateKeyDer<'static>, String> {
    let (_, document) = SecretDocument::from_pem(pem).map_err(|_| "is damaged")?;
    let encrypted = EncryptedPrivateKeyInfoRef::try_from(document.as_bytes())
        .map_err(|_| format!("is encrypted in a form that is not supported; {CONVERT}"))?;
    let key = encrypted.decrypt(password).map_err(|_| "cannot be decrypted with this `sslpassword`")?;
    Ok(PrivatePkcs8KeyDer::from(key.as_bytes().to_vec()).into())
}
