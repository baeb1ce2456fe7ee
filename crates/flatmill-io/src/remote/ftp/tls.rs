//! The TLS of FTPS, and what to do when its handshake fails.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use rustls::CertificateError;
use suppaftp::RustlsConnector;

use crate::remote::login::Login;
use crate::remote::session::is_refusal;
use crate::tls::{NameCheck, Trust, client_builder};

/// Each connection gets its own configuration, so that its data connections resume its own TLS session.
pub(super) fn connector(login: &Login) -> io::Result<RustlsConnector> {
    let trust = match &login.certificate {
        // The file is for this one server, so its own certificate proves more than a name would.
        Some(file) => Trust::file(file, NameCheck::Issued).map_err(io::Error::other)?,
        None => Trust::system(),
    };
    let builder = client_builder(Some(trust), rustls::DEFAULT_VERSIONS).map_err(io::Error::other)?;
    Ok(Arc::new(builder.with_no_client_auth()).into())
}

/// A server that wants implicit TLS is silent until the handshake.
pub(super) fn no_greeting(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::TimedOut | ErrorKind::WouldBlock => io::Error::other(
            "the server did not answer in time: if it wants implicit TLS, add `?tls=implicit` to the URL, and if it \
             is slow, `?timeout=SECONDS`",
        ),
        _ => error,
    }
}

/// Adds to the error of a handshake what the user can do about it.
pub(super) fn with_advice(error: io::Error, login: &Login) -> io::Error {
    if is_refusal(&error) {
        return io::Error::other(format!("ftps:// needs TLS, which is not on offer: {error}"));
    }
    let advice = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(fault)) => certificate_advice(fault, login),
        Some(rustls::Error::InvalidMessage(_)) if login.has_implicit_tls => {
            "if the server wants explicit TLS, write `?tls=explicit` in the URL".into()
        }
        Some(_) => "the server must speak TLS 1.2 or 1.3".into(),
        None => return error,
    };
    io::Error::other(format!("TLS failed: {error} ({advice})"))
}

fn certificate_advice(fault: &CertificateError, login: &Login) -> String {
    use CertificateError::{ExpiredContext, NotValidForName, NotValidForNameContext, NotValidYetContext};
    const NAME_IT: &str = "get the server's own certificate from its owner, and name it as `?certificate=FILE`";
    match (fault, &login.certificate) {
        (ExpiredContext { .. }, _) => "ask the server's owner to renew it".into(),
        (NotValidYetContext { .. }, _) => "check this machine's clock".into(),
        (NotValidForName | NotValidForNameContext { .. }, _) => {
            format!("call the server by a name that the certificate has, or {NAME_IT}")
        }
        (_, Some(file)) => {
            format!("{} holds neither this certificate nor its issuer: ask the server's owner", file.display())
        }
        (_, None) if std::env::var_os("SSL_CERT_FILE").is_some() => {
            format!("the file that SSL_CERT_FILE names holds neither this certificate nor its issuer: {NAME_IT}")
        }
        (_, None) => format!("the system does not trust its issuer: {NAME_IT}"),
    }
}
