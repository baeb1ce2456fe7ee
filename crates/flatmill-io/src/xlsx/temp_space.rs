//! Checks that there is room for the rows of a workbook.
//!
//! The xlsx library keeps each sheet's rows in a temporary file, and panics if a write to that file fails. It writes
//! a row only when the next one begins, so there is time to check for the usual causes and give an error instead.

use std::io;
use std::path::Path;

use flatmill_core::file::has_pgp_extension;
use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

/// Free space is looked up again after this many bytes, since other programs use the disk too.
const LOOK_AGAIN_BYTES: u64 = 1 << 20;
/// Room for earlier rows that are still in the library's buffers.
const MARGIN_BYTES: u64 = 64 << 10;

/// The most that a workbook in memory may take as XML.
const MEMORY_BYTES: u64 = 256 << 20;

/// Where a workbook's rows wait until it is packed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowPlace {
    Disk,
    /// The library's temporary files are plain text, so a workbook that will be encrypted has none.
    Memory,
}

impl RowPlace {
    /// The place that suits a workbook which is written to `path`.
    pub fn for_file(path: &Path) -> RowPlace {
        if has_pgp_extension(path) { RowPlace::Memory } else { RowPlace::Disk }
    }
}

pub(super) struct TempSpace {
    place: RowPlace,
    /// The largest file that this process may write.
    file_size_limit: u64,
    /// How many more bytes may be claimed before free space is looked up again.
    allowance: u64,
}

impl TempSpace {
    pub(super) fn new(place: RowPlace) -> TempSpace {
        let allowance = if place == RowPlace::Memory { MEMORY_BYTES } else { 0 };
        TempSpace { place, file_size_limit: system::file_size_limit().unwrap_or(u64::MAX), allowance }
    }

    pub(super) fn add_sheet<'w>(&self, workbook: &'w mut Workbook) -> Result<&'w mut Worksheet, XlsxError> {
        match self.place {
            RowPlace::Disk => workbook.add_worksheet_with_constant_memory(),
            RowPlace::Memory => Ok(workbook.add_worksheet()),
        }
    }

    /// Fails unless there is room for `bytes` more, which bring one of the files to `file_size`.
    pub(super) fn claim(&mut self, bytes: u64, file_size: u64) -> io::Result<()> {
        if self.place == RowPlace::Memory {
            let why = "an encrypted workbook is built in memory, and this one passes the limit of 256 MiB; write CSV";
            self.allowance = self.allowance.checked_sub(bytes).ok_or_else(|| io::Error::other(why))?;
            return Ok(());
        }
        if bytes > self.allowance {
            let free = system::free_bytes().unwrap_or(u64::MAX).saturating_sub(MARGIN_BYTES);
            self.allowance = free.min(bytes + LOOK_AGAIN_BYTES);
        }
        if bytes > self.allowance || file_size > self.file_size_limit {
            return Err(no_room());
        }
        self.allowance -= bytes;
        Ok(())
    }
}

pub(super) fn no_room() -> io::Error {
    io::Error::other(format!("the workbook cannot be built; see that {} has room", std::env::temp_dir().display()))
}

#[cfg(unix)]
mod system {
    use rustix::process::{Resource, geteuid, getrlimit};

    pub(super) fn file_size_limit() -> Option<u64> {
        getrlimit(Resource::Fsize).current
    }

    /// Gives `None` if the file system does not report its size.
    pub(super) fn free_bytes() -> Option<u64> {
        let disk = rustix::fs::statvfs(std::env::temp_dir()).ok().filter(|disk| disk.f_blocks > 0)?;
        // Some blocks are reserved for root.
        let blocks = if geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
        Some(blocks.saturating_mul(disk.f_frsize))
    }
}

#[cfg(not(unix))]
mod system {
    pub fn file_size_limit() -> Option<u64> {
        None
    }

    pub fn free_bytes() -> Option<u64> {
        None
    }
}
