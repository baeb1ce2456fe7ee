//! FTP, plain or with TLS.

mod control;
mod folders;
mod tls;

use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::time::{Duration, SystemTime};

use jiff::tz::Offset;
use suppaftp::{DataStream, FtpError, TlsStream};

use super::session::{Found, Session, split};
pub(super) use control::Ftp;
use control::{BUFFER, OPENING, failure, is_accepted, lacks_command, receive};
use folders::{Listing, closed_folder, means_nothing_there};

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
        if is_accepted(self.control.cwd(path).map_err(failure))? {
            return self.leave().map(|()| Some(Found::Folder));
        }
        let (folder, name) = split(path);
        // A listing may leave out a hidden file, but asking for its time of change still finds it.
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
            Listing { names, incomplete: Some(incomplete) } if !names.is_empty() => Err(incomplete),
            _ => Ok(None),
        }
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        match self.enter(folder)? {
            Some(refused) if means_nothing_there(&refused) || self.is_file(folder, &refused) => Ok(Vec::new()),
            // A server may leave a forbidden folder out of the listing above it.
            Some(refused) => Err(closed_folder(folder, &refused)),
            None => {
                let Listing { names, incomplete } = self.list_and_leave()?;
                incomplete.map_or(Ok(names), Err)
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
        self.end_transfer(copied, || data.finish())
    }

    fn upload(&mut self, path: &str, from: &mut dyn Read) -> io::Result<()> {
        let mut data = self.control.put_with_stream(path).map_err(failure)?;
        let copied = io::copy(&mut BufReader::with_capacity(BUFFER, from), &mut data).and_then(|_| data.flush());
        if let (Ok(()), DataStream::Ssl(tls)) = (&copied, data.get_mut()) {
            // This read receives a TLS session ticket, which the next data connection needs to prove that it is ours.
            let tls = tls.mut_ref();
            tls.conn.send_close_notify();
            _ = tls.flush().and_then(|()| tls.sock.shutdown(Shutdown::Write)).and_then(|()| tls.read(&mut [0]));
        }
        self.end_transfer(copied, || data.finish())
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.control.rename(from, to).map_err(failure)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.control.rm(path).map_err(failure)
    }

    fn create_folder(&mut self, path: &str) -> io::Result<()> {
        self.control.mkdir(path).map_err(failure)
    }
}
