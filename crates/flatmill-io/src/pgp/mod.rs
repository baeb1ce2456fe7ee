//! OpenPGP: a run's keys, and the messages that it opens and writes with them.

#[cfg(not(feature = "pgp"))]
mod absent;
#[cfg(feature = "pgp")]
mod damage;
#[cfg(feature = "pgp")]
mod decompress;
#[cfg(feature = "pgp")]
mod decrypt;
#[cfg(feature = "pgp")]
mod encrypt;
#[cfg(feature = "pgp")]
mod key_file;
#[cfg(feature = "pgp")]
mod keys;
mod settings;
#[cfg(feature = "pgp")]
mod validity;
#[cfg(feature = "pgp")]
mod verify;

#[cfg(not(feature = "pgp"))]
pub use absent::Keys;
#[cfg(feature = "pgp")]
pub use keys::Keys;
pub use settings::{Audience, KeyFiles, Signature};
