//! Files and binary outputs for flatmill. This crate is internal and may change in any release: depend on `flatmill`.

pub mod arrow;

pub mod file;

pub mod parquet;

#[cfg(test)]
mod samples;

mod sql;

pub mod sqlite;

pub mod xlsx;
