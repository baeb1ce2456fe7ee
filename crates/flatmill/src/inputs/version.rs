//! Tells whether a file is still the one that was read.

use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, SystemTime};

use flatmill_core::file::SharedFile;
use flatmill_io::file::state_changed;
use flatmill_io::store::{Context, Location, Stamp};

use crate::hashing::sha256_of;

/// A file is recognised by this many bytes from its start, and as many from its end.
const SAMPLE_BYTES: u64 = 4 << 10;
/// A server gives times in seconds, so a file that was written this recently may change under the same stamp.
const UNSETTLED: Duration = Duration::from_secs(3);

/// A file as it was when it was opened.
#[derive(Clone)]
pub(crate) struct FileVersion {
    pub stamp: Option<Stamp>,
    size: u64,
    /// A digest of its size, its start and its end.
    pub sample: String,
    /// A time by which it had its present name and contents, if that is known.
    pub arrived: Option<SystemTime>,
    /// Whether it was old enough that any later write must change its stamp.
    is_settled: bool,
    /// Whether it was written to while it was read.
    pub is_torn: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileChange {
    None,
    /// It still starts with what was read, so a later run would read that again.
    Grown,
    /// Another file has its name.
    Replaced,
    Gone,
}

impl FileVersion {
    /// `file` holds the bytes that `stamp` speaks of. It is left at its start.
    pub(crate) fn of(file: &mut SharedFile, stamp: Option<Stamp>) -> io::Result<FileVersion> {
        let size = file.size()?;
        let age = stamp.and_then(|stamp| SystemTime::now().duration_since(stamp.modified?).ok());
        let sample = sample(file, size)?;
        file.rewind()?;
        // A file that is moved in keeps the time of its last write, but not that of its last change of state.
        let arrived = match stamp.filter(|stamp| stamp.node.is_some()) {
            Some(_) => file.metadata()?.as_ref().and_then(state_changed),
            None => stamp.and_then(|stamp| Some(stamp.modified? + UNSETTLED)),
        };
        Ok(FileVersion {
            arrived,
            stamp,
            size,
            sample,
            is_settled: age.is_some_and(|age| age > UNSETTLED),
            is_torn: false,
        })
    }

    /// How the file at `location` differs from it.
    pub(crate) fn change(&self, location: &Location, context: &Context<'_>) -> io::Result<FileChange> {
        let Some(stamp) = location.stamp()? else { return Ok(FileChange::Gone) };
        let has_same_stamp = self.stamp == Some(stamp);
        let has_same_tag = stamp.tag.is_some() && self.stamp.is_some_and(|own| own.tag == stamp.tag);
        if self.is_torn {
            return Ok(FileChange::Grown);
        } else if has_same_tag || has_same_stamp && self.is_settled {
            return Ok(FileChange::None);
        }
        let mut file = location.open(context)?;
        let size = file.size()?;
        Ok(match size >= self.size && sample(&mut file, self.size)? == self.sample {
            true if has_same_stamp && size == self.size => FileChange::None,
            true => FileChange::Grown,
            false => FileChange::Replaced,
        })
    }

    /// Whether it is still the file at `location`, to which it may have been moved. A server may give it a new time
    /// then.
    pub(crate) fn is_at(&self, location: &Location) -> io::Result<bool> {
        let found = location.stamp()?;
        let lasting = |stamp: Option<Stamp>| stamp.map(|stamp| (stamp.size, stamp.tag));
        Ok(if location.is_local() { found == self.stamp } else { lasting(found) == lasting(self.stamp) })
    }
}

/// A digest of both ends of a file's first `size` bytes.
fn sample(file: &mut SharedFile, size: u64) -> io::Result<String> {
    let mut bytes = size.to_le_bytes().to_vec();
    for start in [0, size.saturating_sub(SAMPLE_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        file.take(SAMPLE_BYTES.min(size)).read_to_end(&mut bytes)?;
    }
    sha256_of(&bytes[..])
}
