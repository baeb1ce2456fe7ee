//! Files and binary outputs for flatmill. This crate is internal and may change in any release: depend on `flatmill`.

pub mod arrow;
mod context;
pub mod database;
pub mod file;
mod guard;
pub mod parquet;
pub mod pgp;
pub mod postgres;
pub mod remote;
pub mod rows;
#[cfg_attr(not(feature = "s3"), path = "s3/absent.rs")]
pub mod s3;
#[cfg(test)]
mod samples;
mod sql;
pub mod sqlite;
pub mod store;
pub mod table;
#[cfg(any(feature = "ftp", feature = "postgres", feature = "s3"))]
mod tls;
pub mod xlsx;
