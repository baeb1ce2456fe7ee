//! An output that is sent while it is written, and appears whole or not at all.

use std::io::{self, Write};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, ErrorKind};
use reqwest::Method;

use super::client::{Client, SENDING_BYTES};
use super::copy::prepare_copy;
use super::failure::{Cause, Failure};
use super::key::Key;
use super::multipart::{IfTaken, MOST_PARTS, Multipart, random_mark};
use super::object::Object;
use super::request::Request;
use crate::context::Context;
use crate::file::{HIDDEN_PREFIX, HIDDEN_SUFFIX};
use crate::store::Staging;

const FIRST_PART_BYTES: u64 = 8 << 20;
/// Parts double in size after this many, so that several terabytes fit in [`MOST_PARTS`].
const PARTS_OF_ONE_SIZE: usize = 1000;

/// Dropping it aborts.
pub(super) struct Upload {
    client: Arc<Client>,
    target: Key,
    /// It is bound to its key. If the final name is still open, that is a hidden one, from which the file is copied.
    multipart: Multipart,
    /// The bytes of the next part.
    part: Vec<u8>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Writing,
    /// A part was lost, so the rest must never be published.
    Failed,
    Finished,
}

impl Upload {
    /// Asks the store at once, so that a wrong key does not wait for the end of the run.
    pub(super) fn to(client: Arc<Client>, target: Key) -> io::Result<Upload> {
        Upload::begin(client, &target.clone(), target)
    }

    /// One that may be published under any name in the folder of `target`.
    pub(super) fn near(client: Arc<Client>, target: Key) -> io::Result<Upload> {
        let hidden = target.folder().join(&format!("{HIDDEN_PREFIX}{}{HIDDEN_SUFFIX}", random_mark()));
        Upload::begin(client, &hidden, target)
    }

    fn begin(client: Arc<Client>, key: &Key, target: Key) -> io::Result<Upload> {
        let multipart = Multipart::begin(&client, key, &[])?;
        Ok(Upload { client, target, multipart, part: Vec::new(), stage: Stage::Writing })
    }

    fn hidden_key(&self) -> Option<&Key> {
        Some(&self.multipart.ticket.key).filter(|key| **key != self.target)
    }

    fn part_size(&self) -> usize {
        usize::try_from(part_size(self.multipart.part_count())).unwrap_or(usize::MAX)
    }

    /// Does a step of sending, after whose failure nothing more is sent.
    fn send(&mut self, step: impl FnOnce(&mut Upload) -> Result<(), Failure>) -> io::Result<()> {
        step(self).map_err(|failure| {
            self.stage = Stage::Failed;
            if failure.cause == Cause::Cut { failure.during("the upload was cut") } else { failure }.into()
        })
    }

    fn send_part(&mut self) -> Result<(), Failure> {
        if self.multipart.part_count() == MOST_PARTS {
            return Err(Failure::unusable("it is larger than an object can be"));
        }
        let part = mem::take(&mut self.part);
        let room = self.client.sending.clone().acquire_many_owned(part.len().min(SENDING_BYTES) as u32);
        let room = self.client.runtime().block_on(room);
        self.multipart.add_part(|request| request.body(part), room)
    }

    fn send_rest(&mut self) -> Result<(), Failure> {
        if !self.part.is_empty() || self.multipart.part_count() == 0 {
            self.send_part()?;
        }
        self.multipart.wait_for_parts()?;
        if self.hidden_key().is_some() {
            self.multipart.complete(IfTaken::Replace)?;
        }
        self.stage = Stage::Finished;
        Ok(())
    }

    fn publish_as(&mut self, key: &Key, if_taken: IfTaken) -> io::Result<bool> {
        if self.stage != Stage::Finished {
            return Err(io::Error::other("the file is not in the store"));
        }
        let completed = match self.hidden_key() {
            Some(hidden) => prepare_copy(&self.client, &Object::get(&self.client, hidden)?, key)?.complete(if_taken),
            None if *key == self.target => self.multipart.complete(if_taken),
            None => return Err(io::Error::other("another run has just taken its name; run again")),
        };
        completed.map_err(|failure| if failure.is_in_doubt { unconfirmed(failure) } else { failure.into() })
    }
}

/// The size of the part that follows `sent` others.
fn part_size(sent: usize) -> u64 {
    FIRST_PART_BYTES << (sent / PARTS_OF_ONE_SIZE)
}

fn unconfirmed(cause: Failure) -> io::Error {
    let message = "its upload was not confirmed (look whether it is in the bucket before a retry)";
    io::Error::other(Error::new(ErrorKind::Unconfirmed, message).because(io::Error::from(cause)))
}

impl Staging for Upload {
    fn finish(&mut self, context: &Context<'_>) -> io::Result<()> {
        context.check_transfer()?;
        match self.stage {
            Stage::Writing => self.send(Upload::send_rest),
            Stage::Failed => Err(io::Error::other("a part of it was lost")),
            Stage::Finished => Ok(()),
        }
    }

    fn publish(&mut self) -> io::Result<()> {
        self.publish_as(&self.target.clone(), IfTaken::Replace).map(drop)
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        self.publish_as(&Key::of(path)?, IfTaken::GiveWay)
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stage != Stage::Writing {
            return Err(io::Error::other("its upload has ended"));
        }
        let part_size = self.part_size();
        let count = bytes.len().min(part_size - self.part.len());
        // Only the first part grows little by little, since most files are small.
        if self.part.is_empty() && self.multipart.part_count() > 0 {
            self.part.reserve_exact(part_size);
        }
        self.part.extend_from_slice(&bytes[..count]);
        if self.part.len() == part_size {
            self.send(Upload::send_part)?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(hidden) = self.hidden_key().filter(|_| self.stage != Stage::Writing) {
            self.client.runtime().block_on(self.client.tidy(&Request::new(Method::DELETE, hidden)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_tebibytes_fit_in_parts_that_amazon_takes() {
        assert!((0..MOST_PARTS).map(part_size).sum::<u64>() > 5 << 40);
        assert!(part_size(MOST_PARTS - 1) <= 5 << 30);
    }
}
