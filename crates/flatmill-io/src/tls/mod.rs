//! Which servers' certificates are trusted, for FTPS, S3 and PostgreSQL alike.

// Each of them uses only some of the choices.
#![cfg_attr(not(all(feature = "ftp", feature = "postgres")), allow(dead_code))]

mod certificate;
mod verifier;

pub(crate) use verifier::{NameCheck, Trust, client_builder};
#[cfg(feature = "postgres")]
pub(crate) use {certificate::public_key, verifier::read_pem};
