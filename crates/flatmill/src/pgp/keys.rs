//! Finds the keys that a job names.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::Pgp;
use flatmill_io::pgp::{KeyFiles, Keys};

use crate::endpoint::expand;

/// Who made a run's inputs, and so who must have signed them if the job names a `signer`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputOrigin {
    Sender,
    /// They are reject files, which the job's own key signed and either side may have corrected.
    SenderOrSelf,
    /// They are the user's own tables or lists, which need no signature.
    User,
}

/// `None` if the job names no key. Its paths are relative to `folder`.
pub(crate) fn load_keys(settings: &Pgp, folder: &Path, origin: InputOrigin) -> Result<Option<Arc<Keys>>> {
    if !settings.opens_inputs() && !settings.can_encrypt() {
        return Ok(None);
    }
    let resolve = |written: &String| {
        // It is not quoted, since it may be a secret key.
        if written.contains("-----BEGIN") || written.contains("://") {
            return Err(Error::invalid("[pgp] takes the path of a key's local file, and neither the key nor a URL"));
        }
        let path = expand(Path::new(written))?;
        match path.to_string_lossy().contains("-----BEGIN") {
            true => Err(Error::invalid(format!("{written} in [pgp] must hold the path of a key's file, not the key"))),
            false => Ok(folder.join(path)),
        }
    };
    let signers = settings.signer.iter().filter(|_| origin != InputOrigin::User);
    let files = KeyFiles {
        secret_key: settings.secret_key.as_ref().map(resolve).transpose()?,
        passphrase: settings.passphrase_variable().unwrap_or_default().map(passphrase).transpose()?,
        signers: signers.map(resolve).collect::<Result<_>>()?,
        recipients: settings.recipients.iter().map(resolve).collect::<Result<_>>()?,
        trusts_own_key: origin == InputOrigin::SenderOrSelf,
    };
    Ok(Some(Arc::new(Keys::load(&files)?)))
}

fn passphrase(name: &str) -> Result<OsString> {
    let unset =
        || Error::invalid(format!("`passphrase` in [pgp] is the environment variable {name:?}, which is not set"));
    std::env::var_os(name).ok_or_else(unset)
}
