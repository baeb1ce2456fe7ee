//! What the formats share whose inputs are tables: Arrow batches, whose values come with their types.
//!
//! A block of such an input has no bytes of its own. Its notes hold slices of the batches, and its cutter hands each
//! value on as it is where that suits the field, and otherwise as a cell of text.

mod blocks;
mod columns;
mod cut;
mod layout;
mod notes;
mod row_text;
mod values;

pub use blocks::TableBlocks;
pub use layout::{TableField, TableLayout, TableRecord, WantedColumn, free_key};
pub use row_text::ROW_TOO_LARGE;
pub use values::number_text_field;
