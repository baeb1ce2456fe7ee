//! The first bytes of a file, which are all that a preview reads.

use std::io::{self, Read};

pub(crate) struct FileStart {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether the text goes on after these bytes.
    pub is_cut: bool,
    /// Whether other texts follow it in an archive.
    pub has_others: bool,
}

/// Where a [`FileStart`] is cut, reading fails with this, so that the engine never takes the cut for the file's end.
#[derive(Debug)]
pub(super) struct CutOff;

impl FileStart {
    pub(crate) fn reader(&self) -> impl Read {
        self.bytes.chain(CutOff.take(self.is_cut.into()))
    }
}

impl CutOff {
    pub(super) fn caused(error: &(dyn std::error::Error + 'static)) -> bool {
        let mut causes = std::iter::successors(Some(error), |error| error.source());
        causes.any(|cause| cause.downcast_ref().and_then(io::Error::get_ref).is_some_and(|inner| inner.is::<CutOff>()))
    }
}

impl Read for CutOff {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(CutOff))
    }
}

impl std::fmt::Display for CutOff {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a preview reads no further")
    }
}

impl std::error::Error for CutOff {}
