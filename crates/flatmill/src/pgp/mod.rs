//! How a run uses the job's `[pgp]`: which inputs are opened with its keys, and which files are encrypted.

mod keys;
mod reading;
mod writing;

pub(crate) use keys::{InputOrigin, load_keys};
pub(crate) use reading::{decrypted_input, open_own};
pub(crate) use writing::{NO_KEY, encrypted_as_named};
