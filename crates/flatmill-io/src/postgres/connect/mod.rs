//! Finds the server and logs in, by the rules of libpq, which `psql` uses.

mod client_certificate;
mod driver;
mod hosts;
mod login;
mod methods;
mod password;
mod service;
mod session;
mod settings;
mod socket;
mod tls;
mod user_files;

pub(super) use driver::{Driver, Timeout};
pub(super) use session::open_session;
pub(super) use settings::Settings;
