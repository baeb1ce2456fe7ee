//! The flatmill engine. This crate is internal and may change in any release: depend on `flatmill`.

pub mod encoding;
pub mod pool;
pub mod sink;
pub mod value;
