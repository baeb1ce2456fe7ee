//! The columns of a table: which values each holds unchanged, and how those are sent.
//!
//! `catalog.rs` finds a column's type. `scalar.rs` checks one value against it, with `number.rs`, `moment.rs`,
//! `interval.rs` and `json.rs`, and `shape.rs` takes an array, a range or a row apart for that. What only the server can
//! know is asked of it in `judge.rs`. `renderer.rs` does all this for a block's rows, and encodes them with `binary.rs`
//! or `text.rs`.

mod binary;
mod catalog;
mod filled;
mod interval;
mod json;
mod judge;
mod moment;
mod number;
mod renderer;
mod scalar;
mod shape;
mod text;

pub(super) use catalog::Catalog;
pub(super) use filled::FilledColumn;
pub(super) use judge::Judge;
pub(super) use moment::{Zone, zone_named};
pub(super) use renderer::{CopyFormat, CopyRenderer, TableColumns};
