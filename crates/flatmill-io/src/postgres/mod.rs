//! PostgreSQL as an output and an input. Without the `postgres` feature its URLs are still read, and refused when used.

#[cfg(not(feature = "postgres"))]
mod absent;
#[cfg(feature = "postgres")]
mod connect;
#[cfg(feature = "postgres")]
mod connection;
#[cfg(feature = "postgres")]
mod encode;
#[cfg(feature = "postgres")]
mod failure;
mod options;
mod parameters;
#[cfg(feature = "postgres")]
mod query;
#[cfg(feature = "postgres")]
mod replace;
#[cfg(feature = "postgres")]
mod sink;
#[cfg(feature = "postgres")]
mod table;
mod url;

#[cfg(not(feature = "postgres"))]
pub use absent::{open, query};
pub use options::Options;
pub use url::Url;
#[cfg(feature = "postgres")]
pub use {query::query, sink::open};
