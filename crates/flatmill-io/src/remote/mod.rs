//! FTP, FTPS and SFTP servers as stores. Each file is copied whole to or from a local temporary file.

// A build without a protocol still reads its URLs, in order to refuse them.
#![cfg_attr(not(all(feature = "ftp", feature = "sftp")), allow(dead_code))]

mod connection;
#[cfg(feature = "ftp")]
mod ftp;
mod login;
mod server;
mod session;
#[cfg(feature = "sftp")]
mod sftp;
mod upload;
mod url;

pub use login::Login;
pub use url::{Expand, decode, is_url};
