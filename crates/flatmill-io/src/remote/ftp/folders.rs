//! Enters and lists folders, and tells a missing or empty one from one that is forbidden or was listed only in part.

use std::io::{self, ErrorKind, Write};
use std::net::Shutdown;
use std::thread;
use std::time::{Duration, Instant};

use flatmill_core::problem::show::Quoted;
use suppaftp::{DataStream, FtpError, Status, TlsStream};

use super::control::{Ftp, OPENING, failure, lacks_command, receive};
use crate::remote::session::{is_refusal, refusal, split};

const MAX_LISTING: u64 = 64 << 20;
/// What servers say of a listing that lacks names, in a reply whose code says that all went well.
const INCOMPLETE: [&str; 6] = ["truncated", "failed to open", "can't open", "out of memory", "denied", "too many"];

#[derive(Default)]
pub(super) struct Listing {
    pub names: Vec<String>,
    /// Why names are missing, if the server said that some are.
    pub incomplete: Option<io::Error>,
}

impl Listing {
    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }
}

impl Ftp {
    /// The names in the working folder. Servers would read an argument of `NLST` as a glob or as options.
    fn names_here(&mut self) -> io::Result<Listing> {
        let mut bytes = Vec::new();
        let reply = match self.receive_listing(&mut bytes) {
            Err(error) if bytes.is_empty() && means_nothing_there(&error) => return Ok(Listing::default()),
            reply => reply?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let names = text.lines().map(|name| name.strip_prefix("./").unwrap_or(name).into()).collect();
        let incomplete = means_incomplete(&reply)
            .then(|| io::Error::other(format!("the folder's listing is not whole: {}", refusal(&reply))));
        Ok(Listing { names, incomplete })
    }

    /// Gives all lines of the completion reply.
    fn receive_listing(&mut self, into: &mut Vec<u8>) -> io::Result<String> {
        let (_, mut data) = self.control.custom_data_command("NLST", OPENING).map_err(failure)?;
        if let Err(error) = receive(&mut data, MAX_LISTING, into) {
            return self.end_transfer(Err(error), || data.finish()).map(|()| String::new());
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

    /// The text of the reply that ends a listing, which says whether names were left out.
    ///
    /// The library does not give that text when it finishes a transfer, but it does give the next reply after any
    /// command. So this sends a `NOOP` and takes the completion reply as its answer. The real answer to the `NOOP` is
    /// then read when the transfer is finished.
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
    pub(super) fn list_and_leave(&mut self) -> io::Result<Listing> {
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
    pub(super) fn enter(&mut self, folder: &str) -> io::Result<Option<io::Error>> {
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

    pub(super) fn is_file(&mut self, path: &str, refused: &io::Error) -> bool {
        if refused.to_string().to_lowercase().contains("not a directory") {
            return true;
        }
        match self.control.size(path) {
            Err(FtpError::UnexpectedResponse(reply)) if lacks_command(reply.status) => self.control.mdtm(path).is_ok(),
            size => size.is_ok(),
        }
    }

    /// Many servers refuse a missing folder and a forbidden one alike. The parent folder's listing tells them
    /// apart. Where that listing is refused or incomplete, the words of the refusal decide.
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
            Ok(listing) => Ok(is_forbidden && (listing.incomplete.is_some() || name.starts_with('.'))),
            Err(error) if is_refusal(&error) => Ok(is_forbidden),
            Err(error) => Err(error),
        }
    }
}

pub(super) fn closed_folder(folder: &str, refused: &io::Error) -> io::Error {
    io::Error::other(format!("the folder {} cannot be entered: {refused}", Quoted(folder)))
}

/// Whether a reply says that names are missing. Quoted text is ignored:
/// some servers repeat the folder's name in quotes, and that may hold any word.
fn means_incomplete(reply: &str) -> bool {
    let mut unquoted = reply.lines().flat_map(|line| line.split('"').step_by(2)).map(str::to_lowercase);
    unquoted.any(|words| INCOMPLETE.iter().any(|word| words.contains(word)))
}

/// Whether a refusal means a missing or empty folder. A forbidden one has the same code, so the words must tell.
pub(super) fn means_nothing_there(error: &io::Error) -> bool {
    let words = error.to_string().to_lowercase();
    is_refusal(error)
        && (words.contains(": 550") || words.contains(": 450 no files"))
        && !["denied", "permi", "privilege", "can't check"].iter().any(|word| words.contains(word))
}
