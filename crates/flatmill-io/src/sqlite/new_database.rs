//! A database that does not exist yet: built aside, and given its name only when whole.
//!
//! SQLite opens files only by name. So the database is built in a scratch file, which is unlinked as soon as SQLite
//! has it open, so that a kill leaves nothing behind. An unlinked file cannot be given a name again, so the finished
//! database is copied to a [`Staged`] file.

use std::fs;
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tempfile::{Builder, NamedTempFile};

use super::connection::connect;
use crate::file::{HIDDEN_PREFIX, HIDDEN_SUFFIX, Staged, Staging, resolve};

pub(super) struct NewDatabase {
    scratch: NamedTempFile,
    staged: Staged,
    target: PathBuf,
}

impl NewDatabase {
    pub(super) fn create(path: &Path) -> io::Result<NewDatabase> {
        let staged = Staged::create(path)?;
        let target = resolve(path);
        // The journal of a database that was deleted would be played into the new one, and corrupt it.
        for suffix in ["-journal", "-wal"] {
            let mut journal = target.clone().into_os_string();
            journal.push(suffix);
            match fs::remove_file(journal) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed?,
            }
        }
        let scratch = Builder::new()
            .prefix(HIDDEN_PREFIX)
            .suffix(HIDDEN_SUFFIX)
            .tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(NewDatabase { scratch, staged, target })
    }

    pub(super) fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = connect(self.scratch.path())?;
        connection.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        // Where an open file cannot be removed, it goes when `self` is dropped.
        _ = fs::remove_file(self.scratch.path());
        Ok(connection)
    }

    /// Copies and syncs what was committed to the scratch file.
    pub(super) fn stage(&mut self) -> io::Result<()> {
        io::copy(&mut BufReader::with_capacity(1 << 20, self.scratch.as_file()), &mut self.staged)?;
        self.staged.sync()
    }

    /// Gives the database its name. Gives `false` if the path has been taken meanwhile.
    pub(super) fn publish(&mut self) -> io::Result<bool> {
        self.staged.publish_as_new(&self.target)
    }
}
