//! The values of one `unique` in some records.

use std::sync::Arc;

use arrow_array::ArrayRef;
use sha2::{Digest as _, Sha256};

use crate::value::Value;
use crate::value::column::value_at;

/// What stands for a key in a reasons file, which must not show a sensitive value.
pub type Digest = [u8; 16];

#[derive(Clone)]
pub struct KeyColumns {
    /// It tells this `unique` from the run's others.
    pub id: u16,
    pub record_type: Arc<str>,
    /// How a message names its fields, such as "account and amount".
    pub words: Arc<str>,
    /// The indexes of those fields in the record that has the problem, where they are its own.
    pub fields: Arc<[usize]>,
    /// The columns of values, and then those of places such as `_file`, which say among which records a key is unique.
    pub columns: Vec<ArrayRef>,
    pub value_count: usize,
    /// For each row, the index of its record, or `None` if it is to have no key.
    pub records: Vec<Option<u32>>,
}

impl KeyColumns {
    /// Reasons files store it, so it must never change. It leaves out the places, since a reject file has others. It
    /// takes each value as outputs spell it, less any zeros that end its decimals, since a field may get another `scale`.
    pub(super) fn digest(&self, row: usize) -> Digest {
        let mut hash = Sha256::new_with_prefix(format!("{}\n{}\n", self.record_type, self.words));
        for column in &self.columns[..self.value_count] {
            let value = value_at(column, row);
            let text = value.to_string();
            let has_decimals = matches!(value, Value::Decimal(_, 1..));
            hash.update(if has_decimals { text.trim_end_matches('0').trim_end_matches('.') } else { &text });
            // UTF-8 never has this byte.
            hash.update([0xFF]);
        }
        *hash.finalize().first_chunk().expect("SHA-256 has 32 bytes")
    }
}
