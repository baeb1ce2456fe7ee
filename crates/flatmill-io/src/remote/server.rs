//! One connection for each login, made when it is needed and made again when it was lost.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use flatmill_core::error::Error;
use socket2::{SockRef, TcpKeepalive};

use super::session::Session;

/// A firewall may have dropped a connection that idled longer, and without a word: asking would wait for the time-out.
const TRUSTED_IDLE: Duration = Duration::from_secs(30);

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
    pub key: Option<PathBuf>,
    pub passphrase: Option<String>,
    pub known_hosts: Option<PathBuf>,
    pub connect_timeout: Duration,
    pub timeout: Duration,
    /// The URL's start, for messages.
    pub shown: String,
    pub shown_without_user: String,
    /// What stands before and after a path in a later command, with `${NAME}` for each secret.
    pub typed: (String, String),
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

    /// Keep-alive probes hold a control connection open while a long transfer leaves it silent.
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

    fn connect(&self) -> io::Result<Box<dyn Session>> {
        match self.scheme {
            #[cfg(feature = "ftp")]
            Scheme::Ftp | Scheme::Ftps => Ok(Box::new(super::ftp::Ftp::connect(self)?)),
            #[cfg(feature = "sftp")]
            Scheme::Sftp => Ok(Box::new(super::sftp::Sftp::connect(self)?)),
            #[allow(unreachable_patterns)]
            _ => Err(ErrorKind::Unsupported.into()),
        }
    }
}

pub struct Connection {
    pub login: Login,
    /// The connection, and when it was last used.
    idle: Mutex<Option<(Box<dyn Session>, Instant)>>,
}

impl Connection {
    pub fn new(login: Login) -> Connection {
        Connection { login, idle: Mutex::new(None) }
    }

    /// Does `work` once, on a connection that has just answered. A failure closes the connection.
    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Session) -> io::Result<T>) -> io::Result<T> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let recent = idle.take().filter(|(_, since)| since.elapsed() < TRUSTED_IDLE);
        let alive = recent.and_then(|(mut session, _)| session.ping().is_ok().then_some(session));
        let mut session = alive.map_or_else(|| self.login.connect(), Ok).map_err(explained)?;
        let done = work(&mut *session).map_err(explained)?;
        *idle = Some((session, Instant::now()));
        Ok(done)
    }
}

/// A socket's error in plain words. Above all it is no longer a broken pipe, which would end a run quietly.
pub fn explained(error: io::Error) -> io::Error {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
    io::Error::other(Error::stopped(match error.kind() {
        TimedOut | WouldBlock => "the server did not answer in time (`?timeout=SECONDS` in the URL sets the limit)",
        BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => "the connection was lost",
        _ => return error,
    }))
}
