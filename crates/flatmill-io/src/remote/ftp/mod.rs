//! FTP, plain or with explicit TLS.

mod folders;

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::tz::Offset;
use rustls::{ClientConfig, RootCertStore};
use suppaftp::types::FileType;
use suppaftp::{DataStream, FtpError, FtpResult, Mode, RustlsFtpStream, Status, TlsStream};

use super::server::{Login, Scheme};
use super::session::{Found, Session, is_refusal, refusal, split};
use folders::{Listing, closed_folder, means_nothing_there};

const BUFFER: usize = 256 << 10;
const OPENING: &[Status] = &[Status::AboutToSend, Status::AlreadyOpen];

pub struct Ftp {
    control: RustlsFtpStream,
    /// The login's folder, which is the working folder between calls.
    home: String,
    timeout: Duration,
}

impl Ftp {
    pub fn connect(login: &Login) -> io::Result<Ftp> {
        let (connect_timeout, timeout) = (login.connect_timeout, login.timeout);
        let socket = limited(login.dial()?, timeout)?;
        let peer = socket.peer_addr()?.ip();
        // Only the port is taken from a passive reply, whatever host that names.
        let data = move |offered: SocketAddr| {
            let socket = TcpStream::connect_timeout(&SocketAddr::new(peer, offered.port()), connect_timeout);
            socket.and_then(|socket| limited(socket, timeout)).map_err(|why| {
                let message = format!("cannot open a passive data connection to port {}: {why}", offered.port());
                FtpError::ConnectionError(io::Error::other(message))
            })
        };
        let mut control = RustlsFtpStream::connect_with_stream(socket).map_err(failure)?.passive_stream_builder(data);
        control.set_mode(if peer.is_ipv6() { Mode::ExtendedPassive } else { Mode::Passive });
        if login.scheme == Scheme::Ftps {
            control = control.into_secure(suppaftp::RustlsConnector::from(tls()?), &login.host).map_err(tls_failure)?;
        }
        let user = if login.user.is_empty() { "anonymous" } else { &login.user };
        control.login(user, login.password.as_deref().unwrap_or_default()).map_err(|error| match error {
            // The reply's text may repeat the password.
            FtpError::UnexpectedResponse(reply) => io::Error::other(format!(
                "the server refused the login with code {}: check the user and the password, and whether it needs ftps://",
                reply.status.code()
            )),
            error => failure(error),
        })?;
        control.transfer_type(FileType::Binary).map_err(failure)?;
        // A server that always speaks UTF-8 says 202.
        let agreed = [Status::CommandOk, Status::CommandNotImplemented];
        answered(control.custom_command("OPTS UTF8 ON", &agreed).map(drop).map_err(failure))?;
        let home = control.pwd().map_err(failure)?.replace("\"\"", "\"");
        Ok(Ftp { control, home, timeout })
    }

    /// Reads a transfer's last reply, which says more than a broken data connection does.
    fn conclude(&self, copied: io::Result<()>, finish: impl FnOnce() -> FtpResult<()>) -> io::Result<()> {
        match copied.as_ref().map_err(io::Error::kind) {
            Ok(()) | Err(ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => finish().map_err(failure).and(copied),
            Err(_) => {
                // Dropping the transfer would wait for a reply.
                _ = self.control.get_ref().shutdown(Shutdown::Both);
                copied
            }
        }
    }

    fn leave(&mut self) -> io::Result<()> {
        self.control.cwd(&self.home).map_err(failure)
    }
}

impl Session for Ftp {
    fn ping(&mut self) -> io::Result<()> {
        self.control.noop().map_err(failure)
    }

    fn find(&mut self, path: &str) -> io::Result<Option<Found>> {
        if path.is_empty() {
            return Ok(Some(Found::Folder));
        }
        let tells_sizes = match self.control.size(path) {
            Ok(size) => return Ok(Some(Found::File(Some(size as u64)))),
            Err(FtpError::UnexpectedResponse(reply)) if reply.status.code() >= 500 => !lacks_command(reply.status),
            Err(error) => return Err(failure(error)),
        };
        if answered(self.control.cwd(path).map_err(failure))? {
            return self.leave().map(|()| Some(Found::Folder));
        }
        let (folder, name) = split(path);
        // A listing may leave out hidden names, which the time of a file's last change still gives away.
        if !tells_sizes && self.control.mdtm(path).is_ok() {
            return Ok(Some(Found::File(None)));
        }
        if self.enter(folder)?.is_some() {
            return Ok(None);
        }
        if tells_sizes {
            return self.leave().map(|()| None);
        }
        match self.list_and_leave()? {
            listing if listing.has(name) => Ok(Some(Found::File(None))),
            // A drop box shows no name at all.
            Listing { names, flaw: Some(flaw) } if !names.is_empty() => Err(flaw),
            _ => Ok(None),
        }
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        match self.enter(folder)? {
            Some(refused) if means_nothing_there(&refused) || self.is_file(folder, &refused) => Ok(Vec::new()),
            // A server may leave a forbidden folder out of the listing above it.
            Some(refused) => Err(closed_folder(folder, &refused)),
            None => {
                let Listing { names, flaw } = self.list_and_leave()?;
                flaw.map_or(Ok(names), Err)
            }
        }
    }

