//! The engine's integration tests. They are one program, so that they are linked once and run side by side.

mod batches;
mod common;
mod damage;
mod delimited;
mod documents;
mod edi;
mod java_dates;
mod json;
mod mainframe;
mod preprocess;
mod rendering;
mod twin;
mod xml;
