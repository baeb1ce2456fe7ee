//! FTP, plain or with explicit TLS.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use flatmill_core::problem::show::Quoted;
use jiff::tz::Offset;
use rustls::{ClientConfig, RootCertStore};
use suppaftp::types::FileType;
use suppaftp::{DataStream, FtpError, FtpResult, Mode, RustlsFtpStream, Status, TlsStream};

use super::server::{Login, Scheme};
use super::session::{Found, Session, is_refusal, refusal, split};

const BUFFER: usize = 256 << 10;
const MAX_LISTING: u64 = 64 << 20;
const OPENING: &[Status] = &[Status::AboutToSend, Status::AlreadyOpen];
/// What servers say of a listing that lacks names, in a reply whose code says that all went well.
const INCOMPLETE: [&str; 6] = ["truncated", "failed to open", "can't open", "out of memory", "denied", "too many"];

pub struct Ftp {
    control: RustlsFtpStream,
    /// The login's folder, which is the working folder between calls.
    home: String,
    timeout: Duration,
}

#[derive(Default)]
struct Listing {
    names: Vec<String>,
    /// Why names are missing, if the server said that some are.
    flaw: Option<io::Error>,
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

    /// The names in the working folder. Servers would read an argument of `NLST` as a glob or as options.
    fn names_here(&mut self) -> io::Result<Listing> {
        let mut bytes = Vec::new();
        let reply = match self.receive_listing(&mut bytes) {
            Err(error) if bytes.is_empty() && means_nothing_there(&error) => return Ok(Listing::default()),
            reply => reply?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let names = text.lines().map(|name| name.strip_prefix("./").unwrap_or(name).into()).collect();
        let flaw = means_incomplete(&reply)
            .then(|| io::Error::other(format!("the folder's listing is not whole: {}", refusal(&reply))));
        Ok(Listing { names, flaw })
    }

    /// Gives all lines of the completion reply.
    fn receive_listing(&mut self, into: &mut Vec<u8>) -> io::Result<String> {
        let (_, mut data) = self.control.custom_data_command("NLST", OPENING).map_err(failure)?;
        if let Err(error) = receive(&mut data, MAX_LISTING, into) {
            return self.conclude(Err(error), || data.finish()).map(|()| String::new());
        }
        // A server may hold back its reply until the data connection is closed.
        if let DataStream::Ssl(tls) = data.get_mut() {
            tls.mut_ref().conn.send_close_notify();
            _ = tls.mut_ref().flush();
        }
        _ = data.get_ref().get_ref().shutdown(Shutdown::Write);
        let reply = self.completion_reply();
        if reply.as_ref().is_err_and(|error| !is_refusal(error)) {
            // Finishing the transfer would wait for a reply.
            _ = self.control.get_ref().shutdown(Shutdown::Both);
        }
        match data.finish() {
            // This is the answer to the last `NOOP`.
            Ok(()) | Err(FtpError::UnexpectedResponse(_)) => reply,
            Err(error) => reply.and(Err(failure(error))),
        }
    }

    /// The library keeps the words of a completion reply to itself, but gives whatever reply comes after a command.
    /// So this sends a `NOOP`, and leaves the answer to that for the transfer to read in the other's place.
    fn completion_reply(&mut self) -> io::Result<String> {
        let expected = [Status::ClosingDataConnection, Status::RequestedFileActionOk, Status::CommandOk];
        let start = Instant::now();
        while start.elapsed() < self.timeout {
            let reply = self.control.custom_command("NOOP", &expected).map_err(failure)?;
            if reply.status != Status::CommandOk {
                return Ok(String::from_utf8_lossy(&reply.body).into());
            }
            // The server answered the `NOOP` first.
            thread::sleep(Duration::from_millis(20));
        }
        Err(ErrorKind::TimedOut.into())
    }

    /// The listing of a folder that has just been entered, which is then left.
    fn list_and_leave(&mut self) -> io::Result<Listing> {
        let listing = self.names_here();
        if listing.as_ref().err().is_none_or(is_refusal) {
            self.leave()?;
        }
        listing
    }

    /// Makes `folder` the working folder, or gives the server's refusal.
    fn try_enter(&mut self, folder: &str) -> io::Result<Option<io::Error>> {
        match if folder.is_empty() { Ok(()) } else { self.control.cwd(folder).map_err(failure) } {
            Err(error) if is_refusal(&error) => Ok(Some(error)),
            entered => entered.map(|()| None),
        }
    }

    /// Makes `folder` the working folder, or gives the refusal of one that is not there.
    /// It is an error if this folder or one above it is there but cannot be entered.
    fn enter(&mut self, folder: &str) -> io::Result<Option<io::Error>> {
        let Some(refused) = self.try_enter(folder)? else { return Ok(None) };
        if self.is_file(folder, &refused) || !self.seems_there(folder, &refused)? {
            return Ok(Some(refused));
        }
        // Another program may have made it just now.
        match self.try_enter(folder)? {
            Some(refused) => Err(closed_folder(folder, &refused)),
            None => Ok(None),
        }
    }

    fn is_file(&mut self, path: &str, refused: &io::Error) -> bool {
        if refused.to_string().to_lowercase().contains("not a directory") {
            return true;
        }
        match self.control.size(path) {
            Err(FtpError::UnexpectedResponse(reply)) if lacks_command(reply.status) => self.control.mdtm(path).is_ok(),
            size => size.is_ok(),
        }
    }

    /// Many servers refuse a missing folder and a forbidden one alike. The listing above tells them apart, and where
    /// that cannot, the words of the refusal must.
    fn seems_there(&mut self, folder: &str, refused: &io::Error) -> io::Result<bool> {
        let (parent, name) = split(folder.trim_end_matches('/'));
        if name.is_empty() {
            return Ok(true);
        }
        if self.enter(parent)?.is_some() {
            return Ok(false);
        }
        let is_forbidden = !means_nothing_there(refused);
        match self.list_and_leave() {
            Ok(listing) if listing.has(name) => Ok(true),
            Ok(listing) => Ok(is_forbidden && (listing.flaw.is_some() || name.starts_with('.'))),
            Err(error) if is_refusal(&error) => Ok(is_forbidden),
            Err(error) => Err(error),
        }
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

impl Listing {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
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

fn closed_folder(folder: &str, refused: &io::Error) -> io::Error {
    io::Error::other(format!("the folder {} cannot be entered: {refused}", Quoted(folder)))
}

/// Some servers repeat the folder's name in quotes, and that may hold any word.
fn means_incomplete(reply: &str) -> bool {
    let mut unquoted = reply.lines().flat_map(|line| line.split('"').step_by(2)).map(str::to_lowercase);
    unquoted.any(|words| INCOMPLETE.iter().any(|word| words.contains(word)))
}

/// One code serves for a folder that is missing, empty or forbidden. Only the words tell the last apart.
fn means_nothing_there(error: &io::Error) -> bool {
    let words = error.to_string().to_lowercase();
    is_refusal(error)
        && (words.contains(": 550") || words.contains(": 450 no files"))
        && !["denied", "permi", "privilege", "can't check"].iter().any(|word| words.contains(word))
}
