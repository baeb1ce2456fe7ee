//! Decimal columns as floats, where that loses no digit.
//!
//! A float loses no digit of a decimal if it prints as the same number. Whole numbers are left alone.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch};
use arrow_schema::{DataType, Schema, SchemaRef};

/// A float keeps any number of up to this many digits.
const SAFE_DIGITS: u8 = 15;
/// The greatest power of ten that is a float.
const EXACT_POWER: u32 = 22;
/// Past this, floats skip whole numbers.
const LARGEST: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The columns of a table that can be floats, as far as its rows have been seen.
pub(crate) struct FloatSurvey {
    schema: SchemaRef,
    /// The indexes of the columns that have so few digits that a float keeps any of their numbers.
    safe: Vec<usize>,
    /// The indexes of the wider columns in which no number so far would lose a digit.
    doubtful: Vec<usize>,
}

impl FloatSurvey {
    pub(crate) fn new(schema: SchemaRef) -> FloatSurvey {
        let mut safe = Vec::new();
        let mut doubtful = Vec::new();
        for (index, field) in schema.fields().iter().enumerate() {
            match field.data_type() {
                DataType::Decimal128(..=SAFE_DIGITS, 1..) => safe.push(index),
                DataType::Decimal128(_, 1..) => doubtful.push(index),
                _ => {}
            }
        }
        FloatSurvey { schema, safe, doubtful }
    }

    pub(crate) fn needs_rows(&self) -> bool {
        !self.doubtful.is_empty()
    }

    pub(crate) fn see(&mut self, batch: &RecordBatch) {
        self.doubtful.retain(|&index| floats(batch.column(index)).is_some());
    }

    /// The table's schema, with floats for those columns.
    pub(crate) fn finish(self) -> SchemaRef {
        let mut fields: Vec<_> = self.schema.fields().iter().map(|field| field.as_ref().clone()).collect();
        for index in self.safe.into_iter().chain(self.doubtful) {
            fields[index].set_data_type(DataType::Float64);
        }
        Schema::new(fields).into()
    }
}

/// The column as floats if it has decimals and floats are `wanted`, or else as it is. `None` if a digit would be lost.
pub(crate) fn column(column: &ArrayRef, wanted: &DataType) -> Option<ArrayRef> {
    match (column.data_type(), wanted) {
        (DataType::Decimal128(..), DataType::Float64) => Some(Arc::new(floats(column)?)),
        _ => Some(column.clone()),
    }
}

fn floats(column: &ArrayRef) -> Option<Float64Array> {
    let decimals = column.as_primitive::<Decimal128Type>();
    let scale = decimals.scale().unsigned_abs().into();
    decimals.try_unary(|digits| float(digits, scale).ok_or(())).ok()
}

/// The float that prints as `digits` with `scale` decimals, if there is one.
fn float(digits: i128, scale: u32) -> Option<f64> {
    if digits.unsigned_abs() < 10u128.pow(SAFE_DIGITS.into()) && scale <= EXACT_POWER {
        // Both are exact, so the quotient is the nearest float.
        return Some(digits as i64 as f64 / 10u128.pow(scale) as f64);
    }
    let nearest: f64 = format!("{digits}e-{scale}").parse().ok()?;
    let printed = nearest.to_string();
    let (whole, fraction) = printed.split_once('.').unwrap_or((&printed, ""));
    let missing_zeros = scale.checked_sub(fraction.len() as u32)?;
    let printed_digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let is_same = printed_digits.checked_mul(10i128.pow(missing_zeros)) == Some(digits);
    (is_same && nearest.abs() <= LARGEST).then_some(nearest)
}
