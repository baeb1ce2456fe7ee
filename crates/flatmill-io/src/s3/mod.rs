//! Amazon S3, and the servers that speak like it, as a store. Nothing passes through a local file.
//!
//! `object_store` finds the credentials, signs each request and sends it. The requests themselves are made here, since
//! its own cannot complete an upload or delete an object on a condition, copy more than 5 GB, or list an odd key.

mod client;
mod copy;
mod credentials;
mod download;
mod failure;
mod key;
mod listing;
mod moves;
mod multipart;
mod object;
mod request;
mod service;
mod settings;
mod transport;
mod unfinished;
mod upload;
mod url;

pub use unfinished::abort_uploads;
pub use url::split_url;
