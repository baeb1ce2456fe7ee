//! Encrypts a file if its name says so.

use std::io;
use std::path::Path;

use flatmill_core::file::{has_armour_extension, has_pgp_extension};
use flatmill_io::file::encrypting;
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Staging};

pub(crate) const NO_KEY: &str = "its name is that of a PGP message, and the job has no `recipients` in [pgp]";

/// The same file, encrypted if that is what `path` stands for.
pub(crate) fn encrypted_as_named(
    file: Box<dyn Staging>,
    path: &Path,
    audience: Audience,
    context: &Context<'_>,
) -> io::Result<Box<dyn Staging>> {
    if !has_pgp_extension(path) {
        return Ok(file);
    }
    let keys = context.keys().ok_or_else(|| io::Error::other(NO_KEY))?;
    encrypting(keys.clone(), file, audience, has_armour_extension(path))
}
