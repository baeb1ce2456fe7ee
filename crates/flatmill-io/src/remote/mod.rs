//! FTP, FTPS and SFTP servers as stores. Each file is copied whole to or from a local temporary file.

// A build without a protocol still reads its URLs, in order to refuse them.
#![cfg_attr(not(all(feature = "ftp", feature = "sftp")), allow(dead_code))]

#[cfg(feature = "ftp")]
mod ftp;
mod server;
mod session;
#[cfg(feature = "sftp")]
mod sftp;
mod store;
mod upload;
mod url;

pub use server::Login;
pub(crate) use store::Server;
pub use url::{Expand, decode, is_url};
