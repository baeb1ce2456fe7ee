//! Where settled records go.

pub mod text;
