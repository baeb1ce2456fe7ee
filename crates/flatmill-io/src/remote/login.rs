//! Which server to reach, as whom, and how long to wait for it.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

/// How long a connection may be silent and still be trusted. After that, a firewall may have dropped it unannounced,
/// and a request on it would wait for the whole time-out.
pub(super) const TRUSTED_IDLE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    Ftp,
    Ftps,
    Sftp,
}

/// All of a URL but its path. It has no `Debug`, since it holds secrets.
#[derive(PartialEq, Eq)]
pub struct Login {
    pub scheme: Scheme,
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    /// Whether FTPS starts with the TLS handshake, in place of asking for it.
    pub has_implicit_tls: bool,
    /// The file of the certificates that FTPS trusts, in place of the system's.
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub passphrase: Option<String>,
    pub known_hosts: Option<PathBuf>,
    pub connect_timeout: Duration,
    pub timeout: Duration,
    /// The URL's start, for messages.
    pub shown: String,
    pub shown_without_user: String,
    /// What stands before the path when the URL is typed in a later command, with `${NAME}` for each secret.
    pub typed_start: String,
    /// What stands after the path there: `?` and the options, or nothing.
    pub typed_query: String,
}

impl Login {
    /// An FTP path starts at the login's folder, and an SFTP path at the root unless it begins with `~`.
    pub(super) fn server_path(&self, path: &Path) -> String {
        let path = path.to_string_lossy();
        match (self.scheme, path.strip_prefix("~/")) {
            (Scheme::Ftp | Scheme::Ftps, _) => path.into(),
            (Scheme::Sftp, Some(in_home)) => in_home.into(),
            (Scheme::Sftp, None) if path == "~" => String::new(),
            (Scheme::Sftp, None) => format!("/{path}"),
        }
    }

    pub fn account(&self) -> String {
        let protocol = if self.scheme == Scheme::Sftp { "sftp" } else { "ftp" };
        format!("{protocol}://{}@{}:{}", self.user, self.host, self.port)
    }

    /// Opens a socket to the server. Keep-alive probes hold it open while a long transfer leaves it silent.
    pub fn dial(&self) -> io::Result<TcpStream> {
        let failed =
            |why: io::Error| io::Error::other(format!("cannot connect to {} port {}: {why}", self.host, self.port));
        let mut outcome = Err(ErrorKind::NotFound.into());
        for address in (&*self.host, self.port).to_socket_addrs().map_err(failed)? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, self.connect_timeout));
        }
        let socket = outcome.map_err(failed)?;
        socket.set_nodelay(true)?;
        SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(TRUSTED_IDLE))?;
        Ok(socket)
    }
}
