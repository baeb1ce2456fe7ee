//! Decides which files are PGP messages, and opens those.

use std::io;
use std::path::Path;

use flatmill_core::file::{SharedFile, has_armour_extension, has_pgp_extension};
use flatmill_core::foreign::{HEAD_BYTES, is_pgp_message};
use flatmill_io::file::Packing;
use flatmill_io::pgp::{Keys, Signature};
use flatmill_io::store::{Context, Location};

/// Many plain files are named `.asc`, so only the other two extensions promise a message.
fn is_message(file: &SharedFile, path: &Path) -> io::Result<bool> {
    let is_promised = has_pgp_extension(path) && !has_armour_extension(path);
    Ok(is_promised || is_pgp_message(file)?)
}

/// What is inside an input and how that is packed, once it has passed every check. `None` if it is no PGP message.
pub(crate) fn decrypted_input(
    file: &SharedFile,
    path: &Path,
    keys: &Keys,
    context: &Context<'_>,
) -> io::Result<Option<(SharedFile, Packing)>> {
    if !is_message(file, path)? {
        let unsigned = || io::Error::other("it is not a signed PGP message, and the job names a `signer`");
        return if keys.has_signers() { Err(unsigned()) } else { Ok(None) };
    }
    let contents = keys.decrypt(file, Signature::Checked, &|| context.check_transfer())?;
    let packing = Packing::inside_message(path, &contents.first_bytes(HEAD_BYTES)?);
    Ok(Some((contents, packing)))
}

/// Opens a file that a run has written, such as a reject file's reasons, and decrypts it if it was encrypted.
pub(crate) fn open_own(location: &Location, context: &Context<'_>) -> io::Result<SharedFile> {
    let file = location.open(context)?;
    match context.keys() {
        _ if !has_pgp_extension(location.path()) => Ok(file),
        Some(keys) => keys.decrypt(&file, Signature::Unchecked, &|| context.check_transfer()),
        None => Err(io::Error::other("it is encrypted, and the job has no `secret_key` in [pgp]")),
    }
}