    fn modified(&mut self, path: &str) -> io::Result<Option<SystemTime>> {
        match self.control.mdtm(path) {
            Ok(time) => {
                let seconds = Offset::UTC.to_timestamp(time).ok().and_then(|time| time.as_second().try_into().ok());
                Ok(seconds.map(|seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)))
            }
            Err(FtpError::ConnectionError(error)) => Err(error),
            Err(_) => Ok(None),
        }
    }

    fn download(&mut self, path: &str, into: &mut dyn Write) -> io::Result<()> {
        let (_, mut data) = self.control.custom_data_command(format!("RETR {path}"), OPENING).map_err(failure)?;
        let copied = receive(&mut data, u64::MAX, into);
        self.conclude(copied, || data.finish())
    }

    fn upload(&mut self, path: &str, from: &mut dyn Read) -> io::Result<()> {
        let mut data = self.control.put_with_stream(path).map_err(failure)?;
        let copied = io::copy(&mut BufReader::with_capacity(BUFFER, from), &mut data).and_then(|_| data.flush());
        if let (Ok(()), DataStream::Ssl(tls)) = (&copied, data.get_mut()) {
            // Reading takes in the session ticket with which the next data connection shows that it is ours.
            let tls = tls.mut_ref();
            tls.conn.send_close_notify();
            _ = tls.flush().and_then(|()| tls.sock.shutdown(Shutdown::Write)).and_then(|()| tls.read(&mut [0]));
        }
        self.conclude(copied, || data.finish())
    }

    fn rename(&mut self, from: &str, to: &str, _replace: bool) -> io::Result<()> {
        self.control.rename(from, to).map_err(failure)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.control.rm(path).map_err(failure)
    }

    fn create_folder(&mut self, path: &str) -> io::Result<()> {
        self.control.mkdir(path).map_err(failure)
    }
}

/// Copies what comes over a data connection.
fn receive(data: &mut dyn Read, limit: u64, into: &mut dyn Write) -> io::Result<()> {
    match io::copy(&mut BufReader::with_capacity(BUFFER, data.take(limit)), into) {
        Ok(count) if count == limit => Err(io::Error::other("the folder's listing is longer than 64 MiB")),
        // Many servers close TLS without notice. The reply and the size say whether all has come.
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
        copied => copied.map(drop),
    }
}

fn limited(socket: TcpStream, timeout: Duration) -> io::Result<TcpStream> {
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    Ok(socket)
}

/// Each connection gets its own, so that its data connections resume its own TLS session.
fn tls() -> io::Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is slow to build")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

fn tls_failure(error: FtpError) -> io::Error {
    match failure(error) {
        error if is_refusal(&error) => io::Error::other(format!("ftps:// needs TLS, which is not on offer: {error}")),
        error if error.kind() == ErrorKind::InvalidData => io::Error::other(format!(
            "TLS failed: {error} (the certificate must name this host, and its issuer must be among the system's \
             or in the file that SSL_CERT_FILE names)"
        )),
        error => error,
    }
}

fn failure(error: FtpError) -> io::Error {
    match error {
        FtpError::ConnectionError(error) if is_refusal(&error) => io::Error::other(error),
        FtpError::ConnectionError(error) => error,
        FtpError::UnexpectedResponse(reply) => match refusal(&String::from_utf8_lossy(&reply.body)) {
            // A server that is shutting down says nothing about the last command.
            answer if reply.status.code() < 400 || reply.status == Status::NotAvailable => io::Error::other(answer),
            answer => answer,
        },
        error => io::Error::other(error),
    }
}

/// Whether the server said yes or no.
fn answered(outcome: io::Result<()>) -> io::Result<bool> {
    outcome.map(|()| true).or_else(|error| if is_refusal(&error) { Ok(false) } else { Err(error) })
}

fn lacks_command(status: Status) -> bool {
    matches!(status, Status::BadCommand | Status::NotImplemented)
}
