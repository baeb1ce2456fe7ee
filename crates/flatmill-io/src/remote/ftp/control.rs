//! The control connection: logging in, ending a transfer, and reading the server's replies.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;

use suppaftp::types::FileType;
use suppaftp::{FtpError, FtpResult, Mode, RustlsFtpStream, Status};

use super::tls;
use crate::remote::login::{Login, Scheme};
use crate::remote::session::{is_refusal, refusal};

pub(super) const BUFFER: usize = 256 << 10;
/// The replies with which a server starts a transfer.
pub(super) const OPENING: &[Status] = &[Status::AboutToSend, Status::AlreadyOpen];

pub(crate) struct Ftp {
    pub(super) control: RustlsFtpStream,
    /// The login's folder, which is the working folder between calls.
    home: String,
    pub(super) timeout: Duration,
}

impl Ftp {
    pub(crate) fn connect(login: &Login) -> io::Result<Ftp> {
        let timeout = login.timeout;
        let mut control = open_control(login)?;
        let user = if login.user.is_empty() { "anonymous" } else { &login.user };
        control.login(user, login.password.as_deref().unwrap_or_default()).map_err(|error| match error {
            // The reply's text may repeat the password.
            FtpError::UnexpectedResponse(reply) => io::Error::other(format!(
                "the server refused the login with code {}: check the user and the password, and whether it needs ftps://",
                reply.status.code()
            )),
            error => failure(error),
        })?;
        if login.has_implicit_tls {
            // Some servers leave the data connections plain unless they are asked.
            for command in ["PBSZ 0", "PROT P"] {
                control.custom_command(command, &[Status::CommandOk]).map_err(failure)?;
            }
        }
        control.transfer_type(FileType::Binary).map_err(failure)?;
        // A server that always speaks UTF-8 says 202.
        let agreed = [Status::CommandOk, Status::CommandNotImplemented];
        is_accepted(control.custom_command("OPTS UTF8 ON", &agreed).map(drop).map_err(failure))?;
        let home = control.pwd().map_err(failure)?.replace("\"\"", "\"");
        Ok(Ftp { control, home, timeout })
    }

    /// Reads a transfer's last reply, which says more than a broken data connection does.
    pub(super) fn end_transfer(
        &self,
        copied: io::Result<()>,
        finish: impl FnOnce() -> FtpResult<()>,
    ) -> io::Result<()> {
        match copied.as_ref().map_err(io::Error::kind) {
            Ok(()) | Err(ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => finish().map_err(failure).and(copied),
            Err(_) => {
                // Dropping the transfer would wait for a reply.
                _ = self.control.get_ref().shutdown(Shutdown::Both);
                copied
            }
        }
    }

    /// Makes the login's folder the working folder again.
    pub(super) fn leave(&mut self) -> io::Result<()> {
        self.control.cwd(&self.home).map_err(failure)
    }
}

/// Connects to the server, and secures the connection if the URL asks for that.
fn open_control(login: &Login) -> io::Result<RustlsFtpStream> {
    let Login { connect_timeout, timeout, .. } = *login;
    let socket = with_timeouts(login.dial()?, timeout)?;
    let peer = socket.peer_addr()?.ip();
    // Only the port is taken from a passive reply, whatever host that names.
    let data = move |offered: SocketAddr| {
        let socket = TcpStream::connect_timeout(&SocketAddr::new(peer, offered.port()), connect_timeout);
        socket.and_then(|socket| with_timeouts(socket, timeout)).map_err(|why| {
            let message = format!("cannot open a passive data connection to port {}: {why}", offered.port());
            FtpError::ConnectionError(io::Error::other(message))
        })
    };
    let mut control = greet(socket, login)?.passive_stream_builder(data);
    control.set_mode(if peer.is_ipv6() { Mode::ExtendedPassive } else { Mode::Passive });
    Ok(control)
}

/// Reads the server's greeting, and makes the TLS handshake before or after it.
fn greet(socket: TcpStream, login: &Login) -> io::Result<RustlsFtpStream> {
    if login.scheme != Scheme::Ftps {
        return RustlsFtpStream::connect_with_stream(socket).map_err(failure);
    }
    let connector = tls::connector(login)?;
    let secured = if login.has_implicit_tls {
        RustlsFtpStream::connect_secure_implicit_with_stream(socket, connector, &login.host)
    } else {
        let plain = RustlsFtpStream::connect_with_stream(socket).map_err(|error| tls::no_greeting(failure(error)))?;
        plain.into_secure(connector, &login.host)
    };
    secured.map_err(|error| tls::with_advice(failure(error), login))
}

/// Copies what comes over a data connection.
pub(super) fn receive(data: &mut dyn Read, limit: u64, into: &mut dyn Write) -> io::Result<()> {
    match io::copy(&mut BufReader::with_capacity(BUFFER, data.take(limit)), into) {
        Ok(count) if count == limit => Err(io::Error::other("the folder's listing is longer than 64 MiB")),
        // Many servers close TLS without notice. The reply and the size say whether all has come.
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
        copied => copied.map(drop),
    }
}

fn with_timeouts(socket: TcpStream, timeout: Duration) -> io::Result<TcpStream> {
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    Ok(socket)
}

/// Converts the library's error, so that only the server's own refusal counts as one.
pub(super) fn failure(error: FtpError) -> io::Error {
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

/// Gives `true` if the server agreed and `false` if it refused. Any other error stays one.
pub(super) fn is_accepted(outcome: io::Result<()>) -> io::Result<bool> {
    outcome.map(|()| true).or_else(|error| if is_refusal(&error) { Ok(false) } else { Err(error) })
}

pub(super) fn lacks_command(status: Status) -> bool {
    matches!(status, Status::BadCommand | Status::NotImplemented)
}
