//! Tells the files that are not text by their first bytes, so that they are named and not read as text.
//!
//! A mainframe record may start with any bytes. So where a format's mark is short, the header behind it must hold too.

mod kind;
mod pgp;
mod screened;
mod signatures;
#[cfg(test)]
mod tests;

pub use kind::Foreign;
pub use pgp::pgp_armour_in;
pub use screened::Screened;
pub use signatures::{HEAD_BYTES, is_pgp_message};
