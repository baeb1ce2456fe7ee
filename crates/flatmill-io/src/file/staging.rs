//! What every store's unpublished file can do.

use std::io::{self, Write};
use std::path::Path;

use super::access::Access;
use crate::context::Context;

/// A file on its way to a store. Dropping it leaves the store as it was.
pub trait Staging: Write + Send {
    /// Narrows the file's permissions to what `access` allows.
    fn restrict(&mut self, _access: Access) -> io::Result<()> {
        Ok(())
    }

    /// Makes all that was written safe in the store, still unseen. Nothing can be written after it.
    fn finish(&mut self, context: &Context<'_>) -> io::Result<()>;

    /// Releases a finished file's handle, so that any number of files can wait to be published.
    fn close(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Puts the finished file in place of whatever is at its path.
    fn publish(&mut self) -> io::Result<()>;

    /// Publishes the finished file as `path`, which is in the same folder, unless that name is taken.
    /// In that case it gives `false`, and may be called again with another name.
    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool>;
}
