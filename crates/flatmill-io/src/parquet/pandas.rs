//! The note in a schema's metadata that keeps pandas from rounding integers.
//!
//! pandas makes floats of an integer column that has a null, unless the note asks for `Int64`.

use arrow_schema::{DataType, Schema};
use flatmill_core::value::Type;
use serde_json::json;

use super::column::Chunk;

/// A float holds every integer up to this size.
const EXACT_IN_A_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;

/// What a column's chunks have held so far.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnSummary {
    has_null: bool,
    /// Whether there was an integer that a float would round.
    has_long_integer: bool,
}

impl ColumnSummary {
    pub(super) fn add(&mut self, ty: Type, chunk: &Chunk) {
        self.has_null |= chunk.nulls > 0;
        if let (Type::Integer, Some((min, max))) = (ty, &chunk.bounds) {
            let mut bounds = [min, max].into_iter().filter_map(|bound| bound.plain.first_chunk());
            self.has_long_integer |= bounds.any(|&bytes| i64::from_le_bytes(bytes).unsigned_abs() > EXACT_IN_A_FLOAT);
        }
    }

    pub(super) fn would_lose_digits(&self) -> bool {
        self.has_null && self.has_long_integer
    }
}

/// The key of the note.
pub const KEY: &str = "pandas";

/// The note that asks for `Int64` in the columns for whose index `needs_int64` holds, if there are any.
pub fn note(schema: &Schema, needs_int64: impl Fn(usize) -> bool) -> Option<String> {
    if !(0..schema.fields().len()).any(&needs_int64) {
        return None;
    }
    let columns = schema.fields().iter().enumerate().filter_map(|(index, field)| {
        let (pandas_type, numpy_type) = match field.data_type() {
            _ if needs_int64(index) => ("int64", "Int64"),
            // Once there is a note, fastparquet looks these up in it.
            DataType::Date32 => ("date", "datetime64[ns]"),
            DataType::Timestamp(..) => ("datetime", "datetime64[us]"),
            _ => return None,
        };
        let name = field.name();
        Some(json!({
            "name": name,
            "field_name": name,
            "pandas_type": pandas_type,
            "numpy_type": numpy_type,
            "metadata": null,
        }))
    });
    Some(json!({ "index_columns": [], "column_indexes": [], "columns": Vec::from_iter(columns) }).to_string())
}
