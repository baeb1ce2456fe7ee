//! What a run asks of its keys.

use std::ffi::OsString;
use std::path::PathBuf;

/// A job's `[pgp]`, with its paths resolved and its passphrase read.
pub struct KeyFiles {
    pub secret_key: Option<PathBuf>,
    pub passphrase: Option<OsString>,
    pub signers: Vec<PathBuf>,
    pub recipients: Vec<PathBuf>,
    /// Whether the secret key counts as a signer too, as it does for the reject files that it has signed.
    pub trusts_own_key: bool,
}

/// Who can read a file that is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Recipients,
    /// The secret key too, since a later run reads the file.
    RecipientsAndSelf,
}

/// Whether a message must be signed by one of the signers, if there are any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signature {
    Checked,
    Unchecked,
}
