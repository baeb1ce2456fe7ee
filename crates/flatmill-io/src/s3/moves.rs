//! Moves an object in a store that can only copy and delete, so that it ends with one name whatever happens.
//!
//! 1. A copy is prepared, which nobody sees.
//! 2. A *note* is put beside the original. It names the original's version and the copy's upload.
//! 3. Every other note about the original is settled.
//! 4. If the original is still there, the copy is completed. This is the moment of the move.
//! 5. The original is deleted, unless it has been replaced, and then the note.
//!
//! To *settle* a note is to abort its upload, and to do step 5 if that came too late. Any run may do so at any time,
//! and need not know whether the note's own run is alive. Of two runs that move one object, at least one sees the
//! other's note, so they never both complete a copy.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::copy::prepare_copy;
use super::failure::{Cause, Failure, unless_missing};
use super::key::Key;
use super::listing::list;
use super::multipart::{IfTaken, Ticket};
use super::object::{Object, Version, delete};
use super::request::Request;
use crate::context::Context;
use crate::file::{HIDDEN_PREFIX, HIDDEN_SUFFIX};

/// How often a move begins anew, because another run has settled it or the original was replaced.
const ATTEMPTS: u32 = 8;
/// Two runs that keep settling each other's notes pause for a random time, up to this for each attempt so far.
const PAUSE_MILLISECONDS: u32 = 100;

#[derive(Serialize, Deserialize)]
struct Note {
    original: Key,
    version: Version,
    copy: Ticket,
}

fn start_of_names() -> String {
    format!("{HIDDEN_PREFIX}move-")
}

impl Note {
    fn key(&self) -> Key {
        self.original.folder().join(&format!("{}{}{HIDDEN_SUFFIX}", start_of_names(), self.copy.mark))
    }

    /// The notes in a folder, but for the one at `own`.
    fn all_in(client: &Client, folder: &Key, own: Option<&Key>) -> io::Result<Vec<Note>> {
        let mut notes = Vec::new();
        for listed in list(client, folder, &start_of_names(), &Context::default())? {
            let key = folder.join(&listed.name.to_string_lossy());
            if Some(&key) == own {
                continue;
            }
            let Some(answer) = unless_missing(client.send(Request::new(Method::GET, &key)))? else { continue };
            // One that was copied here speaks of an object in another folder, which is none of this folder's business.
            notes.extend(serde_json::from_slice(&answer.body).ok().filter(|note: &Note| note.key() == key));
        }
        Ok(notes)
    }

    fn put(&self, client: &Client) -> Result<(), Failure> {
        // A run that could not end the move must not begin it.
        if !client.may_delete.load(Relaxed) {
            delete(client, &self.key()).map_err(|failure| failure.during("a move needs the right to delete"))?;
            client.may_delete.store(true, Relaxed);
        }
        let json = serde_json::to_vec(self).expect("it holds only texts");
        client.send(Request::new(Method::PUT, &self.key()).body(json)).map(drop)
    }

    /// Gives whether the object has moved.
    fn settle(&self, client: &Client) -> Result<bool, Failure> {
        let has_moved = self.copy.decide(client)?;
        if has_moved { self.finish(client) } else { delete(client, &self.key()) }.map(|()| has_moved)
    }

    fn finish(&self, client: &Client) -> Result<(), Failure> {
        self.version.delete_at(client, &self.original)?;
        delete(client, &self.key())
    }

    /// Steps 2 and 3. It fails if the original is no longer there.
    fn claim(&self, client: &Client) -> io::Result<()> {
        self.put(client)?;
        for other in Note::all_in(client, &self.original.folder(), Some(&self.key()))? {
            if other.original == self.original || other.copy.key == self.original {
                other.settle(client)?;
            }
        }
        if self.version.is_at(client, &self.original)? { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

/// Settles every note in a folder.
pub(super) fn settle_all(client: &Client, folder: &Key) -> io::Result<()> {
    for note in Note::all_in(client, folder, None)? {
        note.settle(client).map_err(|failure| failure.during("a move that was cut off cannot be settled"))?;
    }
    Ok(())
}

/// False if `to` is taken.
pub(super) fn move_object(client: &Arc<Client>, from: &Key, to: &Key) -> io::Result<bool> {
    for attempt in 1..=ATTEMPTS {
        match try_to_move(client, &Object::get(client, from)?, to) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let pause = getrandom::u32().unwrap_or_default() % (attempt * PAUSE_MILLISECONDS);
                std::thread::sleep(Duration::from_millis(pause.into()));
            }
            outcome => return outcome,
        }
    }
    Err(io::Error::other("another run or its sender keeps changing it; run again"))
}

/// Fails with `NotFound` if the original is not that object any more, or another run has settled the move.
fn try_to_move(client: &Arc<Client>, original: &Object, to: &Key) -> io::Result<bool> {
    let as_missing = |failure: Failure| match failure.cause {
        Cause::Unmet => Failure { cause: Cause::Missing, ..failure },
        _ => failure,
    };
    let mut copy = prepare_copy(client, original, to).map_err(as_missing)?;
    let note = Note { original: original.key.clone(), version: original.version.clone(), copy: copy.ticket.clone() };
    let completed = note.claim(client).and_then(|()| Ok(copy.complete(IfTaken::GiveWay)?));
    if let Ok(true) = completed {
        return Ok(note.finish(client).map(|()| true)?);
    }
    // If this fails too, the note stays for the next run.
    if note.settle(client).unwrap_or(false) { Ok(true) } else { completed }
}
